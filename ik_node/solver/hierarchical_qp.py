"""Strict priorities: one damped QP for each level, which passes on what it achieved."""

import math
from dataclasses import dataclass

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.solver.qp import solve_qp

_SLACK = 1e-6  # on what is passed down, so that rounding cannot make a lower level infeasible


@dataclass(slots=True)
class Problem:
    """Find the step for which `jacobian @ step` is nearest to `wanted`, level by level."""

    jacobian: Array
    wanted: Array
    weights: Array
    levels: tuple[slice, ...]
    centre: Array  # the step toward which damping pulls
    lower: Array  # bounds on the step, and then on `constraints @ step`
    upper: Array
    constraints: Array


def solve_levels(problem: Problem, dampings: list[Array]) -> tuple[Array | None, list[float]]:
    """The step, or None if there is none. And for each level that was solved, how hard it strains at those above.

    `dampings` are the last levels'. Any levels above those are demanded exactly, which saves their QPs.
    """
    step, centre, first = None, problem.centre, len(problem.levels) - len(dampings)
    settled, strains = problem.wanted[: problem.levels[first].start], []
    for level, damping in zip(problem.levels[first:], dampings, strict=True):
        weights = problem.weights[level]
        weighted = problem.jacobian[level] * weights[:, None]
        hessian = weighted.T.dot(weighted)
        hessian.ravel()[:: len(hessian) + 1] += damping
        gradient = -((problem.wanted[level] * weights).dot(weighted) + centre * damping)
        rows = problem.jacobian[: level.start]
        if len(problem.constraints):
            rows = np.concatenate((problem.constraints, rows))
        lower, upper = np.concatenate((problem.lower, settled)), np.concatenate((problem.upper, settled))
        refined = solve_qp(hessian, gradient, rows, lower, upper, level.start)
        if refined is None and step is not None:
            lower[len(problem.lower) :] -= _SLACK
            upper[len(problem.upper) :] += _SLACK
            refined = solve_qp(hessian, gradient, rows, lower, upper, 0)
        if refined is None:
            break
        step = centre = refined[0]
        multipliers = refined[1][len(problem.lower) :]
        strains.append(math.sqrt(multipliers.dot(multipliers)))
        if level.stop < len(problem.wanted):
            settled = problem.jacobian[: level.stop].dot(step)
    return step, strains
