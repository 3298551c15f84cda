"""The policy profile's reference, judged from its joints and its base alone."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ik_node import Frame, IkError, Model, Pipeline, Pose, Settings
from ik_node.control import Control, Walk
from test.actor import HANDS_AHEAD, LYING, SIX, SQUATTING, STANDING, Actor, angles_of, mix, play, slip, soles
from test.robots import trembling
from test.urdfs import turn

RATE = 50
ACTOR = Actor()


def followed(model, angles_at, seconds, drive=lambda time: (), devices=ACTOR.devices, **settings):
    pipeline = Pipeline(model, Settings().updated({"profile": "policy"} | settings))
    return [
        pipeline.step(Frame(time, trembling(devices(angles_at(time)), time)), Control(walk=Walk(drive(time))))
        for time in np.arange(round(seconds * RATE)) / RATE
    ]


def places(results):
    return np.array([result.base.position for result in results])


def attitudes(results):
    """Roll, pitch, and the twist about the vertical."""
    turns = Rotation.from_matrix([result.base.rotation for result in results])
    twists = np.unwrap(2 * np.arctan2(*turns.as_quat()[:, 2:].T))
    return np.column_stack([turns.as_euler("xyz")[:, :2], twists])


def lifts(results):
    return soles(results)[..., 2].min(-1)


def steps(results):
    is_up = lifts(results) > 0.02
    return (is_up[1:] & ~is_up[:-1]).sum(0)


def assert_stands(results, height):
    assert np.ptp(places(results), axis=0).max() < 0.01
    assert soles(results)[..., 2].max() < 0.005
    assert places(results)[-1, 2] > 0.97 * height
    left, right = ((soles(results)[-1].mean(1) - places(results)[-1]) @ results[-1].base.rotation)[:, :2]
    assert abs(left[0] - right[0]) < 0.12 and left[1] > 0.03 > -0.03 > right[1]


def test_the_pelvis_keeps_to_the_envelope_while_the_operator_runs_spins_and_dives(robot):
    def wild(time):
        pose = mix(STANDING, SQUATTING | {"pitch": 1.2}, np.sin(1.3 * time) ** 4) | {"lumbar_side": np.sin(5 * time)}
        return pose | {"x": 3 * max(time - 1, 0), "heading": 6 * max(time - 2.5, 0), "z": 0.3 * np.sin(3 * time) ** 8}

    limits = {"speed": 0.7, "turning": 1.0, "crouch": 0.2, "lean": 0.4, "tilt": 0.1}
    results = followed(robot, wild, 5, envelope=limits)
    speeds = np.linalg.norm(np.diff(places(results)[:, :2], axis=0), axis=1) * RATE
    roll, pitch, heading = attitudes(results).T
    hips = np.array([result.solution.kinematics.pose(robot.anatomy.pelvis).position[2] for result in results])
    assert 0.5 < speeds.max() <= 0.7
    assert 0.4 < np.abs(np.diff(heading)).max() * RATE <= 1.05
    assert 0.3 < pitch.max() <= 0.405 and pitch.min() >= -0.105 and np.abs(roll).max() <= 0.105
    assert 0.8 * hips[0] <= hips.min() < 0.87 * hips[0]
    assert lifts(results).min(1).max() < 0.01  # it never flies
    assert not any(result.solution.failed for result in results)


def test_the_hands_go_on_following_below_the_deepest_crouch(robot):
    def reaching(time):
        return mix(HANDS_AHEAD, SQUATTING, time - 0.5) | {"left_elbow": 1.5 - 1.3 * (time > 2)}

    results = followed(robot, reaching, 3, **{"envelope.crouch": 0.1})
    hand, shoulder = (robot.anatomy.parts()[f"left_{part}"] for part in ("hand", "shoulder"))
    poses = [
        result.solution.kinematics.pose(hand).position - result.solution.kinematics.pose(shoulder).position
        for result in results
    ]
    assert np.ptp(places(results)[2 * RATE :, 2]) < 0.02
    assert np.linalg.norm(poses[-1] - poses[2 * RATE - 1]) > 0.15  # a forearm of 20 cm, through 1.3 rad


@pytest.mark.parametrize("velocity", [(0.4, 0, 0), (-0.2, 0.15, 0), (0, 0, 0.6)])
def test_a_velocity_walks_it_with_real_steps_and_then_it_stands(robot, velocity):
    results = followed(robot, lambda _: STANDING, 5.5, lambda time: velocity if 0.5 <= time < 3.5 else ())
    gone = *(places(results)[-1] - places(results)[0])[:2], attitudes(results)[-1, 2] - attitudes(results)[0, 2]
    np.testing.assert_allclose(gone, 3 * np.array(velocity), atol=0.15)
    assert steps(results).min() >= 2
    assert lifts(results).min(1).max() < 0.005
    assert slip(results) < 0.1
    assert_stands(results[-RATE // 4 :], places(results)[0, 2])


def test_it_walks_after_an_operator_with_three_trackers_but_stays_put_while_they_sway(robot):
    def moving(time):
        return STANDING | {"y": 0.06 * np.sin(4 * time), "heading": 0.3 * np.sin(3 * time), "x": 0.6 * max(time - 3, 0)}

    results = followed(robot, moving, 6)
    assert not steps(results[: 3 * RATE]).any()
    assert steps(results).min() >= 2
    assert 1.0 < places(results)[-1, 0] - places(results)[0, 0] < 1.8


def test_a_tracked_foot_is_lifted_with_the_operators_but_gives_way_in_a_kick(robot):
    def lifting(time):
        share = np.sin(np.pi * np.clip(time - 1, 0, 1)) * 0.5 + np.sin(np.pi * np.clip(time - 2.5, 0, 1)) * 1.6
        return STANDING | {"left_hip_flexion": 0.08 + share, "left_knee": 0.16 + min(2 * share, 1), "right_knee": 0.16}

    def devices(angles):
        poses = ACTOR.poses(angles, SIX) | ACTOR.devices(angles)
        still = ACTOR.poses(STANDING, SIX)["right_foot"].position - poses["right_foot"].position
        return {role: Pose(still) @ pose for role, pose in poses.items()}

    heights = lifts(followed(robot, lifting, 4, devices=devices))
    assert heights[RATE : 2 * RATE, 0].max() > 0.04 and heights[: 2 * RATE, 1].max() < 0.005
    assert heights.max() < 0.3  # the operator's goes to 0.7 m


@pytest.mark.parametrize("mishap", ["lost", "dropped", "recentred", "lying"])
def test_a_mishap_in_mid_stride_ends_in_a_square_stand(robot, mishap):
    def poses_at(time):
        since = max(time - 2, 0)
        pose = mix(STANDING, LYING, since) if mishap == "lying" else STANDING
        poses = trembling(ACTOR.devices(pose | {"x": 0.6 * min(time, 2 + since * (mishap == "dropped"))}), time)
        if since and mishap == "dropped":
            head = ACTOR.devices(STANDING | {"x": 1.2})["head"]
            fallen = min(4.9 * since**2, head.position[2] - 0.08)
            poses["head"] = Pose(head.position - [0, 0, fallen], turn(y=min(3 * since, 1.6)))
        if since and mishap == "recentred":
            poses = {role: Pose(np.array([2.0, 1, 0]), turn(z=2)) @ pose for role, pose in poses.items()}
        return {} if since and mishap == "lost" else poses

    results = play(robot, poses_at, 6, RATE, profile="policy")
    assert steps(results[: 2 * RATE]).any()
    assert_stands(results[-RATE // 2 :], places(results)[0, 2])
    assert np.linalg.norm(places(results)[-1] - places(results)[2 * RATE]) < 0.8


def test_a_hand_overhead_takes_most_of_the_crouch_away(robot):
    poses = SQUATTING, SQUATTING | {"left_shoulder_raise": 1.4, "left_shoulder_sweep": 0, "left_elbow": 0.2}
    low, reaching = (
        places(followed(robot, lambda time, pose=pose: mix(STANDING, pose, time), 2))[:, 2] for pose in poses
    )
    assert reaching[0] - reaching[-1] < 0.5 * (low[0] - low[-1])


def test_it_starts_at_a_stand_whatever_the_operator_is_doing(robot):
    results = followed(robot, lambda _: SQUATTING, 1)
    assert places(results)[0, 2] > 1.2 * places(results)[-1, 2]
    assert np.abs(np.diff(angles_of(results), axis=0)).max() * RATE < 10


def test_a_model_without_legs_is_refused():
    arm = '<joint name="j" type="continuous"><parent link="a"/><child link="b"/></joint>'
    model = Model.from_xml(f'<robot name="stick"><link name="a"/><link name="b"/>{arm}</robot>')
    with pytest.raises(IkError, match="two legs"):
        Pipeline(model, Settings(profile="policy"))
