"""What one solver step gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.model import Model
from ik_node.solver.tasks.task import Residual, Task


class Status(Enum):
    """How well a step met its tasks."""

    WAITING = "waiting"  # there is nothing to follow yet
    REACHED = "reached"  # every task is within its tolerance; a hint has none
    COMPROMISE = "compromise"  # one is not: out of reach, contradictory, or still on its way
    FAILED = "failed"  # no step could be found, so the pose was kept


@dataclass
class Solution:
    """A step's result. Residuals cost a pass of their own over the tasks, so they are worked out when first read."""

    model: Model
    configuration: Configuration
    velocity: Array  # the base's twist in its own frame, then every joint's speed
    tasks: Sequence[Task]
    _shared: Kinematics
    failed: bool = False

    @property
    def kinematics(self) -> Kinematics:
        """At this configuration, until another solution of the same solver is read."""
        return self._shared.at(self.configuration)

    @cached_property
    def residuals(self) -> dict[str, Residual]:
        """By task name. Tasks that share a name, such as a hand's position and orientation, share an entry."""
        residuals: dict[str, Residual] = {}
        for task, residual in zip(self.tasks, self._each_residual, strict=True):
            if task.name:
                residuals[task.name] = Residual(*map(_worse, residual, residuals.get(task.name, residual)))
        return residuals

    @cached_property
    def status(self) -> Status:
        """REACHED when every task is within its tolerance, whatever its level."""
        if self.failed or not self.tasks:
            return Status.FAILED if self.failed else Status.WAITING
        is_unmet = any(map(Residual.exceeds, self._each_residual, [task.tolerance for task in self.tasks]))
        return Status.COMPROMISE if is_unmet else Status.REACHED

    @cached_property
    def _each_residual(self) -> list[Residual]:
        return [task.residual(self.kinematics) for task in self.tasks]


def _worse(one: float | None, other: float | None) -> float | None:
    return other if one is None else max(one, other or 0.0)
