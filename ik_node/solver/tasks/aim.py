"""The aim task."""

from dataclasses import dataclass

from ik_node.geometry.rotations import Array, Vector, from_x_and_z, length, skew, swing, to_rotation_vector, unit
from ik_node.model.kinematics import Kinematics
from ik_node.model.tree import Site
from ik_node.solver.tasks.task import Residual, Rows, Task

_NEAREST = 0.02  # metres; the way to a nearer target swings too fast to follow


@dataclass(slots=True)
class AimTask(Task):
    """Points a site's `forward` axis at a point in the world, and leaves its roll free."""

    site: Site
    forward: Vector
    target: Vector
    weight: float = 0.3

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """error = the shortest-arc rotation from `forward` to the line of sight, in radians."""
        (eye, rotation), jacobian = kinematics.pose(self.site), kinematics.jacobian(self.site)
        look, way = unit(rotation.dot(self.forward)), self.target - eye
        rate = jacobian[3:] + skew(way).dot(jacobian[:3]) / max(length(way), _NEAREST) ** 2
        across = rotation.dot(from_x_and_z((1, 0, 0), self.forward.tolist())[:, :2])
        return to_rotation_vector(swing(look, way)).dot(across), across.T.dot(rate)

    def rows(self) -> tuple[Rows, ...]:
        """Two, for the axes across `forward`. A third would be almost zero, and still bind the levels below."""
        return ((2, self.level, self.half_life, self.weight),)

    def residual(self, kinematics: Kinematics) -> Residual:
        """The angle from the line of sight."""
        return Residual(radians=length(self.linearise(kinematics)[0]))
