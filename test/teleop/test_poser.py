import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Frame, IkError, Model, Pipeline, Pose, Settings
from ik_node.session import Session
from ik_node.teleop.posing.arcs import limit_arcs
from ik_node.teleop.posing.poser import Poser
from test.actor import soles
from test.urdfs import PLANAR_ARM, load, turn


@pytest.fixture
def poser(avatar, tmp_path):
    return Poser(Session(Pipeline(avatar, Settings().updated({"node.poses": str(tmp_path / "poses")}))))


def run(poser, seconds=1.0):
    return [poser.step(Frame(poser.result.time + 1 / 60, {})) for _ in range(round(60 * seconds))]


def drag(poser, name, *shift):
    start = poser.where(name)
    poser.drag(name, Pose(start.position + shift, start.rotation))
    poser.let_go(name)
    run(poser)
    return start.position + shift


def test_handles_are_found_and_start_where_the_body_is(poser):
    kinds = [handle.kind for handle in poser.handles.values()]
    assert (kinds.count("end"), kinds.count("pole")) == (6, 4) and poser.handles["link:left_forearm"].kind == "link"
    before = poser.result.positions
    for name in [name for name, handle in poser.handles.items() if handle.kind != "link"]:
        poser.drag(name, poser.where(name))
    assert_allclose(run(poser)[-1].positions, before, atol=0.02)


def test_any_link_is_dragged_and_keeps_its_pose_while_the_feet_stay(poser):
    feet, elbow = soles([poser.result]), drag(poser, "link:left_forearm", 0.1, 0.1, 0.1)
    assert_allclose(run(poser, 2)[-1].link_pose("left_forearm").position, elbow, atol=2e-3)
    hand = drag(poser, "link:right_hand", 0.2, 0, 0.2)
    drag(poser, "link:pelvis", 0, 0, -0.2)
    assert_allclose(poser.result.link_pose("right_hand").position, hand, atol=2e-3)
    assert_allclose(soles([poser.result]), feet, atol=2e-3)


def test_poses_are_saved_loaded_and_blended_and_never_lost(poser):
    low, first = poser.result.positions, poser.save()
    drag(poser, "link:left_hand", 0.2, 0, 0.3)
    high, second = poser.result.positions, poser.save("up")
    for share in (0.0, 0.5, 1.0):
        poser.load(second, share, first)
        assert_allclose(run(poser)[-1].positions, low + share * (high - low), atol=5e-3)
    for name, cause in (("up", "never written over"), ("../up", "may have letters")):
        with pytest.raises(IkError, match=cause):
            poser.save(name)


def test_an_arc_spans_the_range_and_its_needle_is_at_the_joint():
    model = load(PLANAR_ARM, joints={"shoulder": {"lower": 0, "upper": 1}})
    pose = model.neutral()
    pose.q[7] = 0.4
    arcs = limit_arcs(model, model.kinematics(pose), 0.1)
    assert_allclose(
        [np.arctan2(point[1], point[0]) for point in (arcs[0, 0], arcs[11, 1], arcs[12, 1])], [0, 1, 0.4], atol=1e-9
    )


def test_a_hand_that_is_raised_sideways_moves_its_arm_alone(poser):
    head, start = poser.result.link_pose("head").position, poser.where("link:left_hand")
    shoulder = poser.result.link_pose("left_upper_arm").position
    for share in np.linspace(0, 1, 30):
        poser.drag(
            "link:left_hand", start.toward(Pose(goal := shoulder + np.array([0, 0.5, 0]), start.rotation), share)
        )
        run(poser, 0.02)
    poser.let_go("link:left_hand")
    result = run(poser, 2)[-1]
    assert_allclose(result.link_pose("left_hand").position, goal, atol=2e-3)
    assert_allclose(result.link_pose("head").position, head, atol=0.01)


def test_a_slow_robot_finishes_the_turn_of_a_hand_that_was_let_go():
    slow = Model.load("robot", Settings().updated({"model.speed": 0.5}).model)
    poser = Poser(Session(Pipeline(slow, Settings(profile="robot"))))
    goal = poser.where("link:left_hand") @ Pose(rotation=turn(z=0.8))
    poser.drag("link:left_hand", goal)
    poser.let_go("link:left_hand")
    assert_allclose(run(poser, 4)[-1].link_pose("left_hand").rotation, goal.rotation, atol=0.03)


def save_stances(poser):
    poser.save("narrow")
    drag(poser, "link:pelvis", 0, 0, -0.12)
    drag(poser, "link:left_foot", 0, 0.3, 0)
    drag(poser, "link:right_foot", 0, -0.3, 0)
    poser.save("wide")


def test_a_blend_from_a_wide_stance_keeps_the_feet_on_the_floor(poser):
    save_stances(poser)
    for share in (0.25, 0.5, 0.75):
        poser.load("narrow", share, "wide")
        assert np.abs(np.array(soles(run(poser, 0.5)[-1:]))[..., 2]).max() < 1e-3


def test_a_setting_changed_while_posing_leaves_the_handles_as_they_were(avatar):
    def dragged(change):
        poser = Poser(Session(Pipeline(avatar)))
        if change:
            poser.configure(Settings().updated(change).targets)
        poser.drag("link:left_forearm", Pose(goal := poser.where("link:left_forearm").position + 0.1))
        result = run(poser)[-1]
        assert_allclose(result.solution.kinematics.pose(avatar.site("left_forearm")).position, goal, atol=2e-3)
        return result.configuration.q

    untouched = dragged({})
    assert_allclose(dragged({"targets.right_foot.level": 1}), untouched)
    assert_allclose(dragged({"targets.left_forearm.level": 2}), untouched)
    assert not np.allclose(
        dragged({"targets.left_forearm": {"orientation_weights": 0.3, "level": 1}}), untouched, atol=0.1
    )
