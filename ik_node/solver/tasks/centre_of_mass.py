"""The centre of mass task."""

from dataclasses import dataclass

from ik_node.geometry.rotations import Array, Vector
from ik_node.model.kinematics import Kinematics
from ik_node.solver.tasks.frame import weighted_length
from ik_node.solver.tasks.task import Residual, Rows, Task, Weights


@dataclass(slots=True)
class CentreOfMassTask(Task):
    """error = target - centre of mass, in metres. By default its height is left free."""

    target: Vector
    weights: Weights = (1.0, 1.0, 0.0)

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        return self.target - kinematics.centre_of_mass(), kinematics.centre_of_mass_jacobian()

    def rows(self) -> tuple[Rows, ...]:
        return ((3, self.level, self.half_life, self.weights),)

    def residual(self, kinematics: Kinematics) -> Residual:
        return Residual(metres=weighted_length(self.target - kinematics.centre_of_mass(), self.weights))
