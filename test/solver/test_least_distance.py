"""The SciPy solver against DAQP, and against problems with known answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node.solver import qp
from ik_node.solver.least_distance import solve_by_nnls


@pytest.fixture
def daqp():
    pytest.importorskip("daqp")
    return qp.load("daqp")


def problem(seed, repeated=0):
    """A damped least-squares level, with bounds and equalities around a point that meets them all."""
    random = np.random.default_rng(seed)
    size, ranged, exact = random.integers(6, 40), random.integers(0, 30), random.integers(1, 6)
    jacobian, inside = random.normal(size=(random.integers(3, 30), size)), random.normal(0, 0.05, size)
    hessian = jacobian.T @ jacobian + 10 ** random.uniform(-5, 0) * np.eye(size)
    rows = random.normal(size=(ranged + exact, size))
    rows = np.vstack([rows, random.normal(size=(repeated, exact)) @ rows[ranged:]])
    values = np.concatenate([inside, rows @ inside])
    below, above = random.uniform(0, 0.1, (2, len(values))) * (np.arange(len(values)) < size + ranged)
    above[size : size + ranged] = 1e20
    return (
        hessian,
        jacobian.T @ random.normal(size=len(jacobian)),
        rows,
        values - below,
        values + above,
        exact + repeated,
    )


def test_the_nearest_point_of_a_line_in_a_box_has_the_multipliers_of_its_geometry():
    # From (2, 2) to the line x + y = 1 with x <= 0.2: the gradient (-1.8, -1.2) is 0.6 (1, 0) + 1.2 (1, 1), negated.
    bounds = np.array([-np.inf, -np.inf, 1]), np.array([0.2, np.inf, 1])
    x, multipliers = solve_by_nnls(np.eye(2), np.array([-2.0, -2]), np.ones((1, 2)), *bounds, 1)
    assert_allclose(x, [0.2, 0.8], atol=1e-9)
    assert_allclose(multipliers, [0.6, 0, 1.2], atol=1e-9)


def test_steps_and_multipliers_are_daqps(daqp):
    for seed in range(200):
        (x, multipliers), expected = solve_by_nnls(*problem(seed)), daqp(*problem(seed))
        assert_allclose(x, expected[0], atol=1e-6)
        assert_allclose(multipliers, expected[1], rtol=1e-5, atol=1e-5)


def test_equalities_that_repeat_others_change_nothing_and_do_not_inflate_the_multipliers(daqp):
    for seed in range(100):
        hessian, gradient, rows, lower, upper, equalities = repeating = problem(seed, repeated=3)
        x, multipliers = solve_by_nnls(*repeating)
        expected, plain = daqp(hessian, gradient, rows[:-3], lower[:-3], upper[:-3], equalities - 3)
        assert_allclose(x, expected, atol=1e-6)
        assert np.linalg.norm(multipliers[-equalities:]) < np.linalg.norm(plain[3 - equalities :]) + 1e-5


def test_it_finds_no_answer_exactly_when_daqp_finds_none(daqp):
    verdicts = []
    for seed in range(200):
        hessian, gradient, rows, lower, upper, equalities = problem(seed)
        lower[-1] = upper[-1] = lower[-1] + seed / 100
        answers = [solve(hessian, gradient, rows, lower, upper, equalities) for solve in (solve_by_nnls, daqp)]
        verdicts.append(answers[0] is None)
        assert verdicts[-1] == (answers[1] is None)
    assert 20 < sum(verdicts) < 180


@pytest.mark.parametrize(
    ("rows", "values", "expected"),
    [
        ([[1, 1], [2, 2]], [1, 3], None),
        ([[0, 0]], [1], None),
        ([[0, 0]], [0], [0, 0]),
        ([[1, 1]], [2], [1, 1]),  # only the box's corner is left
        ([[1, 0], [0, 1]], [0.5, -1], [0.5, -1]),
        ([[1, 0], [0, 1]], [0.5, -1.1], None),
    ],
)
def test_degenerate_equalities_in_a_unit_box(rows, values, expected):
    bounds = np.array([-1.0, -1, *values]), np.array([1.0, 1, *values])
    answer = solve_by_nnls(np.diag([1.0, 9]), np.zeros(2), np.array(rows, float), *bounds, len(rows))
    assert answer is None if expected is None else answer[0] == pytest.approx(expected, abs=1e-8)
