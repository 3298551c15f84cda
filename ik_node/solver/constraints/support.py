"""Keeps the centre of mass over the feet."""

from dataclasses import dataclass

from ik_node.geometry.polygon import Polygon
from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Kinematics


@dataclass(frozen=True)
class Support:
    """clearance = the centre of mass's depth inside an edge - margin, for every edge."""

    polygon: Polygon
    margin: float  # metres

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        depths = self.polygon.depths(kinematics.centre_of_mass())
        return depths - self.margin, self.polygon.normals.dot(kinematics.centre_of_mass_jacobian()[:2])
