"""A linear least-squares problem in the steps of all frames, with one-sided rows.

    minimise  sum |r + J dx|^2  +  sum min(c + C dx, 0)^2

A row reaches over three frames at most, so the normal equations are banded, and their cost is linear in the frames.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import comb

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy.linalg import solveh_banded

from ik_node.geometry.rotations import Array
from ik_node.trajectory.series import dots

_PINNED = 1e14  # the stiffness of a frame that must not move


class NormalEquations:
    """H dx = -g, for `count` frames of `size` coordinates."""

    def __init__(self, count: int, size: int) -> None:
        self.size = size
        self.gradient = np.zeros((count, size))
        self.blocks = np.zeros((count, size, 3 * size))  # each frame's rows of H, from its own diagonal block on

    def copy(self) -> "NormalEquations":
        """One that can be added to by itself."""
        other = NormalEquations(0, self.size)
        other.gradient = self.gradient.copy()
        other.blocks = self.blocks.copy()
        return other

    def band(self) -> Array:
        """A view of (frames, size, 2 size + 1): each row of H, from the diagonal to two frames ahead."""
        frame, row, column = self.blocks.strides
        return as_strided(self.blocks, (*self.gradient.shape, 2 * self.size + 1), (frame, row + column, column))

    def solve(self) -> Array:
        """(frames, size): the step dx."""
        band = self.band().reshape(self.gradient.size, -1).T
        step = solveh_banded(band, -self.gradient.ravel(), overwrite_ab=True, lower=True, check_finite=False)
        return np.asarray(step.reshape(self.gradient.shape))


@dataclass(frozen=True)
class PoseRows:
    """r_t + J_t dx_t, as (frames, rows) and (frames, rows, size)."""

    residuals: Array
    jacobians: Array

    def add_to(self, equations: NormalEquations, frames: slice | Array = slice(None)) -> None:
        """To these frames."""
        equations.blocks[frames, :, : equations.size] += self.jacobians.swapaxes(1, 2) @ self.jacobians
        equations.gradient[frames] += (self.residuals[:, None] @ self.jacobians)[:, 0]


@dataclass(frozen=True)
class StepRows:
    """r_t + A_t dx_t + B_t dx_t+1, for every frame but the last."""

    residuals: Array
    before: Array
    after: Array

    def add_to(self, equations: NormalEquations) -> None:
        """To all frames."""
        PoseRows(self.residuals, self.before).add_to(equations, slice(None, -1))
        PoseRows(self.residuals, self.after).add_to(equations, slice(1, None))
        equations.blocks[:-1, :, equations.size : 2 * equations.size] += self.before.swapaxes(1, 2) @ self.after


@dataclass(frozen=True)
class Differences:
    """weights * (errors + the difference of dx of that order over the frames), a row for each coordinate."""

    order: int  # 0, 1 or 2
    errors: Array  # (frames - order, size)
    weights: Array

    def add_to(self, equations: NormalEquations) -> None:
        """To all frames."""
        factors = [(-1) ** (self.order - lag) * comb(self.order, lag) for lag in range(self.order + 1)]
        band, squares = equations.band(), self.weights**2
        for lag, factor in enumerate(factors):
            frames = slice(lag, lag + len(self.errors))
            equations.gradient[frames] += factor * squares * self.errors
            for ahead, other in enumerate(factors[lag:]):
                band[frames, :, ahead * equations.size] += factor * other * squares


@dataclass(frozen=True)
class Between:
    """One-sided rows: lower <= values + the difference of dx of that order <= upper."""

    order: int
    values: Array
    lower: Array
    upper: Array
    weight: float

    def binding(self, step: Array) -> Array:
        """1 where that step would pass the upper bound, -1 the lower, and else 0."""
        reached = self.values + np.diff(step, self.order, axis=0)
        return np.asarray(np.sign(reached - reached.clip(self.lower, self.upper)))

    def add_to(self, equations: NormalEquations, binding: Array) -> None:
        """Those that bind."""
        bounds = np.where(binding > 0, self.upper, np.where(binding < 0, self.lower, self.values))
        Differences(self.order, self.values - bounds, self.weight * np.abs(binding)).add_to(equations)


@dataclass(frozen=True)
class Clearances:
    """One-sided rows c + C dx_t >= 0, each of one frame."""

    frames: Array
    values: Array
    jacobians: Array  # (rows, size)

    @staticmethod
    def joined(parts: Iterable["Clearances"]) -> "Clearances":
        """All their rows, in the order of the frames."""
        frames, values, jacobians = map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True))
        order = np.argsort(frames, kind="stable")
        return Clearances(frames[order], values[order], jacobians[order])

    def times(self, weight: float) -> "Clearances":
        """The same rows, with that weight."""
        return replace(self, values=weight * self.values, jacobians=weight * self.jacobians)

    def after(self, step: Array) -> Array:
        """Their values after that step."""
        return np.asarray(self.values + dots(self.jacobians, step[self.frames]))

    def binding(self, step: Array) -> Array:
        """Which of them that step would break."""
        return self.after(step) < 0

    def add_to(self, equations: NormalEquations, binding: Array) -> None:
        """Those that bind. They must be in the order of the frames."""
        frames, firsts, owners = np.unique(self.frames[binding], return_index=True, return_inverse=True)
        slots = np.arange(len(owners)) - firsts[owners]
        rows = np.zeros((len(frames), slots.max(initial=0) + 1, 1 + equations.size))
        rows[owners, slots] = np.column_stack([self.values[binding], self.jacobians[binding]])
        PoseRows(rows[..., 0], np.ascontiguousarray(rows[..., 1:])).add_to(equations, frames)


Cost = PoseRows | StepRows | Differences
Bound = Between | Clearances


def best_step(costs: Iterable[Cost], bounds: list[Bound], is_pinned: Array, size: int, rounds: int) -> Array:
    """In each round it solves with the one-sided rows that bind, and then looks again at which those are."""
    equations = NormalEquations(len(is_pinned), size)
    for cost in costs:
        cost.add_to(equations)
    equations.band()[is_pinned, :, 0] += _PINNED
    step = np.zeros((len(is_pinned), size))
    bindings = [bound.binding(step) for bound in bounds]
    for rounds_left in reversed(range(rounds)):
        bounded = equations.copy() if rounds_left else equations
        for bound, binding in zip(bounds, bindings, strict=True):
            bound.add_to(bounded, binding)
        step = bounded.solve()
        before, bindings = bindings, [bound.binding(step) for bound in bounds]
        if all(map(np.array_equal, before, bindings)):
            break
    step[is_pinned] = 0
    return step
