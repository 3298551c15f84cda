"""Ground that has one height at each place."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.ndimage import map_coordinates

from ik_node.errors import InputError
from ik_node.geometry.rotations import LEVEL, ORIGIN, Array, Vector, unit

MOST_POINTS = 25_000_000
_NUDGES = 0.01 * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])  # metres


class Terrain:
    """A height field z = h(x, y) in the world, in metres."""

    def __init__(self, height: Callable[[Array, Array], Array], drawn: tuple[float, ...] = (-4, -4, 4, 4)) -> None:
        """From a function of x and y, which is given arrays. It is `drawn` from one x, y to another."""
        self._height, self._drawn = height, drawn

    def heights(self, points: Array) -> Array:
        """Under points of shape (n, 2 or 3)."""
        heights = np.broadcast_to(self._height(points[:, 0], points[:, 1]), len(points)).astype(float)
        if not np.isfinite(heights).all():
            raise InputError(f"the terrain has no finite height near x, y = {points[0, :2].round(2)}")
        return heights

    def normal(self, point: Vector) -> Vector:
        """The unit normal of the ground under or over a point."""
        east, west, north, south = self.heights(point[:2] + _NUDGES)
        return unit(np.array([west - east, south - north, 2 * _NUDGES[0, 0]]))

    def mesh(self, count: int = 300) -> tuple[Array, Array]:
        """Vertices and faces, for drawing."""
        x, y = np.linspace(self._drawn[:2], self._drawn[2:], count).T
        places = np.stack(np.meshgrid(x, y, indexing="ij"), -1).reshape(-1, 2)
        corners = np.arange(count * count).reshape(count, count)[:-1, :-1].reshape(-1, 1)
        return np.column_stack((places, self.heights(places))), (
            corners + np.array([0, count, 1, 1, count, count + 1])
        ).reshape(-1, 3)

    @staticmethod
    def from_height_map(heights: Array, cell: float, origin: Vector = ORIGIN) -> "Terrain":
        """`heights[i, j]` is at x = i * cell and y = j * cell from `origin`. Beyond it, its edge goes on."""
        if (
            heights.ndim != 2
            or not 0 < heights.size <= MOST_POINTS
            or heights.dtype.kind not in "fiu"
            or not np.isfinite(heights).all()
        ):
            raise InputError(f"a height map needs rows and columns of finite numbers, {MOST_POINTS:,} at most")
        sample = partial(map_coordinates, heights.astype(float), order=1, mode="nearest")
        drawn = (*origin[:2], *(origin[:2] + np.multiply(heights.shape, cell)))
        return Terrain(lambda x, y: origin[2] + sample([(x - origin[0]) / cell, (y - origin[1]) / cell]), drawn)

    @staticmethod
    def from_mesh(vertices: Array, faces: Array, cell: float = 0.02) -> "Terrain":
        """Its top, as seen from above. Where it has none, the ground is as low as its lowest point."""
        corner = vertices.min(0)
        grid = (vertices[:, :2] - corner[:2]) / cell
        if not np.prod(grid.max(0) + 3) <= MOST_POINTS:
            raise InputError(
                f"a mesh of {np.ptp(vertices, axis=0).round(1)} m needs cells larger than {cell} m. "
                "If it is not in metres, set rig.terrain.length"
            )
        heights = np.full(grid.max(0).astype(int) + 3, corner[2])
        for corners, tops in zip(grid[faces] + 1, vertices[faces, 2], strict=True):
            sides = corners[1:] - corners[0]
            low, high = np.ceil(corners.min(0) - 1e-6).astype(int), (corners.max(0) + 1e-6).astype(int) + 1
            if abs(np.linalg.det(sides)) > 1e-9 and (high > low).all():
                shares = (
                    np.moveaxis(np.mgrid[low[0] : high[0], low[1] : high[1]], 0, -1) - corners[0]
                ) @ np.linalg.inv(sides)
                patch = heights[low[0] : high[0], low[1] : high[1]]
                is_inside = (shares.min(-1) > -1e-6) & (shares.sum(-1) < 1 + 1e-6)
                np.maximum(patch, tops[0] + shares @ (tops[1:] - tops[0]), out=patch, where=is_inside)
        return Terrain.from_height_map(heights, cell, (corner - cell) * LEVEL)
