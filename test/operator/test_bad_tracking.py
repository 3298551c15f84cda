"""Faults of real trackers, through the whole pipeline."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Frame, Performer, Pipeline, Pose, Status
from ik_node.control import Phase
from test.actor import (
    HANDS_AHEAD,
    LYING,
    SITTING,
    SIX,
    STANDING,
    Actor,
    angles_of,
    largest_jump,
    mix,
    path,
    play,
    soles,
)
from test.robots import ObedientRobot, trembling
from test.urdfs import turn


def waving(time):
    return Actor().devices(HANDS_AHEAD | {"left_elbow": 1.2 + 0.5 * np.sin(np.pi * time)})


@pytest.mark.parametrize("bad", [None, Pose(np.full(3, np.nan)), Pose(np.zeros(3), np.zeros((3, 3)))])
def test_one_bad_sample_is_dropped_and_no_filter_keeps_it(avatar, bad):
    spoilt = play(avatar, lambda time: waving(time) | ({"left_hand": bad} if time == 0.5 else {}), 1.5)
    difference = np.abs(path(spoilt, "left_hand") - path(play(avatar, waving, 1.5), "left_hand"))
    assert difference.max() < 0.003 and difference[-1].max() < 1e-5


def test_a_noisy_hand_gives_smooth_joints_with_no_visible_lag(avatar):
    random = np.random.default_rng(0)

    def noisy(time):
        return {
            name: Pose(position + random.normal(0, 0.001, 3), axes) for name, (position, axes) in waving(time).items()
        }

    results = play(avatar, noisy, 4, rate=90)[90:]
    true = np.array(
        [
            Actor().poses(HANDS_AHEAD | {"left_elbow": 1.2 + 0.5 * np.sin(np.pi * r.time)})["left_hand"].position
            for r in results
        ]
    )
    error, velocity = path(results, "left_hand") - true, np.gradient(true, 1 / 90, axis=0)
    assert abs((error * velocity).sum() / (velocity**2).sum()) < 0.005  # seconds of lag
    assert np.diff(path(results, "left_hand"), 2, axis=0).std() < 0.15 * 0.001 * np.sqrt(6)  # of the raw noise
    assert np.diff(angles_of(results, "left_elbow"), 2).std() < 0.003


def test_a_controller_that_is_untracked_for_a_second_returns_smoothly(avatar):
    results = play(avatar, lambda time: waving(time) | ({"left_hand": None} if 1 < time < 2 else {}), 4)
    assert largest_jump(results[30:]) < 0.01
    assert results[110].trackers["left_hand"].value == "lost"
    assert_allclose(path(results, "left_hand")[-1], path(play(avatar, waving, 4), "left_hand")[-1], atol=0.002)


def test_quaternion_signs_do_not_matter_through_a_somersault(avatar):
    random, standing = np.random.default_rng(0), Actor().poses(HANDS_AHEAD, SIX)

    def tumbling(time, flips):
        spin = Pose(np.array([0, 0, 2.0]), turn(y=np.pi * time / 2)) @ Pose(np.array([0, 0, -0.9]))
        values = {role: np.array((spin @ pose).values()) for role, pose in standing.items()}
        signs = {role: np.repeat([1, random.choice([-1, 1]) if flips else 1], [3, 4]) for role in values}
        return {role: Pose.from_values(values[role] * signs[role]) for role in values}

    plain, flipped = (
        play(avatar, lambda t, f=flips: tumbling(t, f), 4.2, calibration="exact") for flips in (False, True)
    )
    assert_allclose(angles_of(flipped), angles_of(plain), atol=1e-9)
    assert largest_jump(flipped[10:]) < 0.02


def test_gaps_in_the_input_while_turning_leave_the_feet_under_the_body(avatar):
    pipeline, actor = Pipeline(avatar), Actor()
    times = [time for time in np.arange(360) / 60 if time % 0.7 < 0.5]
    turning = [Frame(t, actor.devices(STANDING | {"heading": np.pi / 2 * np.sin(2 * np.pi * t)})) for t in times]
    results = [pipeline.step(frame) for frame in turning]
    middle = (path(results, "left_foot") + path(results, "right_foot")) / 2
    assert np.linalg.norm((middle - path(results, "pelvis"))[:, :2], axis=1).max() < 0.3
    assert middle[:, 2].max() < 0.3


def test_an_empty_start_repeated_times_and_a_clock_that_jumps_back_are_survived(avatar):
    pipeline = Pipeline(avatar)
    assert pipeline.step(Frame(30.0, {"head": None})).status is Status.WAITING
    results = [
        pipeline.step(Frame(time, waving(index / 60))) for index, time in enumerate([30, 30, 30.02, 0, 0.02, 0.02])
    ]
    assert {result.status for result in results} == {Status.REACHED}
    assert np.abs(np.diff(angles_of(results), axis=0)).max() < 0.1


@pytest.mark.parametrize("role", ["left_hand", "head"])
def test_the_identity_pose_is_a_lost_sample(avatar, role):
    def spoilt(bad):
        poses = Actor().poses(HANDS_AHEAD, SIX)
        return play(avatar, lambda time: poses | ({role: bad} if 0.2 < time < 1.2 else {}), 2, 30, calibration="exact")

    results = spoilt(Pose())
    assert results[30].trackers[role].value == "lost"
    assert_allclose(angles_of(results), angles_of(spoilt(None)))


def test_a_pelvis_or_a_head_that_the_poses_are_given_from_is_not_lost(avatar):
    for role in ("pelvis", "head"):
        poses = Actor().poses({}, SIX)
        poses = {name: poses[role].inverse() @ pose for name, pose in poses.items()} | {role: Pose()}
        assert play(avatar, lambda time, poses=poses: poses, 0.3)[-1].trackers[role].value == "tracked"


def put_down(place, hands):
    """The devices are put there from the first second to the second, and are picked up from the eighth."""
    worn, random = Actor().devices(HANDS_AHEAD), np.random.default_rng(0)
    lying = {role: Pose(np.add(hands, [0, y, 0])) for role, y in (("left_hand", 0.2), ("right_hand", -0.2))}

    def poses(time):
        share = mix(mix({}, {"share": 1}, time - 1), {}, time - 8)["share"]
        moved = {role: worn[role].toward(pose, share) for role, pose in (lying | {"head": place}).items()}
        return {role: Pose(random.normal(0, 0.0002, 3)) @ pose for role, pose in moved.items()}

    return poses


ON_A_DESK = Pose(np.array([0.5, 0, 0.8]), turn(y=0.2)), (0.5, 0, 0.77)


@pytest.mark.parametrize(
    ("place", "hands"),
    [
        ON_A_DESK,
        (Pose(np.array([0.5, 0, 0.05])), (0.5, 0, 0.03)),
        (Pose(np.array([0.5, 0, 0.05]), turn(y=1.5)), (-0.8, 0, 0.9)),
    ],
    ids=["desk", "floor", "face down and left behind"],
)
def test_the_body_stands_while_the_headset_is_put_down_and_follows_when_it_is_worn_again(avatar, place, hands):
    results = play(avatar, put_down(place, hands), 10.5, 30)
    heights = path(results, "head")[:, 2]
    assert results[7 * 30].trackers["head"].value == "put down"
    assert heights[7 * 30] == pytest.approx(heights[0], abs=0.03)
    assert {state.value for state in results[-1].trackers.values()} == {"tracked"}
    assert_allclose(path(results, "left_hand")[-1], path(results, "left_hand")[0], atol=0.02)


def test_a_commanded_robot_holds_when_the_headset_is_put_down(robot):
    job, poses = ObedientRobot(robot, 0.02), put_down(*ON_A_DESK)
    while job.now < 0.5:
        job.tick(poses)
    job.session.engage(job.now)
    while job.now < 4.2:
        job.tick(poses)
    assert job.supervisor.phase is Phase.HOLDING and "put down" in job.state


@pytest.mark.parametrize(
    ("angles", "sway"), [(LYING, 0), (SITTING | {"knee": 0}, 0.01)], ids=["lying still", "sitting on the floor"]
)
def test_a_person_on_the_floor_is_still_followed(avatar, angles, sway):
    def poses(time):
        swaying = {"x": sway * np.sin(2 * time)}
        return trembling(Actor().devices(mix(STANDING, angles, time / 2) | swaying), time)

    last = play(avatar, poses, 6, 30)[-1]
    assert last.trackers["head"].value == "tracked"
    assert last.link_pose("head").position[2] == pytest.approx(Actor().poses(angles)["head"].position[2], abs=0.03)


def test_the_performer_never_stops_dead_as_a_frozen_tracker_does():
    hands = np.array([Performer().frame(time).poses["left_hand"].position for time in np.arange(0, 26, 0.1)])
    assert np.linalg.norm(np.diff(hands, axis=0), axis=1).min() > 1e-8


def handled(headset, held):
    """Both controllers are in one hand, at `held`."""
    hands = {role: Pose(np.add(held, [0, y, 0])) for role, y in (("left_hand", 0.04), ("right_hand", -0.04))}
    return hands | {"head": Pose(np.array(headset, float))}


def between(start, end, share):
    return list(mix(dict(enumerate(start)), dict(enumerate(end)), share).values())


def test_the_body_stays_upright_while_a_headset_is_taken_off_and_put_on_again(avatar):
    def poses(time):
        share = min(time - 1, 6 - time)
        headset = between((0.1, 0, 1.63), (0.45, 0.2, 0.55), share)
        return trembling(handled(headset, between((0.35, 0, 1.0), (0.45, 0, 0.55), share)), time)

    results = play(avatar, poses, 8, 30)
    heights = path(results, "pelvis")[:, 2]
    assert results[3 * 30].trackers["head"].value == "put down" and results[-1].trackers["head"].value == "tracked"
    assert heights.min() > 0.65 * heights[0] and soles(results)[..., 2].min((1, 2)).max() < 0.03


def test_the_body_stays_on_the_floor_while_a_headset_is_raised_to_the_head(avatar):
    def poses(time):
        return trembling(handled(between((0.1, 0, 1.3), (0.1, 0, 1.65), time - 0.6), (0.35, 0, 1.0)), time)

    assert soles(play(avatar, poses, 2.5, 30))[..., 2].min((1, 2)).max() < 0.03


def test_a_headset_that_starts_on_a_desk_is_not_followed_there(avatar):
    results = play(avatar, lambda time: trembling(handled((0.4, 0.2, 0.75), (0.4, 0, 0.73)), time), 1, 30)
    assert path(results, "head")[:, 2].min() > 1.4


def test_a_quick_squat_with_clasped_hands_is_followed(avatar):
    def poses(time):
        headset = between((0.1, 0, 1.63), (0.2, 0, 1.05), (time - 1) / 0.6)
        return trembling(handled(headset, np.add(headset, [0.2, 0, -0.25])), time)

    assert {result.trackers["head"].value for result in play(avatar, poses, 3, 30)} == {"tracked"}
