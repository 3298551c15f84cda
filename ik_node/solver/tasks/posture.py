"""The posture task."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Kinematics
from ik_node.solver.tasks.task import HINT, Level, Residual, Rows, Task, Weights


@dataclass(slots=True)
class PostureTask(Task):
    """Draws the joints toward preferred positions, which resolves redundancy."""

    preferred: Array
    stiffness: Weights = 1.0  # each joint's weight
    level: int = field(default=Level.POSTURE, kw_only=True)
    half_life: float = field(default=0.3, kw_only=True)
    tolerance: Residual = field(default=HINT, kw_only=True)

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """error = preferred - positions, in radians or metres."""
        return self.preferred - kinematics.configuration.positions, _joint_rows(len(self.preferred))

    def rows(self) -> tuple[Rows, ...]:
        """One for each joint."""
        return ((len(self.preferred), self.level, self.half_life, self.stiffness),)

    def residual(self, kinematics: Kinematics) -> Residual:
        """Of the joint that is furthest from its preferred position."""
        return Residual(radians=float(np.abs(self.linearise(kinematics)[0] * np.sign(self.stiffness)).max()))


@cache
def _joint_rows(joints: int) -> Array:
    return np.eye(joints, joints + 6, 6)
