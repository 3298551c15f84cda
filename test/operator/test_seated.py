"""A seated operator, and hands that move as far as the operator's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Frame, IkError, Pipeline, Pose, Settings, open_recording, pipeline_for
from ik_node.formats.calibration_file import save_calibration
from ik_node.model.proportions import TYPICAL
from ik_node.operator.gamepad import A
from ik_node.operator.tracking.t_pose import calibrate
from test.actor import HANDS_AHEAD, SITTING, Actor, mix, path, play
from test.robots import trembling
from test.tables import write_table
from test.teleop.test_controls import Job

SEATED_T_POSE = {"hip_flexion": 1.5, "knee": 1.5}


@pytest.mark.parametrize("calibration", ["auto", "t-pose", "file"])
@pytest.mark.parametrize("name", ["avatar", "robot"])
def test_a_seated_operator_gives_the_pose_of_a_standing_one(request, tmp_path, name, calibration):
    model, actor, values = request.getfixturevalue(name), Actor(), {"profile": name, "calibration": calibration}
    if calibration == "file":  # measured while standing
        values["calibration"] = str(tmp_path / "me.yaml")
        save_calibration(calibrate(actor.devices({}), TYPICAL), values["calibration"])

    def sitting(time):
        angles = mix(SEATED_T_POSE, SITTING, time - 0.4)
        return actor.devices(angles) | actor.poses(angles, ("left_foot", "right_knee"))

    seated = play(model, sitting, 2.5, 30, seated=True, **values)[-1]
    standing = play(model, lambda time: actor.devices(mix({}, HANDS_AHEAD, time - 0.4)), 2.5, 30, **values)[-1]
    for part in ("pelvis", "left_hand", "left_foot"):
        site = model.anatomy.parts()[part]
        heights = [result.solution.kinematics.pose(site).position[2] for result in (seated, standing)]
        assert heights[0] == pytest.approx(heights[1], abs=0.03), part


@pytest.mark.parametrize("height", [1.6, 1.9])
def test_a_seated_t_pose_is_sized_by_the_arms_and_is_refused_without_the_setting(height):
    with pytest.raises(IkError, match="set seated to true"):
        calibrate(Actor(height).devices(SEATED_T_POSE), TYPICAL)
    devices = {role[::-1]: pose for role, pose in Actor(height).worn(SEATED_T_POSE).items()}
    found = calibrate(devices, TYPICAL, seated=True)
    assert found.height == pytest.approx(height, abs=0.03)
    upper_body = ("head", "left_hand", "right_hand", "pelvis", "chest", "left_elbow", "right_elbow")
    assert {mount.role: name for name, mount in found.mounts.items()} == {role: role[::-1] for role in upper_body}


def test_the_model_stands_after_the_operator_sits_down_and_never_floats_when_they_get_up(avatar):
    def angles(time):
        return mix(mix(HANDS_AHEAD, SITTING, time - 0.5), HANDS_AHEAD, time - 7)

    heights = path(play(avatar, lambda time: Actor().devices(angles(time)), 9, 30, seated=True), "head")[:, 2]
    assert heights[7 * 30] == pytest.approx(heights[0], abs=0.02) and heights.max() < heights[0] + 0.02


def test_a_seated_operator_who_leans_stays_leaning(avatar):
    leaning = SITTING | {"pitch": 0.6, "hip_flexion": 2.1}
    results = play(avatar, lambda time: Actor().devices(mix(SITTING, leaning, time)), 4, 30, seated=True)
    start, end = (Actor().poses(angles)["head"].position for angles in (SITTING, leaning))
    assert_allclose(path(results, "head")[-1] - path(results, "head")[0], end - start, atol=0.02)


def test_a_take_on_a_low_seat_is_refused_only_without_the_setting(avatar, tmp_path):
    devices = {role: Pose(np.array([0, 0, -0.35])) @ pose for role, pose in Actor().devices(SITTING).items()}
    recording = open_recording(write_table(tmp_path / "a.csv", [Frame(time / 30, devices) for time in range(90)]))
    with pytest.raises(IkError, match="set seated to true"):
        pipeline_for(avatar, Settings(), recording)
    result = pipeline_for(avatar, Settings(seated=True), recording).step(next(iter(recording)))
    assert result.link_pose("pelvis").position[2] > 0.88


def test_a_steered_robots_hands_stay_still_while_a_seated_operator_slumps(handed):
    job = Job(handed, settings={"seated": True}).press(A, 3)
    before = job.grasp().position
    job.run(4, lambda pose, role: Pose(pose.position - [0, 0, 0.08 * (role == "head")], pose.rotation))
    assert_allclose(job.grasp().position, before, atol=0.01)


@pytest.mark.parametrize("height", [1.5, 2.0])
@pytest.mark.parametrize("name", ["avatar", "robot"])
def test_one_to_one_keeps_the_distance_between_the_hands(request, name, height):
    model, actor = request.getfixturevalue(name), Actor(height)
    pipeline = Pipeline(model, Settings(profile=name, one_to_one=True, controllers="grip"))
    gaps, start = [], actor.devices(HANDS_AHEAD | {"elbow": 1.8})
    for time in np.arange(60) / 30:
        shift = Pose(np.array([0, -0.15, 0]) * mix({}, {"share": 1}, time - 0.3)["share"])
        result = pipeline.step(Frame(time, trembling(start | {"left_hand": shift @ start["left_hand"]}, time)))
        left, right = (result.solution.kinematics.pose(arm.end).position for arm in model.anatomy.arms)
        gaps.append(np.linalg.norm(left - right))
    assert gaps[0] - gaps[-1] == pytest.approx(0.15, abs=0.005)


def test_one_to_one_steers_a_robots_hand_as_far_as_the_operators(handed):
    job = Job(handed, settings={"one_to_one": True}).press(A, 3)
    before = job.grasp().position
    assert_allclose(job.move_hand(-0.03, 0.08, 0.1).grasp().position - before, [-0.03, 0.08, 0.1], atol=0.005)
