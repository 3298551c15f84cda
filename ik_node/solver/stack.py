"""All tasks' rows in one matrix, ordered by level."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import numpy as np

from ik_node.errors import InputError
from ik_node.geometry.rotations import Array
from ik_node.solver.tasks.task import Task


@dataclass(frozen=True)
class Layout:
    """The part of a stack that seldom changes between steps."""

    order: tuple[int, ...]  # of the tasks
    rows: Array | None  # those with any weight; None when that is all of them
    weights: Array  # scaled so that the largest in each level is one
    half_lives: Array | None  # None when all are zero
    levels: tuple[slice, ...]  # of the rows, highest priority first
    numbers: tuple[int, ...]  # each level's own number
    task_starts: Array
    task_of_row: Array
    level_starts: Array

    def wanted(self, error: Array, ahead: Array, chase: float, dt: float) -> tuple[Array, Array]:
        """What each row should change by, and how hard it pulls.

        `error` is what is left after a step that changes the rows by `ahead`. No task is asked for more
        than `chase` beyond that step.
        """
        if self.half_lives is not None:
            gain = dt / (dt + self.half_lives / math.log(2))
            error, ahead = error * gain, ahead * gain
        weighted = error * self.weights
        if weighted.dot(weighted) > chase * chase:
            sizes = np.sqrt(np.add.reduceat(weighted * weighted, self.task_starts))
            error = error * (chase / np.maximum(sizes, chase))[self.task_of_row]
        return error + ahead, weighted * self.weights


def layout_of(tasks: Sequence[Task]) -> Layout | None:
    """None when no task has any weight."""
    return _layout(tuple([(task.level, task.half_life, task.row_weights()) for task in tasks]))


@lru_cache(maxsize=32)
def _layout(tasks: tuple[tuple[int, float, tuple[float, ...]], ...]) -> Layout | None:
    order = sorted(range(len(tasks)), key=lambda index: tasks[index][0])
    weights = np.array([weight for index in order for weight in tasks[index][2]], float)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("a task's weights must be finite and not negative")
    rows = np.flatnonzero(weights)
    if not len(rows):
        return None
    owners = np.repeat(order, [len(tasks[index][2]) for index in order])[rows]
    is_whole, weights = len(rows) == len(weights), weights[rows]
    numbers, half_lives = np.array([task[:2] for task in tasks])[owners].T
    levels: dict[int, slice] = {}
    stop = 0
    for number, members in groupby(numbers.tolist()):
        level = levels[int(number)] = slice(stop, stop := stop + len(list(members)))
        weights[level] /= weights[level].max()
    is_start = np.diff(owners, prepend=-1) != 0
    return Layout(
        tuple(order),
        None if is_whole else rows,
        weights,
        half_lives if half_lives.any() else None,
        tuple(levels.values()),
        tuple(levels),
        np.flatnonzero(is_start),
        np.cumsum(is_start) - 1,
        np.array([level.start for level in levels.values()]),
    )
