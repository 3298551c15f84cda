"""Reads terrain from a mesh or a height map."""

from pathlib import Path

import coal
import numpy as np

from ik_node.errors import InputError
from ik_node.formats.tabular.grid import read_grid
from ik_node.formats.tabular.text import refuse_pipe
from ik_node.geometry.rotations import Array
from ik_node.geometry.units import METRES
from ik_node.rig.settings import TerrainSettings
from ik_node.rig.terrain import MOST_POINTS, Terrain

LARGEST_FILE = 200_000_000  # bytes
_TABLES = (".csv", ".tsv", ".txt")
_STEEPEST = 1.3  # rise over run of a whole mesh; stairs have 0.7
_HIGHEST_STEP, _HIGHEST_RELIEF = 1.0, 3.0  # metres up to which a mesh, or a height map, may be of any shape


def load_terrain(settings: TerrainSettings) -> Terrain:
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


def read_mesh(path: Path) -> tuple[Array, Array]:
    """Its vertices and its triangles, as the file has them."""
    try:
        mesh = coal.MeshLoader(coal.NODE_TYPE.BV_AABB).load(str(path))
    except (ValueError, RuntimeError):  # whose text is of the library's own source
        raise ValueError("it is no mesh of triangles, such as an OBJ, STL or PLY file") from None
    faces = np.array([[mesh.tri_indices(index)[corner] for corner in range(3)] for index in range(mesh.num_tris)])
    return np.array(mesh.vertices()), faces


def _mesh_in(path: Path, settings: TerrainSettings) -> tuple[Array, Array]:
    """Its vertices in metres with z up, and its faces."""
    vertices, faces = read_mesh(path)
    vertices = METRES[settings.length] * vertices
    if settings.up == "y":
        return vertices[:, [0, 2, 1]] * [1, -1, 1], faces
    first, second, third = vertices[faces.T]
    _, facing_y, facing_z = np.abs(np.cross(second - first, third - first)).sum(0)
    _, along_y, along_z = np.ptp(vertices, axis=0)
    if settings.up == "auto" and facing_y > _STEEPEST * facing_z and along_z > max(along_y, _HIGHEST_STEP):
        raise InputError(f"{path} looks as if y were up in it. Set rig.terrain.up to y, or to z if it is a wall")
    return vertices, faces
