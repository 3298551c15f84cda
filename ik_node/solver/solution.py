"""What one solver step gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.model import Model
from ik_node.solver.tasks.frame import RelativePositionTask
from ik_node.solver.tasks.task import Level, Residual, Task

REACHED_METRES, REACHED_RADIANS = 0.005, 0.05


class Status(Enum):
    """How well a step met its tasks."""

    WAITING = "waiting"  # there is nothing to follow yet
    REACHED = "reached"  # every contact and reach is met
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
                residuals[task.name] = Residual(*map(max, residual, residuals.get(task.name, residual)))
        return residuals

    @cached_property
    def status(self) -> Status:
        """REACHED when every contact and reach is within `REACHED_METRES` and `REACHED_RADIANS`."""
        if self.failed or not self.tasks:
            return Status.FAILED if self.failed else Status.WAITING
        lowest = max(Level.REACH, min(task.level for task in self.tasks))
        is_unmet = any(
            ((task.level <= lowest or isinstance(task, RelativePositionTask)) and metres > REACHED_METRES)
            or (task.rows()[-1][1] <= lowest and radians > REACHED_RADIANS)
            for task, (metres, radians) in zip(self.tasks, self._each_residual, strict=True)
        )
        return Status.COMPROMISE if is_unmet else Status.REACHED

    @cached_property
    def _each_residual(self) -> list[Residual]:
        return [task.residual(self.kinematics) for task in self.tasks]
