"""One joint as a function of another."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Kinematics
from ik_node.solver.tasks.task import Residual, Rows, Task

_DELTA = 1e-4  # radians or metres, for a central difference


@dataclass(slots=True)
class DrivenTask(Task):
    """Couples one joint to another through a function. Joints are by their index."""

    joint: int
    driver: int
    function: Callable[[float], float]

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """error = function(driver's position) - joint's position, in radians or metres."""
        positions = kinematics.configuration.positions
        below, wanted, above = (self.function(positions[self.driver] + delta) for delta in (-_DELTA, 0, _DELTA))
        jacobian = np.zeros((1, 6 + len(positions)))
        jacobian[0, [6 + self.joint, 6 + self.driver]] = 1, (below - above) / (2 * _DELTA)
        return np.array([wanted - positions[self.joint]]), jacobian

    def rows(self) -> tuple[Rows, ...]:
        """One."""
        return ((1, self.level, self.half_life, 1.0),)

    def residual(self, kinematics: Kinematics) -> Residual:
        """The error's magnitude."""
        return Residual(radians=abs(float(self.linearise(kinematics)[0][0])))
