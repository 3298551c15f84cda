"""One dense quadratic program: by DAQP where it is installed, and else by SciPy, which every ROS distribution has."""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeAlias

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.solver.least_distance import TOLERANCE, solve_by_nnls

# Takes H, g, rows, lower, upper, and how many of the last rows are equalities. Gives the x that
# minimises x.H.x / 2 + g.x with lower <= (x, rows @ x) <= upper, and the multipliers of those bounds.
Answer: TypeAlias = tuple[Array, Array] | None  # None when there is no such x
QpSolver: TypeAlias = Callable[[Array, Array, Array, Array, Array, int], Answer]

_EQUALITY = 5  # DAQP's flag


def load(library: str) -> QpSolver:
    """The solver that uses `daqp` or `scipy`."""
    return solve_by_nnls if library == "scipy" else partial(_daqp, import_module(library))


@cache
def _senses(rows: int, equalities: int) -> Array:
    return np.repeat([0, _EQUALITY], [rows - equalities, equalities]).astype(np.intc)


def _daqp(
    daqp: Any, hessian: Array, gradient: Array, rows: Array, lower: Array, upper: Array, equalities: int
) -> Answer:
    senses = _senses(len(lower), equalities)
    solution, _, status, details = daqp.solve(hessian, gradient, rows, upper, lower, senses, primal_tol=TOLERANCE)
    return (solution, details["lam"]) if status > 0 else None


solve_qp = load("daqp" if find_spec("daqp") else "scipy")
