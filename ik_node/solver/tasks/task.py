"""What every task has in common."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum
from itertools import compress
from typing import NamedTuple, TypeAlias

from ik_node.errors import InputError
from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Kinematics

Weights: TypeAlias = float | tuple[float, ...]  # one for all rows, or one for each
Rows: TypeAlias = tuple[int, int, float, Weights]  # how many, their level, their half-life, and their weights


class Level(IntEnum):
    """The levels that ik_node itself uses. Any whole number is a level, and the smaller one wins."""

    CONTACT = 1
    REACH = 2
    SHAPE = 3
    POSTURE = 4


class Residual(NamedTuple):
    """The error that a task was left with, on the axes that it gives any weight. None for what it does not ask."""

    metres: float | None = None
    radians: float | None = None

    def exceeds(self, tolerance: "Residual") -> bool:
        """Whether a part is above its tolerance. A part that either lacks is not judged."""
        return any(most is not None and (own or 0.0) > most for own, most in zip(self, tolerance, strict=True))

    def texts(self) -> tuple[str, str]:
        """In millimetres and in degrees, each empty if it is not asked."""
        return (
            "" if self.metres is None else f"{1000 * self.metres:.1f}",
            "" if self.radians is None else f"{math.degrees(self.radians):.1f}",
        )


# Tolerances, within which a task counts as reached.
EXACT, HINT = Residual(0.005, 0.05), Residual()


@dataclass(slots=True, kw_only=True)
class Task(ABC):
    """Asks for `jacobian @ step = error`.

    Tasks of one level share a least-squares compromise, in which each row is multiplied by its
    weight. Weights count only against others of the same level.
    """

    name: str = ""  # the key of its residual
    level: int = Level.REACH
    half_life: float = 0.0  # seconds in which half of the error is removed; zero asks for all of it at once
    tolerance: Residual = EXACT  # only the status reads it

    @abstractmethod
    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """The error (m,) and its Jacobian (m, 6 + joints)."""

    @abstractmethod
    def rows(self) -> tuple[Rows, ...]:
        """The count, level, half-life and weights of each group of rows, in the order of the error."""

    @abstractmethod
    def residual(self, kinematics: Kinematics) -> Residual:
        """The size of the error at this configuration."""


class VectorTask(Task):
    """A task whose error is one vector of three rows, with `weights` for its axes."""

    __slots__ = ()
    weights: Weights

    def rows(self) -> tuple[Rows, ...]:
        """One group of three."""
        return ((3, self.level, self.half_life, self.weights),)

    def residual(self, kinematics: Kinematics) -> Residual:
        """The error's length in metres."""
        return Residual(metres=weighted_length(self.linearise(kinematics)[0], self.weights))


def row_weights(count: int, weights: Weights) -> tuple[float, ...]:
    """One for each of `count` rows."""
    if not isinstance(weights, tuple):
        return (weights,) * count
    if len(weights) not in (1, count):
        raise InputError(f"a task with {count} rows was given {len(weights)} weights")
    return weights * (count // len(weights))


def weighted_length(error: Array, weights: Weights) -> float | None:
    """The norm of `error` over the axes that have any weight, or None if none has."""
    asked = list(compress(error.tolist(), row_weights(len(error), weights)))
    return math.hypot(*asked) if asked else None
