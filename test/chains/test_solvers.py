"""Properties of every chain solver, on seeded random chains, inside and beyond their reach."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from ik_node import (
    Chain,
    Cone,
    Foot,
    Hinge,
    IkError,
    Pose,
    Stretch,
    roll_foot,
    solve_aim,
    solve_ccd,
    solve_fabrik,
    solve_spline,
    solve_two_bone,
)
from ik_node.geometry.rotations import unit
from test.urdfs import turn


def rope(chain, target, side, **options):
    return solve_spline(
        chain, [chain.points[0], (chain.points[0] + target + side - chain.points[1]) / 2, target], "both", **options
    )


# Each takes a chain, a target, and a point to one side.
SOLVERS = {
    "two_bone": lambda chain, target, side, **options: solve_two_bone(chain, target, side, **options),
    "fabrik": lambda chain, target, side, **options: solve_fabrik(chain, target, 300, 1e-6, **options),
    "ccd": lambda chain, target, side, **options: solve_ccd(chain, target, 300, 1e-6, **options),
    "spline": rope,
}
each_solver = pytest.mark.parametrize("name", SOLVERS)


def scenes(name, reach, count=12):
    """`reach` is the range of the target's distance, in chain lengths."""
    for seed in range(count):
        random = np.random.default_rng(seed)
        bones = [
            unit(way) * random.uniform(0.25, 0.35) for way in random.normal(size=(2 if name == "two_bone" else 5, 3))
        ]
        chain = Chain(np.cumsum([random.normal(size=3), *bones], 0))
        target = chain.points[0] + unit(random.normal(size=3)) * random.uniform(*reach) * chain.lengths.sum()
        yield chain, target, chain.points[0] + random.normal(size=3)


def assert_sound(solution, chain, target=None):
    bones = solution.points[1:] - solution.points[chain.parents]
    assert_allclose(np.linalg.norm(bones, axis=1), chain.lengths * solution.lengths, atol=1e-9)
    assert_allclose(np.einsum("nij,nj->ni", solution.turns, chain.bones) * solution.lengths[:, None], bones, atol=1e-9)
    if target is not None:
        assert solution.residual == pytest.approx(np.linalg.norm(solution.points[-1] - target), abs=1e-9)


@each_solver
def test_a_target_in_reach_is_met_with_constant_bones(name):
    for chain, target, side in scenes(name, (0.25, 0.9)):
        assert_sound(solution := SOLVERS[name](chain, target, side), chain, target)
        assert solution.residual < 1e-4 and (solution.lengths == 1).all()
        assert_allclose(solution.points[0], chain.points[0])


@each_solver
def test_a_target_beyond_reach_is_pointed_at_and_the_residual_is_true(name):
    for chain, target, side in scenes(name, (1.1, 3), 5):
        assert_sound(solution := SOLVERS[name](chain, target, side), chain, target)
        assert solution.residual == pytest.approx(
            np.linalg.norm(target - chain.points[0]) - chain.lengths.sum(), abs=2e-3
        )


@each_solver
def test_stretch_meets_it_up_to_the_limit_and_keeps_the_volume(name):
    for chain, target, side in scenes(name, (1.05, 1.6), 5):
        solution, wanted = (
            SOLVERS[name](chain, target, side, stretch=Stretch(1.3)),
            np.linalg.norm(target - chain.points[0]),
        )
        assert_sound(solution, chain, target)
        assert solution.residual == pytest.approx(
            max(wanted - 1.3 * chain.lengths.sum(), 0), abs=1e-2 if name == "ccd" else 5e-3
        )
        assert solution.lengths.max() <= 1.3
        assert_allclose(solution.lengths * solution.girths**2, 1)


def test_a_bone_that_has_reached_its_limit_leaves_the_rest_to_those_with_a_share():
    assert_allclose(Stretch(1.5, (0, 1, 9)).scales(np.ones(3), 3.7), [1, 1.2, 1.5])


@each_solver
def test_a_rotated_scene_gives_the_rotated_result(name):
    for seed, (chain, target, side) in enumerate(scenes(name, (0.3, 1.4), 6)):
        moved = Pose(np.ones(3), Rotation.random(random_state=seed).as_matrix())
        there = SOLVERS[name](Chain(moved.apply(chain.points)), moved.apply(target), moved.apply(side))
        assert_allclose(there.points, moved.apply(SOLVERS[name](chain, target, side).points), atol=1e-4)


@each_solver
@pytest.mark.slow
def test_a_target_that_moves_out_of_reach_and_back_is_followed_continuously(name):
    for chain, target, side in scenes(name, (1, 1), 2):
        root, last = chain.points[0], None
        for share in 0.8 + 0.3 * np.sin(np.linspace(0, np.pi, 60)):
            points = SOLVERS[name](chain, root + share * (target - root), side).points
            # Near straight, the middle moves as the root of the end's motion.
            assert last is None or np.abs(points - last).max() < 0.13 * chain.lengths.sum()
            last, chain = points, chain if name == "spline" else Chain(points)


@each_solver
@pytest.mark.parametrize("distance", [0, 1e-14, 0.4, 0.6, 1.5])
def test_a_straight_chain_with_everything_on_its_line_gives_no_nan(name, distance):
    chain = Chain(np.outer(np.arange(3 if name == "two_bone" else 6), [0, 0, 0.3]))
    target = np.array([0, 0, distance])
    assert_sound(solution := SOLVERS[name](chain, target, np.array([0, 0, 2.0])), chain, target)
    assert solution.residual < max(distance - chain.lengths.sum(), 0) + 1e-3


@pytest.mark.parametrize("bend", [1, -1])
def test_a_two_bone_limb_bends_to_its_poles_side_and_the_pole_angle_turns_the_plane(bend):
    for chain, target, pole in scenes("two_bone", (0.3, 1.3)):
        root, line = chain.points[0], unit(target - chain.points[0])
        middle = solve_two_bone(chain, target, pole, bend=bend, softness=0.05).points[1] - root
        assert_allclose(unit(np.cross(line, middle)), bend * unit(np.cross(line, pole - root)), atol=1e-6)
        turned = solve_two_bone(chain, target, pole, bend=bend, softness=0.05, pole_angle=0.7).points[1] - root
        assert_allclose(turned, turn(*0.7 * line) @ middle, atol=1e-9)


def test_soft_reach_takes_the_snap_out_and_a_pose_orients_the_end():
    chain, pole = Chain([[0, 0, 0], [0.3, 0.3, 0], [0.6, 0, 0]]), np.array([0, 1.0, 0])
    targets = [Pose(np.array([x, 0, 0]), turn(x=1)) for x in np.linspace(0.7, 1, 300)]
    hard, soft = ([solve_two_bone(chain, each, pole, softness=softness) for each in targets] for softness in (0, 0.1))
    assert (
        np.abs(np.diff([each.points[1, 1] for each in soft])).max()
        < 0.25 * np.abs(np.diff([each.points[1, 1] for each in hard])).max()
    )
    assert_allclose(soft[0].end.rotation, turn(x=1))


@pytest.mark.parametrize("solve", [solve_fabrik, solve_ccd])
def test_limits_hold_and_most_targets_that_they_allow_are_met(solve):
    limits = [Cone(1.0), Hinge(np.array([0, 1.0, 0]), 0, 1.5), Cone(0.5), Hinge(np.array([1.0, 0, 0]), -1, 1)]
    chain, random, met = Chain(np.outer(np.arange(5), [0, 0, 0.3]), limits), np.random.default_rng(0), []
    for number in range(30):
        angles = random.uniform([-0.7, 0, -0.35, -1], [0.7, 1.5, 0.35, 1])
        frames = np.array([turn(*angles[[0, 2]], 0), turn(y=angles[1]), turn(x=angles[2]), turn(x=angles[3])])
        target = sum(np.linalg.multi_dot([np.eye(3), *frames[: count + 1]])[:, 2] * 0.3 for count in range(4))
        target = target if number < 20 else random.normal(size=3)
        assert_sound(solution := solve(chain, target, 200, 1e-3), chain, target)
        local = Rotation.from_matrix(np.concatenate(([np.eye(3)], solution.turns[:-1])).swapaxes(1, 2) @ solution.turns)
        assert (np.arccos(local.as_matrix()[[0, 2], 2, 2].clip(-1, 1)) <= [1 + 1e-6, 0.5 + 1e-6]).all()
        vectors = local.as_rotvec()[[1, 3]]
        assert (vectors >= np.array([[0, 0, 0], [-1, 0, 0]]) - 1e-9).all() and (
            vectors <= np.array([[0, 1.5, 0], [1, 0, 0]]) + 1e-9
        ).all()
        met.append(solution.residual < 2e-3)
    assert sum(met[:20]) >= 19


def test_fabrik_brings_several_ends_of_one_tree_to_their_targets():
    tree = Chain(
        [[0, 0, 0], [0, 0, 0.5], [0, 0.3, 0.6], [0, 0.6, 0.5], [0, -0.3, 0.6], [0, -0.6, 0.5]], parents=[0, 1, 2, 1, 4]
    )
    targets = {3: np.array([0.7, 0.3, 0.5]), 5: np.array([0.6, -0.4, 0.3])}
    assert_sound(solution := solve_fabrik(tree, targets, 200), tree)
    assert_allclose(solution.points[[3, 5]], list(targets.values()), atol=1e-4)


@pytest.mark.parametrize("pin", ["root", "end"])
def test_a_spline_lays_the_chain_on_its_curve_and_spreads_the_twist(pin):
    arc = [np.array([np.cos(angle), np.sin(angle), 0]) for angle in np.linspace(0, 2, 7)]
    chain = Chain(np.outer(np.arange(7), [0, 0.25, 0]))
    assert_sound(solution := solve_spline(chain, arc, pin, twist=1.2), chain)
    assert_allclose(np.linalg.norm(solution.points, axis=1), 1, atol=0.01)
    assert_allclose(*((solution.points[0], arc[0]) if pin == "root" else (solution.points[-1], arc[-1])), atol=1e-9)
    assert_allclose(np.arccos(solution.turns[:, 2, 2]), np.arange(1, 7) * 0.2, atol=1e-6)


def test_an_aim_is_shared_along_the_bones_and_does_not_roll():
    for seed, (chain, target, _) in enumerate(scenes("aim", (2, 5))):
        assert_sound(solution := solve_aim(chain, target, shares=[0, 1, 1, 0, 2]), chain)
        assert_allclose(unit(target - solution.points[-2]), unit(solution.points[-1] - solution.points[-2]), atol=1e-6)
        vectors = Rotation.from_matrix(solution.turns).as_rotvec()
        assert_allclose(vectors, np.outer([0, 0.25, 0.5, 0.5, 1], vectors[-1]), atol=1e-9)
        assert solution.residual < 1e-6 and abs(vectors[-1] @ chain.bones[-1]) < 1e-6
        moved = Pose(rotation=Rotation.random(random_state=seed).as_matrix())
        there = solve_aim(Chain(moved.apply(chain.points)), moved.apply(target), shares=[0, 1, 1, 0, 2])
        assert_allclose(there.points, moved.apply(solution.points), atol=1e-6)


@pytest.mark.parametrize("height", [0, -1])
def test_an_aim_at_its_own_eye_or_straight_behind_gives_no_nan(height):
    assert solve_aim(Chain([[0, 0, 0], [0, 0, 1]]), np.array([0, 0, height])).residual < 1e-6


def test_a_rolling_foot_keeps_each_pivot_in_its_place():
    foot, flat = (
        Foot(*np.array([[-0.06, 0, -0.08], [0.13, 0, -0.08], [0.2, 0, -0.08]])),
        Pose(np.array([1, 2, 0.08]), turn(z=1)),
    )
    ankles = []
    for roll in np.linspace(-0.5, 1.3, 181):
        ankle, bend = roll_foot(flat, foot, roll)
        toe = ankle.apply(foot.ball + turn(y=-bend) @ (foot.toe - foot.ball))
        now, pivot = (
            (ankle.apply(foot.heel), foot.heel)
            if roll <= 0
            else (ankle.apply(foot.ball), foot.ball)
            if roll <= 0.6
            else (toe, foot.toe)
        )
        assert_allclose(now, flat.apply(pivot), atol=1e-12)
        assert min(toe[2], ankle.apply(foot.heel)[2], ankle.apply(foot.ball)[2]) > -1e-12
        ankles.append(ankle.position)
    assert np.linalg.norm(np.diff(ankles, axis=0), axis=1).max() < 0.003


@each_solver
def test_a_target_that_is_not_finite_is_refused(name):
    with pytest.raises(IkError, match="finite"):
        SOLVERS[name](next(scenes(name, (1, 1)))[0], np.full(3, np.nan), np.zeros(3))
