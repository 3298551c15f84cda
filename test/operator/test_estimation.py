"""The untracked parts, through the whole pipeline."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Performer, Pipeline, Pose
from ik_node.model.roles import ROLES
from ik_node.operator.estimation.network import WEIGHTS
from test.actor import (
    BENDING,
    HANDS_AHEAD,
    KNEELING,
    LYING,
    SITTING,
    SIX,
    SQUATTING,
    STANDING,
    THREE,
    Actor,
    angles_of,
    largest_jump,
    mix,
    path,
    play,
    soles,
)
from test.skeletons import write_bvh
from test.urdfs import turn
from training import clips

LINKS = {"pelvis": "pelvis", "left_knee": "left_shin", "left_foot": "left_foot", "left_elbow": "left_forearm"}


def acted(avatar, angles_at, seconds, roles=THREE, **options):
    actor = Actor()
    return play(avatar, lambda time: actor.poses(angles_at(time), roles), seconds, calibration="exact", **options)


def test_the_weights_are_small_and_credit_their_data():
    assert WEIGHTS.stat().st_size < 2e6 and "mocap.cs.cmu.edu" in str(np.load(WEIGHTS)["credit"])


def test_the_weights_list_every_table_that_trained_them_and_its_person():
    lines = [re.fullmatch(r"[0-9a-f]{64}  (\w+)/(\S+)", line) for line in np.load(WEIGHTS)["files"]]
    assert lines and all(lines)
    assert {line[1] for line in lines if ".csv" in line[2]} == {line[1] for line in lines if line[2] == "person.urdf"}


@pytest.mark.parametrize("posture", [STANDING, SQUATTING, BENDING, SITTING, KNEELING], ids=range(5))
@pytest.mark.parametrize(("roles", "within"), [(THREE, 0.17), (SIX, 0.08), (ROLES, 0.005)], ids=[3, 6, 11])
def test_postures_read_correctly(avatar, posture, roles, within):
    last, true = (
        acted(avatar, lambda time: mix(STANDING, posture, (time - 0.3) / 1.5), 4, roles)[-1],
        Actor().poses(posture),
    )
    for role, link in LINKS.items():
        assert np.linalg.norm(last.link_pose(link).position - true[role].position) < within, role


@pytest.mark.parametrize(
    "roles",
    [
        ("head",),
        ("left_hand", "right_hand"),
        ("pelvis",),
        ("chest",),
        (*THREE, "pelvis"),
        (*THREE, "left_foot", "right_foot"),
    ],
)
def test_any_set_of_trackers_gives_a_standing_body(avatar, roles):
    angles = HANDS_AHEAD | {"x": 1, "heading": 2}
    results, true = acted(avatar, lambda time: angles, 1.5, roles)[-1:], Actor().poses(angles)
    assert np.linalg.norm(path(results, "pelvis")[0] - true["pelvis"].position) < 0.15
    assert results[0].base.rotation[:, 0] @ true["pelvis"].rotation[:, 0] > 0.9
    assert np.abs(soles(results)[0, ..., 2].min(1)).max() < 0.01


def test_trackers_join_and_leave_without_a_pop(avatar):
    actor = Actor()
    wide = actor.poses(HANDS_AHEAD | {"hip_abduction": 0.25, "ankle_roll": -0.25})
    results = play(
        avatar, lambda time: {r: wide[r] for r in (ROLES if 1 < time < 2.5 else THREE)}, 4.5, calibration="exact"
    )
    assert largest_jump(results) < 0.012
    assert_allclose(path(results, "left_foot")[145], wide["left_foot"].position, atol=0.001)


def test_the_motion_is_the_same_at_any_rate_and_with_uneven_timing(avatar):
    performer, random = Performer(), np.random.default_rng(0)

    def hips_and_elbow(times):
        pipeline = Pipeline(avatar)
        results = [pipeline.step(performer.frame(time)) for time in times]
        points = np.hstack([path(results, link) for link in ("pelvis", "right_forearm", "left_shin")])
        return np.array([np.interp(np.arange(1, 7.5, 0.1), times, column) for column in points.T])

    usual = hips_and_elbow(np.arange(480) / 60)
    for times in (*(np.arange(8 * rate) / rate for rate in (30, 90, 120)), np.cumsum(random.uniform(0.003, 0.03, 500))):
        assert np.abs(hips_and_elbow(times) - usual).mean() < 0.004


def test_the_motion_does_not_depend_on_where_the_operator_stands_or_faces(avatar):
    performer, place = Performer(), Pose(np.array([30, -7, 0.0]), turn(z=2.5))
    here = play(avatar, lambda time: performer.frame(time).poses, 3, start=2)
    there = play(avatar, lambda time: {n: place @ p for n, p in performer.frame(time).poses.items()}, 3, start=2)
    assert_allclose(path(there, "left_shin"), place.apply(path(here, "left_shin")), atol=0.002)


def test_runs_that_start_at_different_frames_agree_after_a_second(avatar):
    def kick_then_crouch(time):
        kick = HANDS_AHEAD | {"left_hip_flexion": 1.3, "left_knee": 0.4}
        return mix(mix(mix(STANDING, kick, 2 * time), STANDING, 2 * time - 1), SQUATTING, time - 1)

    whole = acted(avatar, kick_then_crouch, 3.1, SIX, rate=30)
    for first in range(3, 63, 3):
        late = acted(avatar, kick_then_crouch, 31 / 30, SIX, rate=30, start=first / 30)[-1]
        for link in LINKS.values():
            assert_allclose(late.link_pose(link).position, whole[first + 30].link_pose(link).position, atol=0.01)


def test_looking_down_leaves_the_pelvis_and_the_knees_where_they_are(avatar):
    down = STANDING | {"neck_bend": np.radians(30), "skull_bend": np.radians(30)}
    results = acted(avatar, lambda time: mix(STANDING, down, time - 1), 3.5)
    # The skull's base moves by 5 cm, which three trackers cannot tell from a shift of the trunk.
    for link, most in (("pelvis", 0.05), ("left_shin", 0.04), ("right_shin", 0.04)):
        assert np.linalg.norm(path(results, link)[-1] - path(results, link)[55]) < most, link


def test_the_hands_stay_still_while_the_head_moves(avatar):
    still = Actor().devices(HANDS_AHEAD)
    results = play(
        avatar, lambda t: still | {"head": Pose(np.array([0, 0.1 - 0.1 * np.cos(1.5 * t), 0])) @ still["head"]}, 2.1
    )
    assert np.ptp(path(results, "head")[:, 1]) > 0.19 and np.ptp(path(results, "left_hand"), axis=0).max() < 0.002


@pytest.mark.parametrize("roles", [THREE, SIX], ids=[3, 6])
def test_lying_down_stays_sound_and_standing_up_ends_as_it_began(avatar, roles):
    results = acted(avatar, lambda time: mix(mix(STANDING, LYING, (time - 1) / 2), STANDING, (time - 4) / 2), 9, roles)
    assert path(results, "pelvis")[230, 2] < 0.25
    assert min(path(results, link)[:, 2].min() for link in ("pelvis", "left_shin", "right_forearm")) > 0.02
    assert angles_of(results, "left_knee").min() > -1e-9 and angles_of(results, "left_elbow").min() > -1e-9
    assert np.abs(soles(results[-1:])[0, ..., 2].min(1)).max() < 0.005
    for link in LINKS.values():
        assert_allclose(path(results, link)[-1], path(results, link)[55], atol=0.12)


def test_a_jump_lifts_the_feet_and_lands_them(avatar):
    dip = STANDING | {"hip_flexion": 0.7, "knee": 1.1, "ankle_flexion": 0.55, "pitch": 0.15}

    def jump(time):
        return mix(STANDING, dip, np.sin(np.clip((time - 1) / 0.5, 0, 1) * np.pi)) | {
            "z": max(0, 0.35 - 4.9 * (time - 1.75) ** 2)
        }

    lowest = soles(acted(avatar, jump, 3.5))[..., 2].min((1, 2))
    assert lowest[105] > 0.15 and abs(lowest[-1]) < 0.005


def test_the_mirror_image_of_an_operator_gives_the_mirror_image_of_their_body(avatar):
    actor, flip = Actor(), np.diag([1.0, -1, 1])
    twins = {"head": "head", "left_hand": "right_hand", "right_hand": "left_hand"}

    def poses(time):
        return actor.poses(mix(STANDING, BENDING | {"left_elbow": 2.0, "y": 0.3, "heading": 0.6}, time), THREE)

    def mirrored(time):
        return {twins[role]: Pose(flip @ at, flip @ axes @ flip) for role, (at, axes) in poses(time).items()}

    one, other = (play(avatar, each, 1, calibration="exact") for each in (poses, mirrored))
    assert_allclose(path(one, "pelvis"), path(other, "pelvis") @ flip, atol=0.003)  # which foot steps first is a tie


def test_training_takes_a_published_capture_at_its_own_rate_and_in_head_heights(tmp_path):
    motion = [mix(STANDING, SQUATTING, index / 15 - 0.5) for index in range(31)]
    write_bvh(tmp_path / "squat.bvh", motion)
    clip = clips.load(*clips.find_clips(tmp_path))
    actor = Actor()
    size = actor.poses({})["head"].position[2]
    assert len(clip) == pytest.approx(60, abs=1)
    for frame, angles in ((0, STANDING), (-1, SQUATTING)):
        heights = [pose.position[2] / size for pose in actor.poses(angles).values()]
        assert_allclose(clip.positions[frame, : len(heights), 2], heights, atol=0.03)
