"""Two sites held together, which closes a loop."""

from dataclasses import dataclass

import numpy as np

from ik_node.geometry.rotations import Array, length, to_rotation_vector
from ik_node.model.kinematics import Kinematics
from ik_node.model.tree import Site
from ik_node.solver.tasks.task import Residual, Rows, Task


@dataclass(slots=True)
class TieTask(Task):
    """Holds two sites together, which closes a kinematic loop. Either may move to serve it."""

    site: Site
    other: Site

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """error = (p_other - p, log(R_other R')), in metres and radians, in the world's axes."""
        here, there = kinematics.pose(self.site), kinematics.pose(self.other)
        turn = to_rotation_vector(there.rotation.dot(here.rotation.T))
        error = np.concatenate((there.position - here.position, turn))
        return error, kinematics.jacobian(self.site) - kinematics.jacobian(self.other)

    def rows(self) -> tuple[Rows, ...]:
        """The position's three, and then the orientation's, weighted as a PoseTask's are."""
        return (3, self.level, self.half_life, 1.0), (3, self.level, self.half_life, 0.3)

    def residual(self, kinematics: Kinematics) -> Residual:
        """The distance and the angle between the sites."""
        return Residual(*map(length, self.linearise(kinematics)[0].reshape(2, 3)))
