"""Convex polygons on the floor."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull

from ik_node.geometry.rotations import Array


@dataclass(frozen=True)
class Polygon:
    """A convex polygon in the world's x and y, in metres: the points p with normals @ p + offsets >= 0."""

    corners: Array  # (n, 2), anticlockwise
    normals: Array  # (n, 2), of each edge, pointing inward
    offsets: Array  # (n,)

    @staticmethod
    def around(points: Array) -> "Polygon":
        """The convex hull of the points' x and y, which must not all lie on a line."""
        hull = ConvexHull(points[:, :2])
        return Polygon(hull.points[hull.vertices], -hull.equations[:, :2], -hull.equations[:, 2])

    @property
    def centre(self) -> Array:
        """The mean of the corners."""
        return np.asarray(self.corners.mean(0))

    def depths(self, point: Array) -> Array:
        """How far inside each edge the point is; negative outside."""
        return np.asarray(self.normals.dot(point[:2]) + self.offsets)

    def depth(self, point: Array) -> float:
        """The distance in metres from the point to the nearest edge's line; negative outside."""
        return float(self.depths(point).min())


def simplified(corners: Array, most: int) -> Array:
    """A convex outline cut down to `most` corners, losing as little area as it can. It only shrinks."""
    while len(corners) > most:
        before, after = np.roll(corners, 1, 0) - corners, np.roll(corners, -1, 0) - corners
        corners = np.delete(corners, np.abs(before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0]).argmin(), 0)
    return corners


def edges_of(corners: Array) -> list[tuple[Array, Array]]:
    """The two ends of each edge of a closed outline."""
    return list(zip(corners, np.roll(corners, 1, 0), strict=True))
