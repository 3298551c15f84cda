"""One dense quadratic program, by DAQP, or by ProxQP where only that is installed."""

from functools import cache
from importlib.util import find_spec

import numpy as np

from ik_node.geometry.rotations import Array

_TOLERANCE = 1e-7
_EQUALITY = 5  # DAQP's flag


@cache
def _senses(rows: int, equalities: int) -> Array:
    return np.repeat([0, _EQUALITY], [rows - equalities, equalities]).astype(np.intc)


def _daqp(hessian: Array, gradient: Array, rows: Array, lower: Array, upper: Array, equalities: int) -> Array | None:
    sense = _senses(len(lower), equalities)
    solution: Array
    solution, _, status, _ = daqp.solve(hessian, gradient, rows, upper, lower, sense, primal_tol=_TOLERANCE)
    return solution if status > 0 else None


def _proxqp(hessian: Array, gradient: Array, rows: Array, lower: Array, upper: Array, equalities: int) -> Array | None:
    size, split = len(gradient), len(rows) - equalities
    problem = proxqp.dense.QP(size, equalities, size + split)
    problem.settings.eps_abs = _TOLERANCE
    problem.settings.max_iter, problem.settings.max_iter_in = 50, 30  # it is slow to prove infeasibility
    ranges = np.vstack([np.eye(size), rows[:split]]), lower[: size + split], upper[: size + split]
    problem.init(hessian, gradient, rows[split:], lower[size + split :], *ranges)
    problem.solve()
    return np.array(problem.results.x) if problem.results.info.pri_res < 10 * _TOLERANCE else None


# Minimises x.H.x / 2 + g.x, with lower <= (x, rows @ x) <= upper, of which the last are equalities.
# Gives None when there is no such x.
if find_spec("daqp"):
    import daqp

    solve_qp = _daqp
else:
    from proxsuite import proxqp

    solve_qp = _proxqp
