import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Frame, IkError, Pipeline, Pose
from ik_node.geometry.rotations import angle_between
from ik_node.model.proportions import TYPICAL
from ik_node.model.roles import ROLES
from ik_node.operator.tracking.auto import AutoCalibration
from ik_node.operator.tracking.calibration import STANDARD_DEVICES, standard_devices
from ik_node.operator.tracking.t_pose import TPoseCalibrator, calibrate
from test.actor import ARMS_DOWN, HANDS_AHEAD, SQUATTING, STANDING, THREE, Actor, mix, path, play, soles
from test.urdfs import turn

ELSEWHERE = {"x": 2, "y": -1, "heading": 2.2}


@pytest.mark.parametrize("height", [1.5, 2.0])
def test_a_t_pose_gives_the_height_and_every_mount(height):
    actor = Actor(
        height
    )  # a T-pose cannot measure how far the eyes and fists are from their joints, so those are exact
    calibration = calibrate(actor.worn(ELSEWHERE, devices=STANDARD_DEVICES), TYPICAL)
    assert calibration.height == pytest.approx(height, abs=0.005)
    worn, true = actor.worn(SQUATTING, devices=STANDARD_DEVICES), actor.poses(SQUATTING)
    for role in set(ROLES) - {"chest"}:
        joint = worn[role] @ calibration.mounts[role].joint
        assert_allclose(joint.position, true[role].position, atol=0.005)
        assert angle_between(joint.rotation, true[role].rotation) < 0.001


@pytest.mark.parametrize("posture", [{}, HANDS_AHEAD, SQUATTING], ids=range(3))
def test_a_typical_persons_headset_and_grip_poses_lead_to_their_skull_and_wrists(avatar, posture):
    """People differ by about 2 cm in these offsets, and by 10 degrees in how they hold a handle."""
    actor = Actor()
    last = play(avatar, lambda time: actor.devices(posture), 0.5, controllers="grip")[-1]
    for role, true in actor.poses(posture, THREE).items():
        assert np.linalg.norm(last.link_pose(role).position - true.position) < 0.02, role
        assert angle_between(last.link_pose(role).rotation, true.rotation) < np.radians(10), role


def test_unlabelled_devices_get_their_roles_from_where_they_are():
    devices = {f"LHR-{role[::-1]}": pose for role, pose in sorted(Actor().worn(ELSEWHERE).items())}
    assert {mount.role: name for name, mount in calibrate(devices, TYPICAL).mounts.items()} == {
        role: f"LHR-{role[::-1]}" for role in ROLES
    }


@pytest.mark.parametrize(
    ("angles", "cause"),
    [
        (ARMS_DOWN, "below the shoulder"),
        ({"right_shoulder_raise": 1.0}, "right hand is .* above"),
        ({"shoulder_sweep": 1.2}, "stretch both arms"),
        ({"hip_flexion": 1.3, "knee": 2.0, "ankle_flexion": 0.7}, "stand up"),
    ],
)
def test_a_pose_that_is_no_t_pose_is_refused_with_the_reason(angles, cause):
    with pytest.raises(IkError, match=cause):
        calibrate(Actor().devices(angles), TYPICAL)


def test_swapped_or_missing_controllers_and_misplaced_trackers_are_named():
    worn = Actor().worn({})
    for devices, cause in (
        (worn | {"left_hand": worn["right_hand"], "right_hand": worn["left_hand"]}, "swap"),
        ({"head": worn["head"], "left_hand": worn["left_hand"]}, "right_hand is not tracked"),
        (worn | {"pelvis": worn["left_foot"]}, "pelvis is .* cm from"),
    ):
        with pytest.raises(IkError, match=cause):
            calibrate(devices, TYPICAL)


def test_calibration_waits_for_a_quarter_of_a_second_of_stillness():
    actor, calibrator = Actor(), TPoseCalibrator(TYPICAL)
    found = next(t for t in np.arange(120) / 60 if calibrator.update(t, actor.devices({"x": min(t, 1)})))
    assert 1.2 < found < 1.27 and "moving" in calibrator.problem


def test_trackers_on_the_shin_and_the_forearm_give_the_same_body(avatar):
    actor = Actor()

    def devices(time):
        angles = mix({}, SQUATTING, time - 0.5)
        worn, true = actor.worn(angles), actor.poses(angles)
        shin = Pose(true["left_foot"].position, true["left_knee"].rotation @ turn(y=angles.get("knee", 0)))
        forearm = true["left_elbow"] @ Pose(rotation=turn(z=-angles.get("elbow", 0)))
        return worn | {
            "left_foot": shin @ Pose(np.array([0.05, 0, 0.15])),
            "left_elbow": forearm @ Pose(np.array([0, 0.07, 0.04])),
        }

    results, true = play(avatar, devices, 2.5, calibration="t-pose")[-1:], actor.poses(SQUATTING)
    assert np.abs(soles(results)[..., 2]).max() < 0.01
    assert_allclose(path(results, "left_forearm")[0], true["left_elbow"].position, atol=0.03)


def auto_after(angles_at, seconds, height, origin=0.0):
    actor, auto = Actor(height), AutoCalibration(TYPICAL, "auto")
    for time in np.arange(seconds * 30) / 30:
        calibration = auto.update(
            {"head": Pose(np.array([0, 0, -origin])) @ actor.devices(angles_at(time))["head"]}, 1 / 30
        )
    return calibration


@pytest.mark.parametrize("height", [1.5, 2.0])
def test_auto_is_not_misled_by_a_crouched_start_a_jump_or_a_long_crouch(height):
    def angles(time):
        jump = {"z": max(0, 0.4 - 4.9 * (time - 4) ** 2)}
        return mix(mix(SQUATTING, {}, time - 1), SQUATTING, time - 5) | jump

    assert auto_after(angles, 15, height).height == pytest.approx(height, abs=0.01)


@pytest.mark.parametrize("origin", [1.64, -1.0])
def test_auto_notices_an_origin_that_is_not_on_the_floor(origin):
    assert auto_after(lambda time: {}, 1, 1.75, origin).floor == pytest.approx(-origin, abs=0.01)


@pytest.mark.parametrize("name", ["avatar", "robot"])
@pytest.mark.parametrize("height", [1.5, 2.0])
def test_short_and_tall_operators_both_stand_on_the_floor(request, name, height):
    actor = Actor(height)
    results = play(request.getfixturevalue(name), lambda time: actor.devices(mix(STANDING, HANDS_AHEAD, time)), 2)
    heights = soles(results[-1:])[0, ..., 2]
    assert np.abs(heights.min(1)).max() < 0.005 and heights.max() < 0.02


@pytest.mark.parametrize("pointing", [0, 1])
@pytest.mark.parametrize("posture", [{}, STANDING, HANDS_AHEAD], ids=range(3))
def test_auto_tells_grip_poses_from_pointing_ones(avatar, posture, pointing):
    true, worn = Actor().poses(posture), standard_devices(pointing)
    last = play(avatar, lambda time: {role: true[role] @ offset for role, offset in worn.items()}, 0.1)[-1]
    assert angle_between(last.link_pose("left_hand").rotation, true["left_hand"].rotation) < 0.05


@pytest.mark.parametrize("posture", [STANDING, SQUATTING])
def test_auto_leaves_out_trackers_that_are_strapped_on_and_keeps_those_on_their_bones(avatar, posture):
    actor = Actor()
    for turned, state in ((turn(y=1.57), "uncalibrated"), (np.eye(3), "tracked")):
        body = actor.poses(posture, ("pelvis", "left_foot"))
        body["pelvis"] = body["pelvis"] @ Pose(rotation=turned)
        states = Pipeline(avatar).step(Frame(0, actor.devices(posture) | body)).trackers
        assert [states[role].value for role in ("head", "pelvis", "left_foot")] == ["tracked", state, state]
