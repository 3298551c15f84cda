"""Keeps a site inside a box."""

from dataclasses import dataclass

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, Vector
from ik_node.model.kinematics import Kinematics
from ik_node.model.tree import Site


@dataclass(frozen=True)
class Box:
    """Keeps a site inside an oriented box."""

    site: Site
    pose: Pose  # of its centre, in the world
    half_sides: Vector

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """clearance = half_sides -+ the site's position in the box's frame, in metres, for the six faces."""
        centre, axes = self.pose
        offset = (kinematics.placement(self.site).translation - centre).dot(axes)
        jacobian = axes.T.dot(kinematics.jacobian(self.site)[:3])
        clearances = np.concatenate((self.half_sides - offset, self.half_sides + offset))
        return clearances, np.concatenate((-jacobian, jacobian))
