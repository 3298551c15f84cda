"""One dense quadratic program, by DAQP, or by ProxQP where only that is installed."""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeAlias

import numpy as np

from ik_node.geometry.rotations import Array

# Takes H, g, rows, lower, upper, and how many of the last rows are equalities. Gives the x that
# minimises x.H.x / 2 + g.x with lower <= (x, rows @ x) <= upper, and the multipliers of those bounds.
Answer: TypeAlias = tuple[Array, Array] | None  # None when there is no such x
QpSolver: TypeAlias = Callable[[Array, Array, Array, Array, Array, int], Answer]

_TOLERANCE = 1e-7
_DEPENDENT = 1e-5  # of the largest singular value
_EQUALITY = 5  # DAQP's flag


def load(library: str) -> QpSolver:
    return partial({"daqp": _daqp, "proxsuite": _proxqp}[library], import_module(library))


@cache
def _senses(rows: int, equalities: int) -> Array:
    return np.repeat([0, _EQUALITY], [rows - equalities, equalities]).astype(np.intc)


def _daqp(
    daqp: Any, hessian: Array, gradient: Array, rows: Array, lower: Array, upper: Array, equalities: int
) -> Answer:
    senses = _senses(len(lower), equalities)
    solution, _, status, details = daqp.solve(hessian, gradient, rows, upper, lower, senses, primal_tol=_TOLERANCE)
    return (solution, details["lam"]) if status > 0 else None


def _proxqp(
    proxsuite: Any, hessian: Array, gradient: Array, rows: Array, lower: Array, upper: Array, equalities: int
) -> Answer:
    size, split = len(gradient), len(rows) - equalities
    problem = proxsuite.proxqp.dense.QP(size, equalities, size + split)
    problem.settings.eps_abs = _TOLERANCE
    problem.settings.max_iter, problem.settings.max_iter_in = 50, 30  # it is slow to prove infeasibility
    ranges = np.vstack([np.eye(size), rows[:split]]), lower[: size + split], upper[: size + split]
    problem.init(hessian, gradient, rows[split:], lower[size + split :], *ranges)
    problem.solve()
    found, tied = problem.results, rows[split:].T
    if not found.info.pri_res < 10 * _TOLERANCE:
        return None
    # DAQP drops equalities that repeat others or all but vanish. ProxQP gives them huge multipliers that mean nothing.
    multipliers = np.linalg.lstsq(tied, tied.dot(found.y), rcond=_DEPENDENT)[0] if equalities else ()
    return np.array(found.x), np.append(found.z, multipliers)


solve_qp = load("daqp" if find_spec("daqp") else "proxsuite")
