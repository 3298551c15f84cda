"""Keeps a model's capsules out of each other."""

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.geometry.segments import nearest_points
from ik_node.model.capsules import Capsules
from ik_node.model.kinematics import Kinematics

NEAR = 0.1  # metres; about what a fast hand covers in a frame at 30 Hz, so a greater clearance needs no row


class SelfCollision:
    """Keeps each pair of a model's capsules `margin` metres apart."""

    def __init__(self, capsules: Capsules, margin: float, near: float = NEAR) -> None:
        self._capsules, self._near = capsules, near
        self._least, self._bodies = capsules.least_distances(margin), capsules.bodies[capsules.pairs]
        half_lengths = np.linalg.norm(capsules.ends[:, 1] - capsules.ends[:, 0], axis=1) / 2
        self._far_squared = (self._least + half_lengths[capsules.pairs].sum(0) + near) ** 2
        self._places = np.ravel_multi_index(tuple(capsules.pairs), (len(half_lengths),) * 2)

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """clearance = the distance between two capsules - margin, in metres, for every pair within `near`."""
        capsules = self._capsules
        ends = capsules.in_world(kinematics.body_poses())
        starts, spans = ends[:, 0], ends[:, 1] - ends[:, 0]
        middles = starts + 0.5 * spans
        products = middles.dot(middles.T)
        halves = products.diagonal() - products  # each squared distance is the sum of two of these
        close = ((halves + halves.T).take(self._places) < self._far_squared).nonzero()[0]
        first, second = capsules.pairs.take(close, 1)
        points, others = nearest_points(
            starts.take(first, 0), spans.take(first, 0), starts.take(second, 0), spans.take(second, 0)
        )
        gaps = points - others
        distances = np.sqrt(np.einsum("ij,ij->i", gaps, gaps)) + 1e-12
        clearances = distances - self._least[close]
        near = (clearances < self._near).nonzero()[0]
        normals, bodies = (gaps / distances[:, None]).take(near, 0), self._bodies.take(close[near], 1)
        return clearances[near], kinematics.rates_along(normals, points.take(near, 0), *bodies)
