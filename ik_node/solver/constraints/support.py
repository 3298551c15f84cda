"""Keeps the centre of mass over the feet."""

from dataclasses import dataclass

from ik_node.geometry.polygon import Polygon
from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Kinematics


@dataclass(frozen=True)
class Support:
    """Static balance: keeps the centre of mass `margin` metres inside the support polygon."""

    polygon: Polygon
    margin: float  # metres

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """clearance = normal . centre of mass + offset - margin, in metres, for every edge."""
        depths = self.polygon.depths(kinematics.centre_of_mass())
        return depths - self.margin, self.polygon.normals.dot(kinematics.centre_of_mass_jacobian()[:2])
