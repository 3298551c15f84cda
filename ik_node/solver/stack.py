"""All tasks' rows in one matrix, ordered by level."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from ik_node.errors import InputError
from ik_node.geometry.rotations import Array
from ik_node.geometry.smoothing import stoppable_speed
from ik_node.solver.tasks.task import Rows, Task, row_weights

_BRAKING = 8.0  # m/s2; well within what joints at their usual acceleration give a hand
_LONGEST_BRAKING = 0.2  # seconds


@dataclass(frozen=True)
class Layout:
    """The part of a stack that seldom changes between steps."""

    rows: Array  # those of the tasks' rows that have any weight, highest priority first
    weights: Array  # scaled so that the largest in each level is one
    time_constants: Array | None  # None when all are zero
    levels: tuple[slice, ...]
    numbers: tuple[int, ...]  # each level's own number
    level_starts: Array
    group_starts: Array
    group_of_row: Array

    @cached_property
    def upper_levels(self) -> int:
        """How many are expected to be met: two at most, and not the last of several."""
        return min(2, len(self.levels) - 1) or 1

    @cached_property
    def level_of_group(self) -> Array:
        """Each group's index in `levels`."""
        return np.searchsorted(self.level_starts, self.group_starts, "right") - 1

    def desired(self, error: Array, predicted: Array, clamp: float, dt: float) -> tuple[Array, Array]:
        """What each row should change by in `dt` seconds, and the weighted error W^2 e, which sets the damping.

        `error` is what is left after a step that changes the rows by `predicted`. Each group's is clamped to a
        weighted length of `clamp`. A row with a time constant T is asked for dt / (dt + T) of both.
        """
        if self.time_constants is not None:
            gain = dt / (dt + self.time_constants)
            error, predicted = error * gain, predicted * gain
        weighted = error * self.weights
        if weighted.dot(weighted) > clamp * clamp:
            error = error * (clamp / np.maximum(self._sizes(weighted), clamp))[self.group_of_row]
        return error + predicted, weighted * self.weights

    def deferred(self, lag: Array, clamp: float, braking: float, dt: float) -> Array:
        """The part of the last step's residual `lag` to leave for later steps, so that the joints can stop in time.

        Each group's is clamped as in `desired`. Every group of a level then makes up the same share of that, so their
        compromise stays where it was. The share is what the largest can cover in `dt` seconds, and still stop at
        `braking` m/s2 or rad/s2.
        """
        sizes = self._sizes(lag * self.weights)
        largest = np.minimum(np.maximum.reduceat(sizes, self.group_of_row[self.level_starts]), clamp)
        longest = _arriving_speed(largest, braking, dt) * dt
        shares = (longest / np.maximum(largest, longest))[self.level_of_group] * (clamp / np.maximum(sizes, clamp))
        return np.asarray(lag * (1 - shares)[self.group_of_row])

    def speed_limited(self, desired: Array, error: Array, speed: float, dt: float) -> Array:
        """`desired`, cut down so that no group of rows exceeds `speed` m/s, or a speed that can stop within `error`."""
        squares = np.square((desired, error) * self.weights)
        sizes, distances = np.sqrt(np.add.reduceat(squares, self.group_starts, 1))
        braking = max(_BRAKING, speed / _LONGEST_BRAKING)  # so that a rising speed ends in no limit at all
        longest = np.minimum(_arriving_speed(distances, braking, dt), speed) * dt
        return np.asarray(desired * (longest / np.maximum(sizes, longest))[self.group_of_row])

    def _sizes(self, weighted: Array) -> Array:
        return np.asarray(np.sqrt(np.add.reduceat(weighted * weighted, self.group_starts)))


def _arriving_speed(distances: Array, braking: float, dt: float) -> Array:
    """One step's braking more than can stop within `distances`, so that the last of the way is covered at once."""
    return stoppable_speed(distances, braking, dt) + braking * dt


def layout_of(tasks: Sequence[Task]) -> Layout | None:
    """How these tasks stack, or None when no task has any weight."""
    return _layout(tuple([task.rows() for task in tasks]))


@lru_cache(maxsize=32)
def _layout(tasks: tuple[tuple[Rows, ...], ...]) -> Layout | None:
    groups = [group for task in tasks for group in task]
    weights = [weight for count, _, _, each in groups for weight in row_weights(count, each)]
    if not all(0 <= weight < math.inf for weight in weights):
        raise InputError("a task's weights must be finite and not negative")
    if not any(weights):
        return None
    owners = np.repeat(np.arange(len(groups)), [group[0] for group in groups])
    numbers, half_lives = np.array([group[1:3] for group in groups])[owners].T
    rows = np.flatnonzero(weights)
    rows = rows[np.argsort(numbers[rows], kind="stable")]
    kept, starts = np.array(weights, float)[rows], np.unique(numbers[rows], return_index=True)[1]
    levels = tuple(slice(*ends) for ends in pairwise([*starts.tolist(), len(rows)]))
    for level in levels:
        kept[level] /= kept[level].max()
    time_constants = half_lives[rows] / math.log(2) if half_lives.any() else None
    is_start = np.diff(owners[rows], prepend=-1) != 0
    level_numbers, row_groups = tuple(map(int, numbers[rows][starts])), np.cumsum(is_start) - 1
    return Layout(rows, kept, time_constants, levels, level_numbers, starts, np.flatnonzero(is_start), row_groups)
