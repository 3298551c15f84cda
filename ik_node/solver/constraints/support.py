"""Keeps the centre of mass over the feet."""

import math
from dataclasses import dataclass

import numpy as np

from ik_node.geometry.polygon import Polygon
from ik_node.geometry.rotations import Array
from ik_node.geometry.units import GRAVITY
from ik_node.model.kinematics import Kinematics
from ik_node.solver.bounds import APPROACH


@dataclass(frozen=True)
class Support:
    """Static balance: keeps the centre of mass `margin` metres inside the support polygon."""

    polygon: Polygon
    margin: float | Array  # metres, from all edges or from each

    def capturable(self, kinematics: Kinematics, dt: float) -> "Support":
        """For the next `dt` seconds, so that the capture point c + c' sqrt(height / g) keeps the margin too.

        A centre of mass that nears an edge any faster cannot be stopped by the feet.
        """
        centre = kinematics.centre_of_mass()
        share = min(-math.expm1(-dt * math.sqrt(GRAVITY / max(centre[2], 0.01))) / APPROACH, 1)
        room = np.maximum(self.polygon.depths(centre) - self.margin, 0)
        return Support(self.polygon, self.margin + room * (1 - share))

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """clearance = normal . centre of mass + offset - margin, in metres, for every edge."""
        depths = self.polygon.depths(kinematics.centre_of_mass())
        return depths - self.margin, self.polygon.normals.dot(kinematics.centre_of_mass_jacobian()[:2])
