"""Helpers for viser's nodes, which are named by number and never by a user's text."""

import logging
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import trimesh
import viser

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, to_quaternion
from ik_node.model.shapes import Shape

Colour: TypeAlias = tuple[int, int, int]
WORLD, MARKS = "/world", "/world/marks"  # page.js draws whatever is under a `marks` node through all else
_GREY = (0.7, 0.7, 0.72)
_log = logging.getLogger(__name__)


def place(handle: viser.SceneNodeHandle, pose: Pose) -> None:
    """Sets a node's pose in its parent's frame. viser's quaternions have w first."""
    handle.position, handle.wxyz = pose.position, np.roll(to_quaternion(pose.rotation), 1)


def add_lines(scene: viser.SceneApi, name: str, colour: Colour, pixels: float = 3) -> viser.LineSegmentsHandle:
    """With no segments yet."""
    return scene.add_line_segments(name, np.zeros((0, 2, 3)), colour, thickness=pixels, thickness_units="screen")


def draw_lines(handle: viser.LineSegmentsHandle, lines: Iterable[tuple[Array, Array]] | Array) -> None:
    """Replaces a node's segments with these (start, end) pairs, in metres. There may be none."""
    handle.points = np.array(list(lines), np.float32).reshape(-1, 2, 3)


def add_shapes(scene: viser.SceneApi, name: str, shapes: Iterable[Shape]) -> None:
    """Under that node, with one mesh for each colour. As in RViz, a mesh's own materials come before the URDF's."""
    groups = dict[tuple[float, ...], list[trimesh.Trimesh]]()
    parts = [(shape, mesh) for shape in shapes for mesh in _meshes(shape)]
    for number, (shape, mesh) in enumerate(parts):
        mesh.vertices = shape.origin.apply(mesh.vertices * shape.size)
        material: Any = getattr(mesh.visual, "material", None) if shape.file and _has_materials(shape) else None
        material = material.to_pbr() if hasattr(material, "to_pbr") else material
        if material and material.baseColorTexture and getattr(mesh.visual, "uv", None) is not None:
            material.metallicFactor, mesh.visual.material = 0.0, material
            scene.add_mesh_trimesh(f"{name}/textured{number}", mesh)
        else:
            own = material and material.baseColorFactor is not None and tuple(material.baseColorFactor / 255)
            groups.setdefault((own or shape.colour or _GREY)[:3], []).append(mesh)
    for number, (colour, meshes) in enumerate(groups.items()):
        vertices, faces = trimesh.util.append_faces([mesh.vertices for mesh in meshes], [mesh.faces for mesh in meshes])
        red, green, blue = (round(255 * min(max(share, 0), 1)) for share in colour)
        scene.add_mesh_simple(
            f"{name}/{number}", vertices, faces, color=(red, green, blue), side="double", receive_shadow=False
        )


def _has_materials(shape: Shape) -> bool:
    """trimesh makes up a grey one for an OBJ file that has none."""
    return bool(shape.file and (shape.file.suffix.lower() != ".obj" or any(shape.file.parent.glob("*.mtl"))))


def _meshes(shape: Shape) -> list[trimesh.Trimesh]:
    """At unit size. Sharp edges get vertices of their own, so that shading does not round them."""
    if shape.kind == "sphere":
        return [trimesh.creation.icosphere(subdivisions=3)]
    if shape.kind == "cylinder":
        rod = trimesh.creation.cylinder(1, 1)
        faces = rod.faces + len(rod.vertices) * (np.abs(rod.face_normals[:, 2:]) > 0.5)
        return [trimesh.Trimesh(np.tile(rod.vertices, (2, 1)), faces, process=False)]
    try:
        parts = [trimesh.creation.box()] if shape.kind == "box" else _parts(str(shape.file))
    except Exception as error:  # each mesh format's reader has errors of its own
        _log.warning("cannot show %s: %s", shape.file, error)
        return []
    for mesh in parts:
        mesh.unmerge_vertices()
    return parts


def _parts(file: str) -> list[trimesh.Trimesh]:
    scene = trimesh.load_scene(file)
    parts = [part for part in scene.dump() if isinstance(part, trimesh.Trimesh)]
    for part in parts if file.lower().endswith(".dae") else ():  # COLLADA states its unit
        part.apply_scale(trimesh.units.unit_conversion(part.units or "m", "m"))
    return parts
