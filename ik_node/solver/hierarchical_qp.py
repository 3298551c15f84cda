"""Strict priorities: one damped QP for each level, which passes on what it achieved."""

from dataclasses import dataclass

import numpy as np

from ik_node.geometry.rotations import Array, length
from ik_node.solver.qp import solve_qp
from ik_node.solver.stack import Layout

_SLACK = 1e-6  # on what is passed down, so that rounding cannot make a lower level infeasible


@dataclass(slots=True)
class Problem:
    """Find the step for which the tasks' rows change by nearly `desired`, level by level."""

    rows: Array  # the constraints' Jacobian, and then the tasks'
    desired: Array
    layout: Layout
    centre: Array  # the step that damping draws toward
    lower: Array  # bounds on the step, and then on the change of each constraint
    upper: Array

    def ask_at_most(self, change: float) -> None:
        """A violated constraint then has to recover by no more than this."""
        lower, upper = self.lower[len(self.centre) :], self.upper[len(self.centre) :]
        np.minimum(lower, change, out=lower)
        np.maximum(upper, -change, out=upper)

    def excuse(self, change: float) -> bool:
        """Constraints that ask for less than this then only have to get no worse. Gives whether there were any."""
        lower, upper = self.lower[len(self.centre) :], self.upper[len(self.centre) :]
        raised, lowered = (lower > 0) & (lower < change), (upper < 0) & (upper > -change)
        lower[raised] = upper[lowered] = 0
        return bool(raised.any() or lowered.any())


def solve_levels(problem: Problem, dampings: list[float]) -> tuple[Array | None, dict[int, float]]:
    """Solve the hierarchical QP for the step dq, in radians or metres. For each level in turn:

        minimise   |W (J dq - desired)|^2 + damping |dq - dq_above|^2
        such that  J_above dq = J_above dq_above,  lower <= (dq, C dq) <= upper

    `dampings` are the last levels'. Any levels above those are demanded exactly, which saves their QPs.
    Returns dq, or None if it is infeasible, and the norm of the equalities' multipliers by level number.
    """
    layout, first = problem.layout, -len(dampings)
    constraints = len(problem.rows) - len(problem.desired)
    jacobian = problem.rows[constraints:]
    step, centre = None, problem.centre
    multiplier_norms = {}
    achieved = problem.desired[: layout.levels[first].start]
    for level, number, damping in zip(layout.levels[first:], layout.numbers[first:], dampings, strict=True):
        weights = layout.weights[level]
        weighted = jacobian[level] * weights[:, None]
        hessian = weighted.T.dot(weighted)
        hessian.ravel()[:: len(hessian) + 1] += damping
        gradient = -((problem.desired[level] * weights).dot(weighted) + centre * damping)
        rows = problem.rows[: constraints + level.start]
        lower, upper = np.concatenate((problem.lower, achieved)), np.concatenate((problem.upper, achieved))
        refined = solve_qp(hessian, gradient, rows, lower, upper, level.start)
        if refined is None and step is not None:
            lower[len(problem.lower) :] -= _SLACK
            upper[len(problem.upper) :] += _SLACK
            refined = solve_qp(hessian, gradient, rows, lower, upper, 0)
        if refined is None:
            break
        step = centre = refined[0]
        multiplier_norms[number] = length(refined[1][len(problem.lower) :])
        if level.stop < len(problem.desired):
            achieved = jacobian[: level.stop].dot(step)
    return step, multiplier_norms
