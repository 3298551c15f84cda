"""Keeps the shins of a body that has no collision shapes out of each other."""

from collections.abc import Sequence

import numpy as np

from ik_node.geometry.rotations import Array, length
from ik_node.geometry.segments import nearest_points
from ik_node.model.kinematics import Kinematics
from ik_node.model.limb import Limb
from ik_node.model.tree import body_moved_by

_THICKNESS = 0.1  # leg lengths


class ShinsApart:
    """Each shin is a capsule from the knee to the ankle."""

    def __init__(self, legs: Sequence[Limb]) -> None:
        self._sites = [site for leg in legs for site in (leg.middle, leg.end)]
        self._bodies = np.array([body_moved_by(leg.middle_joints[-1]) for leg in legs])[:, None]
        self._least = _THICKNESS * legs[0].length

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """clearance = the distance between the two bones - their thickness, in metres."""
        knee, ankle, other_knee, other_ankle = (kinematics.placement(site).translation[None] for site in self._sites)
        point, other = nearest_points(knee, ankle - knee, other_knee, other_ankle - other_knee)
        distance = length((point - other)[0]) + 1e-12
        return np.array([distance - self._least]), kinematics.rates_along(
            (point - other) / distance, point, *self._bodies
        )
