"""An MJCF model as a URDF. MuJoCo's own compiler reads it, so includes, defaults and meshes mean what they do there."""

import hashlib
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from scipy.spatial import ConvexHull
from transforms3d.euler import mat2euler

from ik_node.errors import ModelError, os_errors_as
from ik_node.extras import require_extra
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import UP, Array, from_quaternion, from_rotation_vector
from ik_node.model.source import cache_folder

# MuJoCo's numbers.
_FREE, _BALL, _SLIDE, _HINGE = range(4)
_SPHERE, _CAPSULE, _ELLIPSOID, _CYLINDER, _BOX, _MESH = range(2, 8)
_JOINT_EQUALITY, _DRAWN_GROUPS = 2, 3
_STL = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_log = logging.getLogger(__name__)


def is_mjcf(path: Path) -> bool:
    """Whether the file's first element is <mujoco>, whatever its name."""
    with os_errors_as(f"cannot read {path}", ModelError), path.open("rb") as file:
        first = re.search(rb"<(\w+)", re.sub(rb"<!--.*?-->", b"", file.read(65_536), flags=re.DOTALL))
    return bool(first and first[1] == b"mujoco")


def read_mjcf(path: Path) -> tuple[Element, list[str]]:
    """The robot in it, which is the body with the most joints below it; and the names of its bodies, in order."""
    with _mujoco_reading(path) as mujoco:
        physics = mujoco.MjModel.from_xml_path(str(path))
    if not physics.njnt:
        raise ModelError(f"{path} has no joint")
    root = int(np.bincount(physics.body_rootid[physics.jnt_bodyid]).argmax())
    bodies = np.flatnonzero(physics.body_rootid == root).tolist()
    names = {body: physics.body(body).name or f"body_{body}" for body in (0, *bodies)}
    robot = Element("robot", name=physics.names[: physics.names.index(0)].decode())
    for body in bodies:
        _add_link(robot, physics, body, names[body])
        _add_joints(robot, physics, body, names)
    if (physics.eq_type[physics.eq_active0 > 0] != _JOINT_EQUALITY).any():
        _log.warning("%s closes loops by equalities, which inverse kinematics leaves open", path)
    return robot, [names[body] for body in bodies]


def mjcf_files(path: Path) -> list[Path]:
    """The file itself, those that it includes or attaches, and their meshes and textures."""
    path = path.absolute()
    with _mujoco_reading(path) as mujoco:
        spec = mujoco.MjSpec.from_file(str(path))
        listed = map(Path, mujoco.mju_getXMLDependencies(str(path)))
    # MuJoCo's list misplaces a mesh that lies beside an included file.
    meshes = (path.parent / spec.meshdir / mesh.file for mesh in spec.meshes)
    return sorted(file for file in {*listed, *meshes} if file.is_file())


@contextmanager
def _mujoco_reading(path: Path) -> Iterator[Any]:
    require_extra("simulation", "mujoco")
    import mujoco

    try:
        yield mujoco
    except (ValueError, mujoco.FatalError) as error:
        raise ModelError(f"MuJoCo cannot load {path}: {' '.join(str(error).split())}") from None


def _add_link(robot: Element, physics: Any, body: int, name: str) -> None:
    link = SubElement(robot, "link", name=name)
    _set_origin(inertial := SubElement(link, "inertial"), _pose(physics.body_ipos[body], physics.body_iquat[body]))
    SubElement(inertial, "mass", value=_text(physics.body_mass[[body]]))
    moments = dict(zip(("ixx", "iyy", "izz"), _text(physics.body_inertia[body]).split(), strict=True))
    SubElement(inertial, "inertia", moments, ixy="0", ixz="0", iyz="0")
    for geom in map(physics.geom, np.flatnonzero(physics.geom_bodyid == body)):
        colour = physics.mat_rgba[geom.matid[0]] if geom.matid[0] >= 0 else geom.rgba
        collides = geom.contype[0] or geom.conaffinity[0] or geom.id in (*physics.pair_geom1, *physics.pair_geom2)
        tags = ["visual"] * bool(geom.group[0] < _DRAWN_GROUPS and colour[3]) + ["collision"] * bool(collides)
        for offset, kind, attributes in _shapes(physics, geom) if tags else ():
            for tag in tags:
                _set_origin(shape := SubElement(link, tag), _pose(geom.pos, geom.quat) @ Pose(offset * UP))
                SubElement(SubElement(shape, "geometry"), kind, attributes)
                if tag == "visual":
                    SubElement(SubElement(shape, "material", name=f"colour_{geom.id}"), "color", rgba=_text(colour))


def _shapes(physics: Any, geom: Any) -> list[tuple[float, str, dict[str, str]]]:
    """Each one's place along z, its tag and its attributes. A URDF has no capsule or ellipsoid."""
    kind, radius, half = int(geom.type[0]), _text(geom.size[:1]), float(geom.size[1])
    if kind in (_SPHERE, _CAPSULE, _CYLINDER):
        ends = {_SPHERE: [0.0], _CAPSULE: [-half, half], _CYLINDER: []}[kind]
        rod = [(0.0, "cylinder", {"radius": radius, "length": _text([2 * half])})] * (kind != _SPHERE)
        return rod + [(end, "sphere", {"radius": radius}) for end in ends]
    if kind == _BOX:
        return [(0.0, "box", {"size": _text(2 * geom.size)})]
    if kind == _ELLIPSOID:
        points = np.random.default_rng(0).normal(size=(300, 3))
        corners = (points := points / np.linalg.norm(points, axis=1)[:, None] * geom.size)[ConvexHull(points).simplices]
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
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        faces["normal"] = normals / np.maximum(np.linalg.norm(normals, axis=1), 1e-20)[:, None]
        with os_errors_as(f"cannot write in {path.parent}", ModelError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with NamedTemporaryFile(dir=path.parent, delete=False) as file:
                file.write(bytes(80) + len(faces).to_bytes(4, "little") + faces.tobytes())
            Path(file.name).replace(path)
    return path


def _add_joints(robot: Element, physics: Any, body: int, names: dict[int, str]) -> None:
    """A URDF's link has one joint, at its origin. So empty links go between a body's joints, and after the last."""
    joints = [physics.joint(joint) for joint in np.flatnonzero(physics.jnt_bodyid == body)]
    parent, offset = names[physics.body_parentid[body]], _pose(physics.body_pos[body], physics.body_quat[body])
    if not physics.body_parentid[body]:
        if not joints or joints[0].type[0] == _FREE:
            return
        SubElement(robot, "link", name=parent)
    for joint in joints:
        name, kind, anchor = _joint_name(joint), int(joint.type[0]), Pose(np.array(joint.pos))
        if kind == _BALL:
            raise ModelError(f"joint {name!r} is a ball joint, which is not supported: give three hinges in its place")
        child = names[body] if joint.id == joints[-1].id and not joint.pos.any() else f"{name}_frame"
        if child != names[body]:
            SubElement(robot, "link", name=child)
        at_zero = -joint.qpos0[0] * joint.axis  # the body is drawn at the joint's `ref`
        origin = offset @ anchor @ (Pose(at_zero) if kind == _SLIDE else Pose(rotation=from_rotation_vector(at_zero)))
        urdf_kind = "prismatic" if kind == _SLIDE else "revolute" if joint.limited[0] else "continuous"
        _set_motion(_joint(robot, name, urdf_kind, parent, child, origin), physics, joint)
        parent, offset = child, anchor.inverse()
    if parent != names[body]:
        _joint(robot, f"{names[body]}_weld", "fixed", parent, names[body], offset)


def _joint(robot: Element, name: str, kind: str, parent: str, child: str, origin: Pose) -> Element:
    _set_origin(joint := SubElement(robot, "joint", name=name, type=kind), origin)
    SubElement(joint, "parent", link=parent)
    SubElement(joint, "child", link=child)
    return joint


def _set_motion(element: Element, physics: Any, joint: Any) -> None:
    """Its axis, its limits and any joint that it follows. An MJCF states no top speed."""
    SubElement(element, "axis", xyz=_text(joint.axis))
    efforts = []
    for motor in map(
        physics.actuator, np.flatnonzero((physics.actuator_trntype == 0) & (physics.actuator_trnid[:, 0] == joint.id))
    ):
        is_torque = not motor.biasprm.any()
        efforts += [
            abs(motor.gear[0] * force)
            for force in (motor.forcerange[1], motor.ctrlrange[1] * motor.gainprm[0] * is_torque)
        ]
    lower, upper = _text(joint.range if joint.limited[0] else (-1e3, 1e3)).split()
    effort = _text([physics.jnt_actfrcrange[joint.id, 1] or min(filter(None, efforts), default=0)])
    SubElement(element, "limit", lower=lower, upper=upper, effort=effort, velocity="0")
    for equality in map(
        physics.eq, np.flatnonzero((physics.eq_type == _JOINT_EQUALITY) & (physics.eq_obj1id == joint.id))
    ):
        if equality.active0[0] and equality.obj2id[0] >= 0:
            leader, (offset, multiplier) = physics.joint(equality.obj2id[0]), equality.data[:2]
            offset += joint.qpos0[0] - multiplier * leader.qpos0[0]
            SubElement(
                element, "mimic", joint=_joint_name(leader), multiplier=_text([multiplier]), offset=_text([offset])
            )


def _joint_name(joint: Any) -> str:
    return str(joint.name or f"joint_{joint.id}")


def _pose(position: Array, w_first: Array) -> Pose:
    return Pose(np.array(position), from_quaternion(np.roll(w_first, -1)))


def _set_origin(element: Element, pose: Pose) -> None:
    SubElement(element, "origin", xyz=_text(pose.position), rpy=_text(mat2euler(pose.rotation)))


def _text(numbers: Iterable[float]) -> str:
    return " ".join(f"{number:.12g}" for number in numbers)
