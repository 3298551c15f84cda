"""Measures of one pose after another. Lengths are metres."""

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model
from ik_node.motion.clearance import capsules_of


class PenetrationMeter:
    """How deep the model's capsules are in each other, beyond what they are at rest."""

    def __init__(self, model: Model) -> None:
        self.capsules = capsules_of(model)
        self._least = self.capsules.least_distances()

    def depths(self, kinematics: Kinematics) -> Array:
        """Metres of overlap for each pair of capsules, negative where they are apart."""
        return np.asarray(self._least - self.capsules.distances(kinematics.body_poses()))
