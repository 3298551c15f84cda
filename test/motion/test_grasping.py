import numpy as np
import pytest

from ik_node import Frame, Pipeline, Pose, Settings, open_recording
from ik_node.control import Phase
from ik_node.formats.read.tracker_log import TrackerLog
from ik_node.goals import Goals
from ik_node.model.hands import hands_of
from ik_node.model.roles import FINGERS
from ik_node.motion.grasping import Grasping
from ik_node.operator.tracking.calibration import STANDARD_DEVICES
from test.actor import HANDS_AHEAD, Actor
from test.urdfs import PLANAR_ARM, disguised, joint, load, turn


def gripper(kind, limits, axes, mimic="1", follower_limits=None):
    """Two jaws on the planar arm, with a frame at each one's end."""
    follows = f'<mimic joint="finger_a" multiplier="{mimic}"/>'
    parts = [
        joint("finger_a", "tip", "a", kind, "0 0.03 0", axes[0], limits),
        joint("finger_b", "tip", "b", kind, "0 -0.03 0", axes[1], follower_limits or limits, extra=follows),
        *(joint(f"{jaw}_mount", jaw, f"{jaw}_end", "fixed", "0.1 0 0") for jaw in "ab"),
    ]
    return load(PLANAR_ARM.replace("</robot>", "".join(parts) + "</robot>"))


def run(model, frame_at, seconds=1.0, **settings):
    pipeline = Pipeline(model, Settings(**settings))
    return [pipeline.step(frame_at(time)) for time in np.arange(0, seconds, 0.02)]


def gap(result, one, other):
    return np.linalg.norm(result.link_pose(one).position - result.link_pose(other).position)


@pytest.mark.parametrize(
    ("arguments", "open_gap", "closed_gap"),
    [
        (("prismatic", (0, 0.03), ("0 -1 0", "0 1 0")), 0.06, 0.0),
        (("prismatic", (0, 0.03), ("0 1 0", "0 -1 0")), 0.12, 0.06),
        (("revolute", (-0.3, 0), ("0 0 1", "0 0 -1")), 0.06, 0.06 - 0.2 * np.sin(0.3)),
        (("revolute", (0, 0.3), ("0 0 1", "0 0 1"), "-1"), 0.06 + 0.2 * np.sin(0.3), 0.06),  # a range of the wrong sign
    ],
)
def test_a_trigger_works_a_gripper_whichever_way_its_joints_run(arguments, open_gap, closed_gap):
    results = run(gripper(*arguments), lambda time: Frame(time, {}, {"right": float(time > 1)}), 2)
    assert [gap(results[index], "a_end", "b_end") for index in (49, -1)] == pytest.approx(
        [open_gap, closed_gap], abs=1e-3
    )


def test_fingers_are_told_apart_without_their_names(handed):
    text, names = disguised(handed, 1, 0.0)
    for side, hand in hands_of(load(text)).items():
        assert {name: each.tip.link for name, each in hand.fingers.items()} == {
            name: names[f"{side}_{name}_end"] for name in FINGERS[:3]
        }


def tracked_hands(bends, touching=None):
    """Both hands' fingers, each bent by an angle. The thumb is out, or at a fingertip."""
    poses = Actor().devices(HANDS_AHEAD)
    for side, s in (("left", 1), ("right", -1)):
        tips = {}
        for index, name in enumerate(FINGERS):
            bend = bends.get(name, 0)
            place = [0.05 - 0.02 * index, s * (0.1 + 0.08 * np.cos(bend / 2)), -0.08 * np.sin(bend / 2)]
            tips[name] = Pose(np.array(place), turn(z=s * np.pi / 2) @ turn(y=bend))
        tips["thumb"] = (
            tips[touching] @ Pose(np.array([0.012, 0, 0])) if touching else Pose(np.array([0.09, s * 0.08, 0]))
        )
        poses |= {f"{side}_{name}_tip": Actor().poses(HANDS_AHEAD)[f"{side}_hand"] @ tip for name, tip in tips.items()}
    return poses


@pytest.mark.parametrize("side", ["left", "right"])
def test_each_finger_follows_the_operators(side, handed):
    poses = tracked_hands({"middle": 3.6})
    angles = dict(zip(handed.joint_names, run(handed, lambda time: Frame(time, poses))[-1].positions, strict=True))
    assert (
        angles[f"{side}_middle_curl"] > 1.2 and max(angles[f"{side}_index_curl"], angles[f"{side}_thumb_curl"]) < 0.05
    )


@pytest.mark.parametrize("finger", ["index", "middle"])
def test_a_thumb_and_a_finger_that_touch_do_touch_within_the_speed_limits(finger, handed):
    poses = tracked_hands({finger: 1.8}, touching=finger)
    results = run(handed, lambda time: Frame(time, poses), profile="robot")
    assert max(gap(results[-1], f"{side}_thumb_end", f"{side}_{finger}_end") for side in ("left", "right")) < 0.002
    assert (np.abs([result.velocities for result in results]) <= handed.limits.speed + 1e-9).all()


def test_a_pinch_closes_a_gripper_and_a_lost_hand_keeps_its_grip():
    model, poses = gripper("prismatic", (0, 0.03), ("0 -1 0", "0 1 0")), tracked_hands({}, touching="index")
    wrist = {"left_hand": poses["left_hand"] @ STANDARD_DEVICES["left_hand"].inverse()}
    grasping, goals = Grasping(model, None), Goals()
    for time in np.arange(0, 2, 0.02):
        grasping.update({}, poses | wrist if time < 1 else {}, Phase.FOLLOWING, np.zeros(5), 0.02)
    grasping.add_goals(goals, set())
    assert goals.fixed[3] == pytest.approx(0.03, abs=1e-4)


def test_a_recording_keeps_the_triggers(tmp_path):
    TrackerLog(tmp_path / "a.csv").add(Frame(0.0, {"head": Pose()}, {"left": 0.25}))
    assert next(iter(open_recording(tmp_path / "a.csv"))).grips["left"] == 0.25
