"""Measures of one pose after another. Lengths are metres."""

import math

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model
from ik_node.model.proportions import TYPICAL
from ik_node.motion.clearance import capsules_of

TOUCHING = 0.015  # metres above the floor, for a body of human size


class FootSlipMeter:
    """How fast a humanoid's soles slide on the floor, and how far they go into it. Give it frames in order."""

    def __init__(self, model: Model) -> None:
        anatomy = model.anatomy if model.floating else None
        legs, soles = (anatomy.legs, anatomy.soles) if anatomy else ((), ())
        self._soles = [(leg.end, np.insert(sole.outline, 3, 1, axis=1)) for leg, sole in zip(legs, soles, strict=True)]
        self._touching = TOUCHING * min(1, legs[0].length / TYPICAL.leg if legs else 1)
        self.corners: list[list[list[float]]] = []  # of each sole

    def slips_and_penetration(self, kinematics: Kinematics, dt: float) -> tuple[list[float], float]:
        """For each foot that is down, its slowest touching corner's speed in m/s; and the metres below the floor."""
        before, slips, penetration = self.corners, [], 0.0
        self.corners = [outline.dot(kinematics.placement(site).homogeneous.T).tolist() for site, outline in self._soles]
        for side, corners in enumerate(self.corners):
            penetration = max(penetration, -min([corner[2] for corner in corners]))
            pairs = zip(corners, before[side], strict=True) if before and dt > 0 else ()
            if moves := [math.hypot(a[0] - b[0], a[1] - b[1]) for a, b in pairs if a[2] < self._touching > b[2]]:
                slips.append(min(moves) / dt)
        return slips, penetration


class PenetrationMeter:
    """How deep the model's capsules are in each other, beyond what they are at rest."""

    def __init__(self, model: Model) -> None:
        self.capsules = capsules_of(model)
        self._least = self.capsules.least_distances()

    def depths(self, kinematics: Kinematics) -> Array:
        """Metres of overlap for each pair of capsules, negative where they are apart."""
        return np.asarray(self._least - self.capsules.distances(kinematics.body_poses()))
