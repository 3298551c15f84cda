"""What every task has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, TypeAlias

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
    """What a task was left short of, on the axes that it gives any weight."""

    metres: float = 0.0
    radians: float = 0.0


@dataclass(slots=True, kw_only=True)
class Task(ABC):
    """Asks for `jacobian @ step = error`.

    Tasks of one level share a least-squares compromise, in which each row is multiplied by its
    weight. Weights count only against others of the same level.
    """

    name: str = ""  # the key of its residual
    level: int = Level.REACH
    half_life: float = 0.0  # seconds in which half of the error is removed; zero asks for all of it at once

    @abstractmethod
    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """The error (m,) and its Jacobian (m, 6 + joints)."""

    @abstractmethod
    def rows(self) -> tuple[Rows, ...]:
        """What kind of rows those are, group by group."""

    @abstractmethod
    def residual(self, kinematics: Kinematics) -> Residual: ...
