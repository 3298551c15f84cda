"""Keeps links that sit close together out of each other, by their true shapes."""

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.model.hulls import DistanceQuery, HullPair
from ik_node.model.kinematics import Kinematics

_MARGIN = 0.004  # metres, for a step that strays from where it was linearised


class CloseLinks:
    """Keeps pairs of convex hulls from overlapping."""

    def __init__(self, pairs: list[HullPair], radii: Array) -> None:
        """`radii` has how far each joint may move, if it alone does, before this is asked again."""
        self._queries = [DistanceQuery(pair) for pair in pairs]
        self._lever_arms = np.zeros((len(pairs), len(radii)))
        for row, pair in zip(self._lever_arms, pairs, strict=True):
            row[list(pair.lever_arms)] = list(pair.lever_arms.values())
        self._near = np.linalg.norm(self._lever_arms * radii, axis=1) + _MARGIN  # metres that a pair can close by
        self._measured_at, self._distances = np.zeros_like(self._lever_arms), np.zeros(len(pairs))

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """clearance = the distance between two hulls - margin, in metres, for every pair that is near."""
        # A pair is measured again only when its joints have moved enough to have brought it near.
        positions = kinematics.configuration.positions
        travel = np.einsum("ij,ij->i", np.abs(positions - self._measured_at), self._lever_arms)
        rows = []
        for index in (self._distances - travel < self._near).nonzero()[0].tolist():
            query = self._queries[index]
            distance = query.distance(kinematics) - query.pair.margin
            self._distances[index], self._measured_at[index] = distance, positions
            if distance < self._near[index]:
                rows.append((distance, *query.witness(), query.pair.first.site.body, query.pair.second.site.body))
        if not rows:
            return np.empty(0), np.empty((0, len(positions) + 6))
        distances, *witnesses = map(np.array, zip(*rows, strict=True))
        return distances, kinematics.rates_along(*witnesses)
