"""Keeps links that sit close together out of each other, by their true shapes."""

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.model.hulls import Gauge, HullPair
from ik_node.model.kinematics import Kinematics

_NEAR = 0.008  # metres; such links close slowly, as their levers are short
_LEVER = 0.25  # metres; no point where they can meet is further from the joints between them


class CloseLinks:
    """clearance = the distance between two hulls, for every pair that is near."""

    def __init__(self, pairs: list[HullPair], joints: int) -> None:
        self._pairs, self._gauges = pairs, [Gauge() for _ in pairs]
        self._levers = np.zeros((len(pairs), joints))
        for row, pair in zip(self._levers, pairs, strict=True):
            row[pair.joints] = _LEVER
        self._measured_at, self._distances = np.zeros_like(self._levers), np.zeros(len(pairs))

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        # A pair is measured again only when its joints have moved enough to have brought it near.
        positions = kinematics.configuration.positions
        travel = np.einsum("ij,ij->i", np.abs(positions - self._measured_at), self._levers)
        rows = []
        for index in (self._distances - travel < _NEAR).nonzero()[0].tolist():
            pair, gauge = self._pairs[index], self._gauges[index]
            distance = gauge.distance(pair, kinematics)
            self._distances[index], self._measured_at[index] = distance, positions
            if distance < _NEAR:
                rows.append((distance, *gauge.witness(), pair.first.site.body, pair.second.site.body))
        if not rows:
            return np.empty(0), np.empty((0, len(positions) + 6))
        distances, *witnesses = map(np.array, zip(*rows, strict=True))
        return distances, kinematics.rates_along(*witnesses)
