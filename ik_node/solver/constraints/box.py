"""Keeps a site inside a box."""

from dataclasses import dataclass

import numpy as np

from ik_node.geometry.rotations import Array, Vector
from ik_node.model.kinematics import Kinematics
from ik_node.model.tree import Site


@dataclass(frozen=True)
class Box:
    """clearance = the distance inside each face."""

    site: Site
    centre: Vector
    half_sides: Vector

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        offset, jacobian = kinematics.pose(self.site).position - self.centre, kinematics.jacobian(self.site)[:3]
        return np.concatenate((self.half_sides - offset, self.half_sides + offset)), np.concatenate(
            (-jacobian, jacobian)
        )
