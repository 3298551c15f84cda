"""How fast a command moves the hands in the room."""

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array
from ik_node.model.hands import hand_sites
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.model.tree import BASE_BODY

_MARGIN = 0.99  # of the top speed; the rest is for the curve of a hand's path within a tick


class HandRates:
    """Called with the commanded joints' positions, it gives each hand's Jacobian over its top speed."""

    def __init__(self, model: Model, joints: list[int], speed: float) -> None:
        self._model, self._joints, self._speed = model, joints, speed * _MARGIN
        self._sites, self._kinematics = hand_sites(model), model.kinematics(model.neutral())
        self._bodies = np.repeat([site.body for site in self._sites], 3)
        self._axes = np.tile(np.eye(3), (len(self._sites), 1))
        self.others = model.neutral().positions  # where the joints that are not commanded are
        self.fixed_body = BASE_BODY  # the one that stands still in the room: the base, or a foot

    def __call__(self, commanded: Array) -> Array:
        positions = self.others.copy()
        positions[self._joints] = commanded
        self._kinematics.update(Configuration.of(Pose(), self._model.limits.coupled(positions)))
        points = np.repeat([self._kinematics.pose(site).position for site in self._sites], 3, axis=0)
        rates = self._kinematics.rates_along(
            self._axes, points, self._bodies, np.full_like(self._bodies, self.fixed_body)
        )
        return np.asarray(rates[:, 6:][:, self._joints].reshape(len(self._sites), 3, -1) / self._speed)
