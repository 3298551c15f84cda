from itertools import count

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import Delaunay

from ik_node import Configuration, Frame, Pipeline, Pose
from ik_node.motion.stance.swing import Swing
from test.actor import ARMS_DOWN, HANDS_AHEAD, SIX, STANDING, Actor, angles_of, mix, path, play, slip, soles
from test.robots import trembling
from test.urdfs import turn

WOUND = {"left_shoulder_raise": 2.61, "left_shoulder_sweep": -0.66, "left_shoulder_twist": -3.05}


def test_feet_stay_planted_while_the_body_sways(avatar):
    actor = Actor()
    results = play(avatar, lambda t: actor.devices(HANDS_AHEAD | {"lumbar_tilt": 0.12 * np.sin(2 * t)}), 4)
    assert np.ptp(path(results[30:], "left_toe"), axis=0).max() < 0.01


@pytest.mark.parametrize(("move", "most_slip"), [({"x": 0.8}, 0.06), ({"y": 0.6}, 0.06), ({"heading": 2.5}, 0.08)])
def test_feet_step_after_an_operator_who_drifts_or_turns(avatar, move, most_slip):
    """A turn on the spot slides the feet by 7 cm in all, and a drift by 1 cm."""
    actor = Actor()
    results = play(avatar, lambda time: actor.devices(mix(STANDING, STANDING | move, time / 5)), 6.5)
    true = actor.poses(STANDING | move)
    for foot in ("left_foot", "right_foot"):
        assert np.linalg.norm(path(results, foot)[-1] - true[foot].position) < 0.2
        assert results[-1].link_pose(foot).rotation[:, 0] @ true[foot].rotation[:, 0] > 0.7
    assert slip(results) < most_slip and soles(results)[..., 2].min() > -0.002


def test_a_tracked_foot_on_a_step_is_left_there(avatar):
    actor, raised = Actor(), STANDING | {"left_hip_flexion": 0.9, "left_knee": 1.3, "left_ankle_flexion": 0.4}
    results = play(avatar, lambda time: actor.worn(mix({}, raised, time - 0.5)), 3, calibration="t-pose")
    assert_allclose(path(results, "left_foot")[-1], actor.poses(raised)["left_foot"].position, atol=0.02)


def test_the_collar_joins_a_high_reach_within_bounds(avatar):
    actor, high = Actor(), {"shoulder_raise": 1.3, "shoulder_sweep": 0.5, "collar_shrug": 0.3, "elbow": 0.1}
    results = play(
        avatar, lambda time: actor.poses(mix(STANDING, high, (time - 0.5) / 1.5), SIX), 3, calibration="exact"
    )
    shrug = angles_of(results, "left_collar_shrug")
    assert abs(shrug[20]) < 0.05 and 0.15 < shrug[-1] < 0.45
    assert results[-1].residuals["left_hand"].metres < 0.001


def test_forearm_roll_is_not_passed_off_as_wrist_bend(avatar):
    actor = Actor()
    results = play(
        avatar,
        lambda t: actor.poses(mix(HANDS_AHEAD, HANDS_AHEAD | {"forearm_roll": 1.2}, t), SIX),
        2,
        calibration="exact",
    )
    assert angles_of(results, "left_forearm_roll")[-1] == pytest.approx(1.2, abs=0.4)
    assert max(abs(angles_of(results, f"left_wrist_{way}")[-1]) for way in ("flexion", "deviation")) < 0.35


def test_twist_spreads_along_the_spine_and_the_neck(avatar):
    actor, twisted = Actor(), HANDS_AHEAD | {"thoracic_twist": 0.6, "skull_twist": 0.7}
    results = play(avatar, lambda time: actor.poses(mix(HANDS_AHEAD, twisted, time), SIX), 2, calibration="exact")
    twists = [angles_of(results, f"{joint}_twist")[-1] for joint in ("lumbar", "thoracic", "neck", "skull")]
    assert min(twists) > 0.15 and sum(twists) == pytest.approx(1.3, abs=0.05)


def test_the_pelvis_counters_a_reach_for_a_link_target(avatar):
    results = play(
        avatar,
        lambda time: {"link:right_hand": Pose(np.array([0.3 + 0.45 * min(time, 1), -0.2, 1.0]))},
        3,
        **{"targets.right_hand.orientation_weights": 0},
    )
    assert results[-1].residuals["link:right_hand"].metres < 1e-4
    assert path(results, "pelvis")[-1, 0] < path(results, "pelvis")[0, 0] - 0.02
    assert results[-1].support.depth(results[-1].centre_of_mass) > 0.02


def test_a_link_target_takes_over_from_the_tracker_on_its_part(avatar):
    devices, target = Actor().devices(HANDS_AHEAD), Pose(np.array([0.4, 0.3, 1.5]))
    last = play(avatar, lambda time: devices | ({"link:left_hand": target} if time > 0.2 else {}), 1.5)[-1]
    assert_allclose(last.link_pose("left_hand").position, target.position, atol=1e-4)
    assert last.residuals["right_hand"].metres < 1e-4


def test_an_arm_that_is_wound_the_wrong_way_round_comes_free_with_its_hand_in_place(avatar):
    pipeline, devices = Pipeline(avatar), Actor().devices(STANDING)
    sound = pipeline.step(Frame(0, devices))
    positions = [WOUND.get(name, usual) for name, usual in zip(avatar.joint_names, sound.positions, strict=True)]
    pipeline._solver.reset(Configuration.of(sound.base, np.array(positions)))
    results = [pipeline.step(Frame(n / 60, devices)) for n in range(1, 30)]
    for result in results:
        assert result.positions == pytest.approx(sound.positions, abs=0.1)
        assert result.residuals["left_hand"].metres < 0.005


def test_an_arm_that_keeps_winding_back_is_left_alone_until_the_operator_moves(avatar):
    pipeline, frames = Pipeline(avatar), count()

    def follow(angles, steps):
        return [pipeline.step(Frame(next(frames) / 60, Actor().devices(angles))) for _ in range(steps)][-1]

    def comes_free():
        positions = [WOUND.get(name, usual) for name, usual in zip(avatar.joint_names, sound.positions, strict=True)]
        pipeline._solver.reset(Configuration.of(sound.base, np.array(positions)))
        return follow(STANDING, 5).positions == pytest.approx(sound.positions, abs=0.3)

    sound = follow(STANDING, 1)
    tries = [comes_free() for _ in range(6)]
    assert tries[0] and not any(tries[3:])
    for step in range(120):
        follow(mix(STANDING, {}, 1 - abs(step / 60 - 1)), 1)
    follow(STANDING, 30)
    assert comes_free()


def test_a_hand_on_the_far_hip_takes_its_arm_round_the_trunk(avatar):
    devices = Actor().devices(HANDS_AHEAD)
    hand = devices["left_hand"]
    target = Pose(np.array([0.14, -0.15, 1.0]), turn(z=-1.2) @ hand.rotation)
    last = play(
        avatar, lambda time: devices | {"left_hand": hand.toward(target, min(time, 1))}, 1.5, controllers="grip"
    )
    elbow, wrist, spine = (last[-1].link_pose(link).position for link in ("left_forearm", "left_hand", "abdomen"))
    assert min(np.linalg.norm((point - spine)[:2]) for point in (elbow, (elbow + wrist) / 2)) > 0.12


@pytest.mark.parametrize("count", [3, 6, 11])
def test_someone_who_stands_with_straight_knees_has_an_avatar_that_does(avatar, count):
    def poses_at(time):
        return dict(list(Actor().worn(mix({}, ARMS_DOWN, time - 0.6)).items())[:count])

    results = play(avatar, lambda time: trembling(poses_at(time), time), 3, rate=30, calibration="t-pose")
    assert np.degrees(angles_of(results[-10:], "left_knee")).max() < 5


def steps_taken(results):
    is_up = soles(results)[..., 2].min(-1) > 0.012
    return int((is_up[1:] & ~is_up[:-1]).sum())


def test_a_boxer_keeps_their_stance_and_their_weight_over_it(avatar):
    lunge = {"lumbar_bend": 0.35, "lumbar_twist": 0.5, "hip_flexion": 0.75, "knee": 0.5, "pitch": 0.33}
    punch = HANDS_AHEAD | lunge | {"ankle_flexion": 0.08, "right_elbow": 0.2, "right_shoulder_sweep": 1.5}
    actor = Actor()
    results = play(avatar, lambda time: actor.devices(mix(HANDS_AHEAD, punch, np.sin(2 * time) ** 2)), 6, 30)
    assert np.ptp(path(results, "head")[:, 0]) > 0.2
    assert steps_taken(results) == 0
    for result, corners in zip(results[15:], soles(results[15:]), strict=True):
        weight, corners = result.solution.kinematics.centre_of_mass()[:2], corners.reshape(-1, 3)[:, :2]
        assert Delaunay(corners).find_simplex(weight) >= 0


def test_a_look_over_the_shoulder_takes_no_step(avatar):
    twist = {"lumbar_twist": 0.3, "thoracic_twist": 0.3, "neck_twist": 0.35, "skull_twist": 0.35}
    actor = Actor()
    results = play(avatar, lambda time: actor.devices(mix(STANDING, STANDING | twist, np.sin(1.5 * time))), 2.5, 30)
    assert max(abs(result.link_pose("head").rotation[1, 0]) for result in results) > np.sin(1.2)
    assert steps_taken(results) == 0


@pytest.mark.parametrize("way", [(1, 0), (-1, 0), (0, 1)], ids=["forward", "backward", "sideways"])
def test_a_walk_starts_promptly_with_low_steps_and_the_shins_apart(avatar, way):
    def walking(time):
        gone = 0.5 * (max(time - 1, 0) - 0.3 * (1 - np.exp(-max(time - 1, 0) / 0.3)))
        return actor.devices(
            STANDING | {"x": way[0] * gone, "y": way[1] * gone, "knee": 0.4, "hip_flexion": 0.2, "ankle_flexion": 0.2}
        )

    actor = Actor()
    results = play(avatar, walking, 4, 30)
    lowest, head = soles(results)[..., 2].min(-1), path(results, "head")
    first_step = np.argmax(lowest.max(1) > 0.012)
    assert first_step > 30 and np.linalg.norm(head[first_step] - head[0]) < 0.3  # under half a stride
    assert lowest.min(1).max() < 0.03
    shins = [np.linspace(path(results, f"{side}_shin"), path(results, f"{side}_foot"), 8) for side in ("left", "right")]
    assert np.linalg.norm(shins[0][:, None] - shins[1], axis=-1).min() > 0.08


def test_shins_do_not_pass_through_each_other_in_a_spin(avatar):
    actor = Actor()
    results = play(avatar, lambda time: actor.devices(STANDING | {"heading": 7 * max(time - 0.5, 0)}), 2.5)
    shins = [np.linspace(path(results, f"{side}_shin"), path(results, f"{side}_foot"), 8) for side in ("left", "right")]
    assert np.linalg.norm(shins[0][:, None] - shins[1], axis=-1).min() > 0.075


@pytest.mark.parametrize("places", [{"left_foot": 0.035, "right_foot": -0.035}, {"left_foot": -0.085}], ids=str)
def test_an_operators_feet_make_way_for_foot_targets(avatar, places):
    devices = Actor().devices(STANDING)
    start = Pipeline(avatar).step(Frame(0, devices))

    def target(foot, time):
        position, rotation = start.link_pose(foot)
        return Pose(position + np.clip(time - 0.2, 0, 1) * np.array([0, places[foot] - position[1], 0]), rotation)

    last = play(avatar, lambda time: devices | {f"link:{foot}": target(foot, time) for foot in places}, 2.5)[-1]
    for foot in places:
        assert last.link_pose(foot).position == pytest.approx(target(foot, 2.5).position, abs=0.001)
    assert last.link_pose("right_foot").rotation[2, 2] > 0.99


@pytest.mark.parametrize(("log_odds", "has_other", "is_down"), [(-1, True, True), (-5, True, False), (-5, False, True)])
def test_a_lifted_foot_comes_down_unless_it_is_surely_held_up(log_odds, has_other, is_down):
    swing = Swing()
    swing.lift()
    for _ in range(120):
        swing.update(log_odds, has_other, False, 1 / 60)
    assert swing.is_down == is_down
