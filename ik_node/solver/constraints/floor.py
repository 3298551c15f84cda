"""Keeps parts of the body above the floor, z = 0."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ik_node.geometry.rotations import UP, Array, skew
from ik_node.model.kinematics import Kinematics
from ik_node.model.tree import Site

_RISE = skew(UP)  # a lever arm times this is how far its end rises for each radian about each axis


@dataclass(frozen=True)
class FloorPoints:
    """Spheres of `radius` metres that are fixed to a site."""

    site: Site
    points: Array  # (n, 3), in the site's frame
    radius: float = 0.0


@dataclass(frozen=True)
class Floor:
    """Keeps spheres above the world's plane z = 0."""

    parts: Sequence[FloorPoints]

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """clearance = height - radius, in metres, for every sphere."""
        clearances, jacobians = [], []
        for part in self.parts:
            matrix, jacobian = kinematics.placement(part.site).homogeneous, kinematics.jacobian(part.site)
            lever_arms = part.points.dot(matrix[:3, :3].T)
            clearances.append(lever_arms[:, 2] + (matrix[2, 3] - part.radius))
            jacobians.append(lever_arms.dot(_RISE).dot(jacobian[3:]) + jacobian[2])
        return np.concatenate(clearances), np.concatenate(jacobians)
