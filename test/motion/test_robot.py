"""Another body than the operator's."""

from types import SimpleNamespace

import numpy as np
import pytest

from ik_node import Polygon, Pose, rest_configuration
from ik_node.motion.feet.stepping import BalanceSettings, Stepper
from test.actor import (
    BENDING,
    HANDS_AHEAD,
    SIX,
    SQUATTING,
    STANDING,
    Actor,
    angles_of,
    avatar_of,
    mix,
    path,
    play,
    slip,
    soles,
)
from test.robots import trembling
from test.urdfs import load, without


def margins(results):
    """Of the centre of mass inside the hull of the corners that touch the floor."""
    down = [corners[corners[..., 2] < 0.002] for corners in soles(results)]
    return np.array(
        [Polygon.around(points).depth(result.centre_of_mass) for points, result in zip(down, results, strict=True)]
    )


def walking(time):
    phase = 2 * np.pi * time
    angles = STANDING | {"x": 0}
    for side, turn in (("left", 0), ("right", np.pi)):
        angles[f"{side}_hip_flexion"] = 0.2 + 0.3 * np.sin(phase + turn)
        angles[f"{side}_knee"] = 0.2 + 0.7 * max(np.cos(phase + turn), 0) ** 2
        angles[f"{side}_ankle_flexion"] = angles[f"{side}_knee"] - angles[f"{side}_hip_flexion"]
    return angles


def test_stance_feet_do_not_slide_on_a_model_of_half_the_size():
    actor, frames, shift, last = Actor(), [], np.zeros(3), None
    for time in np.arange(240) / 60:  # the operator's lower foot stays put, which carries them along
        poses = actor.poses(walking(time), SIX)
        stance = min(("left_foot", "right_foot"), key=lambda foot: poses[foot].position[2])
        shift = shift + ((last or poses)[stance].position - poses[stance].position) * [1, 1, 0]
        last = poses
        frames.append({role: Pose(shift) @ pose for role, pose in (poses | actor.devices(walking(time))).items()})
    results = play(avatar_of(0.875), lambda time: frames[round(time * 60)], 4)
    assert shift[0] > 3 and np.ptp(path(results, "pelvis")[:, 0]) == pytest.approx(shift[0] / 2, rel=0.05)
    assert slip(results) < 0.07 * shift[0] / 2  # they slide by 6%, and unscaled feet would by 100%


@pytest.mark.parametrize("factor", [0.85, 1.15])
def test_the_models_arm_straightens_when_the_operators_does(robot, factor):
    actor, bent = Actor(), {"shoulder_sweep": 0.5, "elbow": 1.5}

    def devices(time):
        angles = mix(mix({}, bent, time - 0.5), bent | {"elbow": 0}, (time - 2) / 2)
        worn = actor.devices(angles)
        for side, outward in (("left", 1), ("right", -1)):
            reach = actor.poses(angles)[f"{side}_hand"].position - [0, 0.181 * outward, 1.421]
            worn[f"{side}_hand"] = Pose((factor - 1) * reach) @ worn[f"{side}_hand"]
        return worn

    elbow = angles_of(play(robot, devices, 4.5, profile="robot", calibration="t-pose"), "left_elbow")
    assert elbow[115] == pytest.approx(1.5, abs=0.25) and elbow[180] == pytest.approx(0.75, abs=0.3) and elbow[-1] < 0.4


def test_hands_that_meet_still_meet_on_a_model_with_wide_shoulders(robot):
    wide = load(robot.tree.description.portable_xml().replace("0.135 0.245", "0.2 0.245"))
    devices = Actor().devices(HANDS_AHEAD)
    for side, outward in (("left", 1), ("right", -1)):
        devices[f"{side}_hand"] = Pose(np.array([0.42, 0.03 * outward, 1.25]), devices[f"{side}_hand"].rotation)
    last = play(wide, lambda time: devices, 1)[-1]
    assert last.link_pose("left_shoulder_roll_link").position[1] > 0.23
    assert np.linalg.norm(last.link_pose("left_hand").position - last.link_pose("right_hand").position) < 0.12


def test_a_robot_without_wrists_or_a_head_follows_without_strain(robot):
    plain, actor = load(without(robot, "left_wrist_link", "right_wrist_link", "neck")), Actor()
    results = play(plain, lambda time: actor.devices(mix(STANDING, HANDS_AHEAD, time)), 2.5, profile="robot")
    assert results[-1].residuals["left_hand"].metres < 0.005 and np.abs(results[-1].velocities).max() < 0.02
    assert angles_of(results, "left_elbow")[-1] == pytest.approx(1.5, abs=0.3)


@pytest.mark.parametrize("posture", [SQUATTING, BENDING], ids=["squat", "bend"])
def test_the_pelvis_counterbalances_within_speed_and_acceleration_limits(robot, posture):
    actor = Actor()
    results = play(
        robot,
        lambda t: actor.poses(mix(STANDING, posture, t - 0.3), SIX) | actor.devices(mix(STANDING, posture, t - 0.3)),
        2.5,
        profile="robot",
    )
    assert margins(results).min() > 0.02 and slip(results) < 0.001
    assert path(results, "pelvis")[-1, 0] < path(results, "pelvis")[0, 0] - 0.04
    assert path(results, "head")[-1, 2] < path(results, "head")[0, 2] - 0.15
    assert (np.abs(np.diff(angles_of(results), 2, axis=0)) * 60**2 <= robot.limits.acceleration + 1e-6).all()


def test_it_steps_and_turns_after_the_operator_in_balance_and_gives_up_on_a_long_lead(robot):
    actor = Actor()

    def devices(time):
        return actor.devices(mix(STANDING, STANDING | {"x": 20, "heading": 0.8}, (time - 0.5) / 5))

    results = play(robot, devices, 36, rate=20, profile="robot", **{"balance.step_time": 1.5})
    assert margins(results).min() > 0.005 and slip(results) < 0.01
    assert 0.8 < results[-1].base.position[0] < 2 and np.ptp(path(results[-40:], "left_foot"), axis=0).max() < 0.001
    assert np.arctan2(*results[-1].base.rotation[1::-1, 0]) == pytest.approx(0.8, abs=0.15)


def test_an_upper_body_makes_the_gesture_wherever_the_operator_stands(robot):
    torso, actor = load(without(robot, "left_hip_pitch_link", "right_hip_pitch_link")), Actor()
    here, there = (
        play(torso, lambda t, p=p: actor.devices(HANDS_AHEAD | p), 1, profile="robot")
        for p in ({}, {"x": 2, "heading": 2})
    )
    assert np.abs(angles_of(here) - angles_of(there)).max() < 0.01
    assert angles_of(here, "left_elbow")[-1] == pytest.approx(1.5, abs=0.3)


@pytest.mark.parametrize(("settings", "limit"), [({}, 2.0), ({"hand_speed": 0.8}, 0.8)])
def test_a_hand_keeps_its_top_speed_in_the_room_when_the_trunk_and_the_arm_swing_together(robot, settings, limit):
    def devices(time):
        swing = np.sin(7 * time)
        return Actor().devices(STANDING | {"shoulder_raise": -0.4 + swing, "lumbar_bend": 0.4 - 0.4 * swing})

    results = play(robot, devices, 3, profile="robot", **settings)
    speeds = np.linalg.norm(np.diff(path(results, "left_hand"), axis=0), axis=1) * 60
    assert 0.85 * limit < speeds.max() <= limit and margins(results).min() > 0


def test_a_robot_does_not_leap_to_an_operator_who_is_missing_from_the_first_frame(robot):
    far = Actor().devices(STANDING | {"x": 1.0, "heading": 1.0})
    results = play(robot, lambda time: far if time else dict.fromkeys(far), 0.2, rate=100, profile="robot")
    assert np.abs(np.diff(path(results, "pelvis"), axis=0)).max() < 0.003


def test_a_robot_whose_ankles_cannot_roll_stands_and_follows_without_lag_or_shaking(robot, caplog):
    actor, locks = Actor(), {f"model.joints.{side}_ankle_roll.lock": 0 for side in ("left", "right")}

    def poses_at(time):
        bowed = mix(STANDING, BENDING | {"lumbar_tilt": 0.2, "x": 0.8}, time / 2 - 0.1)
        return trembling(actor.devices(bowed), time)

    results, usual = (
        play(robot, poses_at, 3, profile="robot", **values) for values in (locks, {"balance.steps": False})
    )
    assert "does not step" in caplog.text
    assert np.abs(path(results, "head") - path(usual, "head"))[:, 2].max() < 0.04
    assert np.abs(np.diff(angles_of(results, "left_hip_yaw"), 2)).mean() * 60**2 < 2
    assert np.ptp(soles(results), axis=0).max() < 0.002 and soles(results)[..., 2].min() > -0.001


def test_a_foot_that_is_held_off_its_goal_lands_beside_it(robot):
    rest = robot.kinematics(rest_configuration(robot))
    ankles = [rest.pose(leg.end) for leg in robot.anatomy.legs]
    stepper = Stepper(robot.anatomy, BalanceSettings(), list(ankles), rest.centre_of_mass())
    stepper.step_to(0, Pose(np.array([0.15, -0.01, 0])) @ ankles[0])
    footing, y = stepper.update(rest, 0.02), ankles[0].position[1]
    for _ in range(250):  # the body does as it is told, but its left foot comes no further in
        foot = Pose(np.maximum(footing.ankles[0].position, [-1, y, 0]), footing.ankles[0].rotation)
        footing = stepper.update(SimpleNamespace(pose=lambda _, at=foot: at, centre_of_mass=footing.centre.copy), 0.02)
    assert stepper.is_ready and stepper.ankles[0].position == pytest.approx(np.add(ankles[0].position, [0.15, 0, 0]))
