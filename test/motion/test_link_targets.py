import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Frame, IkError, Pipeline, Pose, Status, rest_configuration
from test.actor import Actor, angles_of, path, play, soles
from test.urdfs import PLANAR_ARM, joint, load, urdf


def resting(model, link):
    return model.kinematics(rest_configuration(model)).pose(model.site(link))


def shifted(pose, *shift):
    return Pose(np.array(shift, float)) @ pose


@pytest.mark.parametrize("profile", ["avatar", "robot"])
def test_a_hand_that_strains_out_of_reach_leaves_the_feet_alone_and_comes_to_rest(robot, profile):
    feet, hand = (
        {f"link:{foot}": resting(robot, foot) for foot in ("left_foot", "right_foot")},
        resting(robot, "right_hand"),
    )
    results = play(
        robot,
        lambda t: feet | {"link:right_hand": shifted(hand, 1.5 * (0.5 < t < 5), 0, 0)},
        8,
        rate=100,
        profile=profile,
    )
    assert np.ptp(path(results, "left_foot"), axis=0).max() < 0.0005
    assert path(results, "torso")[490, 0] > 0.03 and results[490].status is Status.COMPROMISE
    assert np.abs(np.diff(angles_of(results[440:490]), axis=0)).max() < 1e-4
    assert results[-1].residuals["link:right_hand"].metres < 1e-4
    if profile == "robot":
        assert max(result.centre_of_mass[0] for result in results) < soles(results)[0, ..., 0].max() - 0.019
        assert (np.abs(np.diff(angles_of(results), axis=0)) <= robot.limits.speed / 100 + 1e-9).all()


def test_a_robots_foot_lifts_only_after_the_weight_has_left_it(robot):
    foot = resting(robot, "left_foot")
    results = play(robot, lambda time: {"link:left_foot": shifted(foot, 0, 0, 0.1 * (time > 0.2))}, 5, profile="robot")
    corners = soles(results)
    is_lifted = corners[:, 0, :, 2].min(1) > 0.001
    sideways = np.array([result.centre_of_mass[1] for result in results])
    assert path(results, "left_foot")[-1, 2] == pytest.approx(foot.position[2] + 0.1, abs=0.001)
    assert sideways[is_lifted].max() < corners[0, 1, :, 1].max() - 0.015


def test_settings_decide_which_of_two_targets_wins():
    targets = {"link:hand": Pose(np.array([0.3, 0.3, 0])), "link:tip": Pose(np.array([0.5, -0.6, 0]))}
    for winner in ("hand", "tip"):
        chosen = {winner: {"level": 1, "orientation_weights": 0}}
        assert (
            play(load(PLANAR_ARM), lambda time: targets, 1, targets=chosen)[-1].residuals[f"link:{winner}"].metres
            < 1e-4
        )


def test_a_lost_sample_keeps_a_target_and_leaving_it_out_releases_it():
    pipeline, target = Pipeline(load(PLANAR_ARM)), Pose(np.array([0.5, 0.3, 0]))
    pipeline.step(Frame(0, {"link:tip": target}))
    assert_allclose(pipeline.step(Frame(0.01, {"link:tip": None})).reaches()["link:tip"][0], target.position)
    assert pipeline.step(Frame(0.02, {})).residuals == {}


def test_a_floating_link_under_world_gets_its_transform():
    model = load(urdf(joint("free", "world", "body", "floating"), joint("hinge", "body", "arm"), root="world"))
    assert_allclose(
        play(model, lambda time: {"link:body": Pose(np.array([1, 2, 3.0]))}, 0.1)[0].base.position, [1, 2, 3], atol=1e-4
    )


def test_a_model_that_is_no_humanoid_refuses_trackers_and_an_unknown_link_is_named():
    pipeline = Pipeline(load(PLANAR_ARM))
    with pytest.raises(IkError, match="only link targets"):
        pipeline.step(Frame(0, Actor().devices({})))
    with pytest.raises(IkError, match="did you mean tip"):
        pipeline.step(Frame(0, {"link:Tipp": Pose()}))
