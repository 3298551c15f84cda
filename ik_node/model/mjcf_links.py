"""A compiled MuJoCo body as a URDF link: its mass and its shapes."""

import hashlib
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from scipy.spatial import ConvexHull

from ik_node.errors import ModelError, os_errors_as
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import UP, W_LAST, Array, directions, from_quaternion
from ik_node.model.source import cache_folder
from ik_node.model.urdf_elements import add_inertial, add_placed, as_text

_SPHERE, _CAPSULE, _ELLIPSOID, _CYLINDER, _BOX, _MESH = range(2, 8)  # MuJoCo's numbers
_DRAWN_GROUPS = 3  # of geoms, which MuJoCo's viewer shows at first
_STL = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def add_link(robot: Element, physics: Any, body: int, name: str) -> None:
    """Adds the body of this number in the `mujoco.MjModel` to the URDF."""
    link = SubElement(robot, "link", name=name)
    frame = pose_of(physics.body_ipos[body], physics.body_iquat[body])
    add_inertial(link, physics.body_mass[body], frame, physics.body_inertia[body])
    for geom in map(physics.geom, np.flatnonzero(physics.geom_bodyid == body)):
        colour = physics.mat_rgba[geom.matid[0]] if geom.matid[0] >= 0 else geom.rgba
        collides = geom.contype[0] or geom.conaffinity[0] or geom.id in (*physics.pair_geom1, *physics.pair_geom2)
        tags = ["visual"] * bool(geom.group[0] < _DRAWN_GROUPS and colour[3]) + ["collision"] * bool(collides)
        for offset, kind, attributes in _shapes(physics, geom) if tags else ():
            for tag in tags:
                shape = add_placed(link, tag, pose_of(geom.pos, geom.quat) @ Pose(offset * UP))
                SubElement(SubElement(shape, "geometry"), kind, attributes)
                if tag == "visual":
                    SubElement(SubElement(shape, "material", name=f"colour_{geom.id}"), "color", rgba=as_text(colour))


def _shapes(physics: Any, geom: Any) -> list[tuple[float, str, dict[str, str]]]:
    """Each one's place along z, its tag and its attributes. A URDF has no capsule or ellipsoid."""
    kind, radius, half = int(geom.type[0]), as_text(geom.size[:1]), float(geom.size[1])
    if kind in (_SPHERE, _CAPSULE, _CYLINDER):
        ends = {_SPHERE: [0.0], _CAPSULE: [-half, half], _CYLINDER: []}[kind]
        rod = [(0.0, "cylinder", {"radius": radius, "length": as_text([2 * half])})] * (kind != _SPHERE)
        return rod + [(end, "sphere", {"radius": radius}) for end in ends]
    if kind == _BOX:
        return [(0.0, "box", {"size": as_text(2 * geom.size)})]
    if kind == _ELLIPSOID:
        points = directions(np.random.default_rng(0).normal(size=(300, 3))) * geom.size
        corners = points[ConvexHull(points).simplices]
        corners = np.where(np.linalg.det(corners)[:, None, None] > 0, corners, corners[:, ::-1])
    elif kind == _MESH:
        mesh = physics.mesh(geom.dataid[0])
        corners = physics.mesh_vert[mesh.vertadr[0] :][physics.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]]]
    else:
        return []
    return [(0.0, "mesh", {"filename": _cached_stl(corners).as_uri()})]


def _cached_stl(corners: Array) -> Path:
    """MuJoCo has scaled and centred the mesh, and it may have come from no file that others can read."""
    faces = np.zeros(len(corners), _STL)
    faces["corners"] = corners
    path = cache_folder() / "meshes" / f"{hashlib.sha256(faces.tobytes()).hexdigest()[:24]}.stl"
    if not path.is_file():
        faces["normal"] = directions(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
        with os_errors_as(f"cannot write in {path.parent}", ModelError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with NamedTemporaryFile(dir=path.parent, delete=False) as file:
                file.write(bytes(80) + len(faces).to_bytes(4, "little") + faces.tobytes())
            Path(file.name).replace(path)
    return path


def pose_of(position: Array, w_first: Array) -> Pose:
    """From a position and a quaternion in MuJoCo's order."""
    return Pose(np.array(position), from_quaternion(w_first[W_LAST]))
