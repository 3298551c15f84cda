import time
from pathlib import Path

import launch_pytest
import numpy as np
import pytest
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, String
from visualization_msgs.msg import InteractiveMarkerFeedback, InteractiveMarkerUpdate, Marker
from visualization_msgs.srv import GetInteractiveMarkers

from ik_node import Pose
from test.rig.test_rig import ARM, MODELS, at
from test.ros.launching import SHARE, including
from test.ros.test_solver_node import set_parameter


@launch_pytest.fixture
def rigged(namespace):
    return including(
        "teleop",
        namespace=namespace,
        robot=str(MODELS / "arm.xacro"),
        params_file=str(SHARE / "config/rig_example.yaml"),
    )


@pytest.mark.launch(fixture=rigged)
@pytest.mark.slow
def test_a_rig_is_driven_by_its_topics(probe):
    probe.send("layer", JointState(name=["elbow", "slide", "stranger"], position=[np.pi / 2, 0.0, 1.0]))
    probe.until(probe.is_at(ARM, "hand", at(0.3, 0.3, 0.6)))
    probe.send_pose("rig/arm_pole", at(0.2, 0, -1))
    probe.send_pose("rig/arm", at(0.4, 0, 0.6))
    probe.until(probe.is_at(ARM, "sleeve", at(0.2, 0, 0.6 - 0.05**0.5)))
    assert "run away" in set_parameter(probe, "rig.chains.arm.parent", "upper").reason
    assert "cannot change" in set_parameter(probe, "rig.chains.arm.length", 3).reason
    probe.send("rig/arm/blend", Float64(data=0.5), 10)
    probe.until(probe.is_at(ARM, "hand", at(0.35, 0.15, 0.6)))
    probe.send("ik_node/grab", String(data="hand"), 10)
    probe.until(lambda: probe.says("solver", "residual hold:hand"))
    probe.send("ik_node/release", String(), 10)
    probe.until(probe.is_at(ARM, "hand", at(0.3, 0.3, 0.6)))


@launch_pytest.fixture
def posing(namespace, tmp_path):
    (tmp_path / "settings.yaml").write_text(f"node: {{poses: {tmp_path}/poses}}")
    return including("pose", namespace=namespace, params_file=str(tmp_path / "settings.yaml"))


@pytest.mark.launch(fixture=posing)
@pytest.mark.slow
def test_a_marker_is_dragged_and_the_pose_saved_and_loaded(probe, avatar, tmp_path):
    arcs = probe.record(Marker, "ik_node/limits")
    markers = {
        each.name: each for each in probe.call(GetInteractiveMarkers, "ik_node/handles/get_interactive_markers").markers
    }
    assert {"link:pelvis", "link:head", "link:left_foot", "rig:left_knee_pole", "link:left_forearm"} <= markers.keys()
    hand = markers["link:left_hand"]
    start, hand.pose.position.z = at(hand.pose.position.x, hand.pose.position.y, hand.pose.position.z), 1.1
    raised = Pose(np.append(start.position[:2], 1.1))

    def act(event, **fields):
        probe.send(
            "ik_node/handles/feedback",
            InteractiveMarkerFeedback(marker_name=hand.name, event_type=event, pose=hand.pose, **fields),
            10,
        )

    updates, began = probe.record(InteractiveMarkerUpdate, "ik_node/handles/update", 100), time.monotonic()
    for frame in range(10):  # as an RViz that draws six a second, and takes one update in each
        hand.pose.position.z = 1.1 - 0.02 * (9 - frame)
        act(InteractiveMarkerFeedback.POSE_UPDATE)
        probe.until(lambda frame=frame: time.monotonic() > began + (frame + 1) / 6)
    assert 0 < len(updates) <= 13
    probe.until(probe.is_at(avatar, "left_hand", raised))
    act(InteractiveMarkerFeedback.MOUSE_UP)
    probe.send("ik_node/save_pose", String(data="up"), 10)
    probe.until(Path(tmp_path, "poses/up.yaml").exists)
    act(
        InteractiveMarkerFeedback.MENU_SELECT,
        menu_entry_id=[each.title for each in hand.menu_entries].index("Rest") + 1,
    )
    probe.until(probe.is_at(avatar, "left_hand", start))
    probe.send("ik_node/load_pose", String(data="up"), 10)
    probe.until(lambda: probe.is_at(avatar, "left_hand", raised)() and arcs)
