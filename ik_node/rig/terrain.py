"""Ground that has one height at each place."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import coal
import numpy as np
from scipy.ndimage import map_coordinates

from ik_node.errors import InputError
from ik_node.geometry.rotations import LEVEL, ORIGIN, Array, Vector, unit
from ik_node.rig.settings import TerrainSettings
from ik_node.tabular.grid import read_grid
from ik_node.tabular.text import refuse_pipe
from ik_node.tabular.units import METRES

MOST_POINTS, LARGEST_FILE = 25_000_000, 200_000_000
_NUDGES = 0.01 * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])  # metres
_TABLES = (".csv", ".tsv", ".txt")
_STEEPEST = 1.3  # rise over run of a whole mesh; stairs have 0.7
_HIGHEST_STEP, _HIGHEST_RELIEF = 1.0, 3.0  # metres up to which a mesh, or a height map, may be of any shape


class Terrain:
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

    @staticmethod
    def load(settings: TerrainSettings) -> "Terrain":
        """From a mesh, or a height map as `.npy` or a table. One in other units or axes is refused."""
        path, origin = Path(settings.file), np.array(settings.origin, float)
        refuse_pipe(path)
        try:
            if path.stat().st_size > LARGEST_FILE:
                raise ValueError(f"it is larger than the limit of {LARGEST_FILE // 10**6} MB")
            if path.suffix.lower() in (".npy", *_TABLES):
                return Terrain.from_height_map(_heights_in(path, settings), settings.cell, origin)
            vertices, faces = _mesh_in(path, settings)
            return Terrain.from_mesh(vertices + origin, faces, settings.cell)
        except (OSError, ValueError, TypeError, RuntimeError, EOFError) as error:
            raise InputError(f"cannot read the terrain {path}: {' '.join(str(error).split())[:200]}") from None


def _heights_in(path: Path, settings: TerrainSettings) -> Array:
    is_table = path.suffix.lower() in _TABLES
    numbers, stated = read_grid(path, MOST_POINTS) if is_table else (np.load(path, mmap_mode="r"), "")
    heights: Array = METRES[stated or settings.length] * numbers
    side = settings.cell * max(heights.shape, default=0)
    if (relief := np.ptp(heights)) > max(side, _HIGHEST_RELIEF):
        raise InputError(
            f"{path}: its heights differ by {relief:g} m across {side:g} m of ground. Set rig.terrain.length if they "
            "are in cm or mm, and rig.terrain.cell to their spacing. Every cell must be a height, and not a label"
        )
    return heights


def _mesh_in(path: Path, settings: TerrainSettings) -> tuple[Array, Array]:
    """Its vertices in metres with z up, and its faces."""
    mesh = coal.MeshLoader().load(str(path))
    faces = np.array([[mesh.tri_indices(index)[corner] for corner in range(3)] for index in range(mesh.num_tris)])
    vertices = METRES[settings.length] * np.array(mesh.vertices())
    if settings.up == "y":
        return vertices[:, [0, 2, 1]] * [1, -1, 1], faces
    first, second, third = vertices[faces.T]
    _, facing_y, facing_z = np.abs(np.cross(second - first, third - first)).sum(0)
    _, along_y, along_z = np.ptp(vertices, axis=0)
    if settings.up == "auto" and facing_y > _STEEPEST * facing_z and along_z > max(along_y, _HIGHEST_STEP):
        raise InputError(f"{path} looks as if y were up in it. Set rig.terrain.up to y, or to z if it is a wall")
    return vertices, faces
