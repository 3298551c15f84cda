"""A strictly convex QP by SciPy alone, as a least-distance problem (Lawson and Hanson, chapter 23)."""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls

from ik_node.geometry.rotations import Array

TOLERANCE = 1e-7  # by which a constraint may be broken
_ROOM = 1e-10  # around each bound, so that rounding cannot empty a feasible set that is a single point
_DEPENDENT = 1e-6  # an equality with a smaller singular value repeats the others, or all but vanishes


def solve_by_nnls(
    hessian: Array, gradient: Array, rows: Array, lower: Array, upper: Array, equalities: int
) -> tuple[Array, Array] | None:
    """Minimise x.H.x / 2 + g.x such that lower <= (x, rows @ x) <= upper. The last `equalities` rows are exact.

    The equalities leave x = x0 + N w. With the Cholesky factor R'R = N'HN, and x* the optimum under the equalities
    alone, x = x* + N R^-1 z costs |z|^2 / 2 more than x*. So the answer is the shortest z within the inequalities.

    Returns x and the multipliers m, for which H x + g + (I, rows)' m = 0, or None when there is no such x.
    """
    size, split = len(gradient), len(lower) - equalities
    ranged, exact = np.concatenate((np.eye(size), rows[: split - size])), rows[split - size :]
    inverse, free = _inverse_and_null_space(exact)
    start = inverse.dot(lower[split:])
    if free.size:
        factor, failed = lapack.dpotrf(free.T.dot(hessian).dot(free))
        if failed:
            return None
        free = free.dot(lapack.dtrtri(factor)[0])
        start -= free.dot((hessian.dot(start) + gradient).dot(free))

    # Few bounds are ever active, so NNLS is given only those that have been broken so far.
    sides, ends = np.concatenate((ranged, -ranged)), np.concatenate((lower[:split], -upper[:split]))
    x, duals, working = start, np.zeros(len(ends)), np.zeros(len(ends), bool)
    shortfall = at_start = ends - sides.dot(start)
    while (broken := shortfall > TOLERANCE).any():
        if not (broken & ~working).any():
            return None
        working |= broken
        if (found := _shortest(sides[working].dot(free), at_start[working] - _ROOM)) is None:
            return None
        x, duals[working] = start + free.dot(found[0]), found[1]
        shortfall = ends - sides.dot(x)
    if not np.abs(exact.dot(x) - lower[split:]).max(initial=0) <= TOLERANCE:
        return None
    multipliers = duals[split:] - duals[:split]
    return x, np.concatenate((multipliers, -(hessian.dot(x) + gradient + multipliers.dot(ranged)).dot(inverse)))


def _inverse_and_null_space(rows: Array) -> tuple[Array, Array]:
    """The pseudo-inverse, and orthonormal columns N with rows @ N = 0."""
    if not len(rows):
        return rows.T, np.eye(rows.shape[1])
    left, values, right, _ = lapack.dgesdd(rows)
    rank = np.count_nonzero(values > _DEPENDENT)
    return (right[:rank].T / values[:rank]).dot(left[:, :rank].T), right[rank:].T


def _shortest(rows: Array, least: Array) -> tuple[Array, Array] | None:
    """The shortest z with G z >= h, and its multipliers.

    With u >= 0 minimising |G'u|^2 + (h.u - 1)^2, they are u / (1 - h.u), and z is G' times them.
    """
    norms = np.maximum(np.linalg.norm(rows, axis=1), _DEPENDENT)
    scale = (least / norms).max()  # unit rows and a z of about unit length keep 1 - h.u well away from rounding
    system = np.vstack((rows.T, least / scale)) / norms
    tall, goal = np.zeros((max(system.shape), len(rows))), np.zeros(max(system.shape))
    tall[: len(system)], goal[len(system) - 1] = system, 1  # SciPy 1.15 gets a wide matrix wrong
    try:
        weights, _ = nnls(tall, goal, maxiter=10 * sum(system.shape))
    except (RuntimeError, ValueError):  # it did not converge, or was given a NaN
        return None
    if (gap := 1 - system[-1].dot(weights)) <= 0:
        return None
    # Solving the active rows as equalities gives z without the cancellation in 1 - h.u.
    active = system[:, weights > 0]
    shortest = np.linalg.lstsq(active[:-1].T, active[-1], rcond=None)[0]
    return scale * shortest, scale * weights / (gap * norms)
