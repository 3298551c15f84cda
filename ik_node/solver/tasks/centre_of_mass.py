"""The centre of mass task."""

from dataclasses import dataclass

from ik_node.geometry.rotations import Array, Vector
from ik_node.model.kinematics import Kinematics
from ik_node.solver.tasks.task import VectorTask, Weights


@dataclass(slots=True)
class CentreOfMassTask(VectorTask):
    """Moves the centre of mass to a point in the world. By default its height is left free."""

    target: Vector
    weights: Weights = (1.0, 1.0, 0.0)

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """error = target - centre of mass, in metres along the world's axes."""
        return self.target - kinematics.centre_of_mass(), kinematics.centre_of_mass_jacobian()
