import itertools
import signal
import time

import launch_pytest
import numpy as np
import pytest
from builtin_interfaces.msg import Time
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from ik_node import Pose
from ik_node.formats.calibration_file import load_calibration
from ik_node.ros.messages import to_transform
from ik_node.ros.qos import LATCHED
from test.actor import HANDS_AHEAD, SIX, Actor
from test.ros.launching import including
from test.urdfs import PLANAR_ARM, joint, load, turn, urdf

ARM = load(PLANAR_ARM)


def at(x, y):
    return Pose(np.array([x, y, 0.0]))


def set_parameter(probe, name, value):
    return probe.call(
        SetParameters, "ik_node/set_parameters", parameters=[Parameter(name, value=value).to_parameter_msg()]
    ).results[0]


def test_link_targets_hold_change_level_and_are_released(probe, start):
    start()
    probe.send("robot_description", String(data=PLANAR_ARM), LATCHED)
    probe.send_pose("targets/hand", at(0.3, 0.3))
    probe.until(probe.is_at(ARM, "hand", at(0.3, 0.3)))
    probe.send_pose("targets/tip", at(0.5, -0.6))
    probe.until(lambda: probe.says("solver") == "compromise")

    assert set_parameter(probe, "targets.tip.orientation_weights", [0.0]).successful
    assert set_parameter(probe, "targets.tip.level", 1).successful
    probe.until(probe.is_at(ARM, "tip", at(0.5, -0.6)))
    assert "did you mean tip" in set_parameter(probe, "targets.tipp.level", 1).reason
    assert not set_parameter(probe, "profile", "robot").successful

    probe.send("ik_node/release", String(data="tip"), 10)
    probe.until(lambda: not probe.says("solver", "residual link:tip") and probe.says("solver", "residual link:hand"))
    assert probe.call(Trigger, "ik_node/reset").success
    probe.until(lambda: probe.says("solver") == "waiting")


def test_a_pose_in_another_frame_and_other_axes_waits_for_tf(probe, start, tmp_path):
    (tmp_path / "arm.urdf").write_text(PLANAR_ARM)
    start(robot=tmp_path / "arm.urdf", axes="openxr")
    probe.send_pose("targets/hand", Pose(np.array([0, 0, -0.3])), "table")  # 0.3 m ahead
    table = to_transform(Pose(np.array([0.3, 0, 0]), turn(z=np.pi / 2)), "world", "table", Time())
    probe.send("/tf_static", TFMessage(transforms=[table]), LATCHED)
    probe.until(probe.is_at(ARM, "hand", at(0.3, 0.3)))


def test_a_floating_link_under_world_gets_its_transform(probe, start, tmp_path):
    (tmp_path / "drone.urdf").write_text(
        urdf(joint("free", "world", "drone", "floating"), joint("hinge", "drone", "arm"), root="world")
    )
    start(robot=tmp_path / "drone.urdf")
    probe.send_frame({"link:drone": at(1, 2)})
    probe.until(
        lambda: "drone" in probe.transforms and np.allclose(probe.transforms["drone"][1].position, [1, 2, 0], atol=1e-3)
    )
    assert probe.transforms["drone"][0] == "world" and probe.joint_states[-1].name == ["hinge"]


@launch_pytest.fixture
def exact(namespace):
    return including("teleop", namespace=namespace, calibration="exact")


@launch_pytest.fixture
def on_simulated_time(namespace):
    return including("teleop", namespace=namespace, robot="robot", use_sim_time="true")


@pytest.mark.launch(fixture=exact)
@pytest.mark.slow
def test_after_a_flood_with_a_devices_own_stamps_the_newest_pose_wins(probe, avatar):
    old, new = (Actor().poses(HANDS_AHEAD | {"left_elbow": bend}, SIX) for bend in (1.5, 1.3))
    probe.until(probe.is_at(avatar, "left_hand", old["left_hand"]), lambda: probe.send_frame(old, Time(sec=12)))
    probe.joint_states.clear()
    for _ in range(3000):
        probe.send_frame(old | {"stranger": Pose()}, Time(sec=13))
    probe.until(probe.is_at(avatar, "left_hand", new["left_hand"]), lambda: probe.send_frame(new, Time(sec=1)))
    assert len(probe.joint_states) < 2500  # it has not worked through a queue
    probe.until(lambda: "head lost" in probe.says("trackers"))


@pytest.mark.launch(fixture=on_simulated_time)
@pytest.mark.slow
def test_output_and_tf_go_on_when_simulated_time_jumps_back(probe):
    for first in (40, 10):
        # However late the node starts, the ticks go on. They are so small that the two eras never meet.
        ticks = (Time(sec=first + tick // 200, nanosec=tick % 200 * 5_000_000) for tick in itertools.count())
        probe.until(
            lambda first=first: "pelvis" in probe.transforms and first < probe.transforms["pelvis"][2].sec < first + 20,
            lambda ticks=ticks: probe.send("/clock", Clock(clock=next(ticks))),
            period=0.01,
        )
        assert first <= probe.joint_states[-1].header.stamp.sec < first + 20


def test_calibrate_counts_down_names_unlabelled_trackers_and_saves(probe, start, tmp_path):
    start(robot="avatar", **{"node.countdown": 0.5, "node.calibration_output": tmp_path / "me.yaml"})
    t_pose = {f"LHR_{index}": pose for index, pose in enumerate(Actor(1.6).worn({}).values())}
    asked = time.monotonic()
    assert "T-pose" in probe.call(Trigger, "ik_node/calibrate").message
    probe.until(
        lambda: "hold both arms level" in probe.says("trackers", "calibration"),
        lambda: probe.send_frame(Actor().devices(HANDS_AHEAD)),
    )
    assert time.monotonic() - asked > 0.5
    probe.spin(0.1)
    probe.until(lambda: probe.says("trackers") == "11 tracked", lambda: probe.send_frame(t_pose))
    assert load_calibration(tmp_path / "me.yaml").height == pytest.approx(1.6, abs=0.01)


@pytest.mark.parametrize(
    ("parameters", "cause"), [({"robot": "gone.urdf"}, "no robot file"), ({"profil": "robot"}, "did you mean profile")]
)
def test_a_bad_setting_gives_one_line_and_a_non_zero_exit(start, parameters, cause):
    process = start(**parameters)
    lines = [line for line in process.communicate(timeout=20)[1].splitlines() if "selected interface" not in line]
    assert process.returncode == 1 and len(lines) == 1 and cause in lines[0]


def test_plain_yaml_as_a_ros_parameter_file_is_explained(start, tmp_path):
    (tmp_path / "plain.yaml").write_text("robot: robot")
    process = start(params_file=tmp_path / "plain.yaml")
    said = process.communicate(timeout=20)[1]
    assert process.returncode == 1 and "Put settings under" in said and "Traceback" not in said


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM] * 2)
@pytest.mark.slow
def test_it_exits_cleanly_on_a_signal(probe, start, stop):
    process = start(robot="robot")
    probe.until(lambda: probe.joint_states)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate(timeout=10)[1] and process.returncode == 0
