"""A URDF, checked and read into plain records."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

import numpy as np

from ik_node.errors import ModelError, unknown
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import FORWARD, Array, Vector, from_roll_pitch_yaw, length, unit
from ik_node.model import source
from ik_node.model.shapes import Shape

MOST_LINKS = 2000
_JOINT_KINDS = ("revolute", "continuous", "prismatic", "fixed", "floating", "planar")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Link:
    """A URDF link's mass in kg, its inertia in kg m2, and its shapes, all in the link's frame."""

    name: str
    mass: float
    centre: Vector  # of mass
    inertia: Array  # (3, 3) about the centre, in the link's axes
    visuals: tuple[Shape, ...]
    collisions: tuple[Shape, ...]


@dataclass(frozen=True)
class Mimic:
    """A coupling to another joint: position = multiplier * leader + offset."""

    leader: str
    multiplier: float
    offset: float


@dataclass(frozen=True)
class Joint:
    """A joint as the URDF states it, in radians or metres. `origin` is in the parent link, `axis` in the child."""

    name: str
    kind: str
    parent: str
    child: str
    origin: Pose
    axis: Vector
    lower: float = -math.inf
    upper: float = math.inf
    speed: float = 0.0  # as the URDF states it; zero when it does not
    effort: float = 0.0
    mimic: Mimic | None = None
    provenance: str = ""  # of the limits, where the URDF states it
    soft: tuple[float, float] = (-math.inf, math.inf)  # where it may be sent; it can rest anywhere in its range


class Description:
    """The links and joints of a URDF. Joints are in depth-first order from `root`."""

    def __init__(
        self,
        robot: Element,
        folder: Path,
        mjcf: Path | None = None,
        bodies: Sequence[str] = (),
        files: Sequence[Path] = (),
        root_pose: Pose | None = None,
        is_free: bool = False,
    ) -> None:
        """`files` are what `robot` was read from. For an `mjcf`, `bodies` are the links that are bodies there.

        A URDF cannot say what an MJCF can of its root link: where it is drawn in the world, and whether it `is_free`.
        """
        self.name = robot.get("name", "robot")
        self.root_pose = root_pose or Pose()
        self.is_free = is_free
        self.mjcf, self.mjcf_bodies = mjcf, bodies
        self._robot = robot
        if not 0 < len(robot.findall("link")) <= MOST_LINKS:
            raise ModelError(f"the URDF has {len(robot.findall('link'))} links; it needs 1 to {MOST_LINKS}")
        addresses = {mesh.get("filename", "") for mesh in robot.iterfind("link/*/geometry/mesh")}
        self._meshes = {address: source.resolve(address, folder) for address in sorted(addresses)}
        meshes = [] if mjcf else filter(None, self._meshes.values())  # an MJCF's are only copies in the cache
        self.files = tuple(dict.fromkeys(path.resolve() for path in (*files, *meshes)))
        self._materials = {m.get("name"): m for m in robot.iter("material") if m.find("color") is not None}
        self.links = {name: self._link(name, element) for name, element in _by_name(robot, "link").items()}
        joints = [_joint(name, element) for name, element in _by_name(robot, "joint").items()]
        self.root, self.joints = _tree(list(self.links), list(_without_fixed_leaders(joints)))
        if missing := [address for address, path in self._meshes.items() if path is None]:
            _log.warning("%d meshes were not found and are left out, such as %s", len(missing), missing[0])

    @staticmethod
    def read(path: Path, arguments: Mapping[str, str]) -> "Description":
        """From a file, which may be xacro whatever its extension. An argument that it does not take is refused."""
        robot, files = source.read(path, arguments)
        return Description(robot, path.parent, files=files)

    @property
    def missing_collision_meshes(self) -> list[str]:
        """The addresses of the collision meshes whose files were not found."""
        meshes = self._robot.iterfind("link/collision/geometry/mesh")
        return [address for mesh in meshes if self._meshes[address := mesh.get("filename", "")] is None]

    def portable_xml(self) -> str:
        """The URDF with absolute mesh addresses, which RViz can load, and without the missing meshes."""
        robot = deepcopy(self._robot)
        for link in robot.findall("link"):
            for shape in list(link):
                if (mesh := shape.find("geometry/mesh")) is None:
                    continue
                if path := self._meshes[mesh.get("filename", "")]:
                    mesh.set("filename", path.as_uri())
                else:
                    link.remove(shape)
        return tostring(robot, encoding="unicode")

    def _link(self, name: str, element: Element) -> Link:
        owner = f"link {name!r}"
        frame = _origin(element.find("inertial"), owner)
        tensor = element.find("inertial/inertia")
        entries = ("ixx", "ixy", "ixz", "ixy", "iyy", "iyz", "ixz", "iyz", "izz")
        inertia = np.reshape([_number(tensor, entry, 0, owner) for entry in entries], (3, 3))
        mass = _number(element.find("inertial/mass"), "value", 0, owner)
        if mass < 0:
            raise ModelError(f"{owner} has a negative mass")
        visuals = tuple(shape for child in element.findall("visual") if (shape := self._visual(child, owner)))
        collisions = tuple(shape for child in element.findall("collision") if (shape := self._shape(child, owner)))
        return Link(name, mass, frame.position, frame.rotation @ inertia @ frame.rotation.T, visuals, collisions)

    def _visual(self, element: Element, owner: str) -> Shape | None:
        """As in urdfdom, a fault in how a link is drawn does not stop it from loading."""
        material, shape = element.find("material"), None
        if material is not None and material.find("color") is None:
            material = self._materials.get(material.get("name"))
        try:
            shape = self._shape(element, owner)
            if shape and material is not None:
                return replace(shape, colour=tuple(_numbers(material.find("color"), "rgba", [1] * 4, owner).tolist()))
        except ModelError as error:
            _log.warning("%s, so the %s is left out", error, "colour" if shape else "visual")
        return shape

    def _shape(self, element: Element, owner: str) -> Shape | None:
        if (geometry := element.find("geometry/*")) is None:
            return None
        origin, radius = _origin(element, owner), _number(geometry, "radius", 0, owner)
        match geometry.tag:
            case "box":
                return Shape("box", _numbers(geometry, "size", [0] * 3, owner), origin, None)
            case "sphere":
                return Shape("sphere", np.full(3, radius), origin, None)
            case "cylinder" | "capsule":
                size = np.array([radius, radius, _number(geometry, "length", 0, owner)])
                return Shape("cylinder", size, origin, None)
            case "mesh" if file := self._meshes.get(geometry.get("filename", "")):
                return Shape("mesh", _numbers(geometry, "scale", [1] * 3, owner), origin, None, file)
        return None


def _by_name(robot: Element, tag: str) -> dict[str, Element]:
    elements = robot.findall(tag)
    for name, count in Counter(element.get("name") for element in elements).items():
        if not name or count > 1:
            raise ModelError(f"{count} {tag}s are named {name!r}" if name else f"a {tag} has no name")
    return {element.attrib["name"]: element for element in elements}


def _joint(name: str, element: Element) -> Joint:
    owner, kind, limit = f"joint {name!r}", element.get("type", ""), element.find("limit")
    if kind not in _JOINT_KINDS:
        raise ModelError(f"{owner}: {unknown('type', kind, _JOINT_KINDS)}")
    parent, child = (_text(element.find(end), "link") for end in ("parent", "child"))
    origin = _origin(element, owner)
    if kind == "planar":
        _log.warning("%s is planar, and is held still, as robot_state_publisher holds it", owner)
    if kind in ("fixed", "floating", "planar"):
        return Joint(name, "floating" if kind == "floating" else "fixed", parent, child, origin, FORWARD)
    axis = _numbers(element.find("axis"), "xyz", FORWARD.tolist(), owner)
    if length(axis) == 0:
        raise ModelError(f"{owner} has an axis of length zero")
    lower, upper = -math.inf, math.inf
    if kind != "continuous":
        if limit is None:
            raise ModelError(f"{owner} is {kind} and has no <limit>")
        lower, upper = (_number(limit, side, 0, owner) for side in ("lower", "upper"))
        if lower > upper:
            raise ModelError(f"{owner} has its lower limit {lower:g} above its upper limit {upper:g}")
    soft = _softened(lower, upper, element.find("safety_controller"), kind, owner)
    mimic = None
    if (tag := element.find("mimic")) is not None:
        mimic = Mimic(_text(tag, "joint"), _number(tag, "multiplier", 1, owner), _number(tag, "offset", 0, owner))
    speed, effort = (abs(_number(limit, key, 0, owner)) for key in ("velocity", "effort"))
    limits = lower, upper, speed, effort
    return Joint(name, kind, parent, child, origin, unit(axis), *limits, mimic, _text(limit, "provenance"), soft)


def _softened(lower: float, upper: float, safety: Element | None, kind: str, owner: str) -> tuple[float, float]:
    """The range within a <safety_controller>'s soft limits. One that is not stated narrows nothing."""
    low = _number(safety, "soft_lower_limit", 0, owner) if _text(safety, "soft_lower_limit").strip() else -math.inf
    high = _number(safety, "soft_upper_limit", 0, owner) if _text(safety, "soft_upper_limit").strip() else math.inf
    if kind == "continuous" or low == high == 0:  # exporters write two zeros for none
        return lower, upper
    if max(lower, low) > min(upper, high):
        if lower == upper:  # locked by its <limit>, with the soft limits of its full range left in
            return lower, upper
        raise ModelError(f"{owner} has soft limits {low:g} to {high:g}, which leave nothing of {lower:g} to {upper:g}")
    return max(lower, low), min(upper, high)


def _without_fixed_leaders(joints: list[Joint]) -> Iterator[Joint]:
    """A fixed joint is at zero, so one that mimics it stays at its offset."""
    fixed = {joint.name for joint in joints if joint.kind == "fixed"}
    for joint in joints:
        if (mimic := joint.mimic) and mimic.leader in fixed:
            joint = replace(joint, lower=mimic.offset, upper=mimic.offset, soft=Joint.soft, mimic=None)
        yield joint


def _tree(links: list[str], joints: list[Joint]) -> tuple[str, list[Joint]]:
    below: dict[str, list[Joint]] = {link: [] for link in links}
    parents: dict[str, Joint] = {}
    for joint in joints:
        for link in (joint.parent, joint.child):
            if link not in below:
                raise ModelError(f"joint {joint.name!r}: {unknown('link', link, links)}")
        if (other := parents.setdefault(joint.child, joint)) is not joint:
            raise ModelError(f"link {joint.child!r} is the child of both {other.name!r} and {joint.name!r}")
        below[joint.parent].append(joint)
    roots = [link for link in links if link not in parents]
    if len(roots) > 1:
        raise ModelError(f"the URDF is not one tree: no joint connects {roots[0]!r} and {roots[1]!r}")
    ordered, pending = [], below[roots[0]][::-1] if roots else []
    while pending:
        ordered.append(pending.pop())
        pending += below[ordered[-1].child][::-1]
    if looped := {joint.name for joint in joints} - {joint.name for joint in ordered}:
        raise ModelError(f"joint {min(looped)!r} is in or below a loop, and a URDF must be a tree")
    return roots[0], ordered


def _origin(element: Element | None, owner: str) -> Pose:
    origin = None if element is None else element.find("origin")
    position, angles = (_numbers(origin, key, [0] * 3, owner) for key in ("xyz", "rpy"))
    return Pose(position, from_roll_pitch_yaw(*angles))


def _text(element: Element | None, key: str) -> str:
    return "" if element is None else element.get(key, "")


def _number(element: Element | None, key: str, default: float, owner: str) -> float:
    return float(_numbers(element, key, [default], owner)[0])


def _numbers(element: Element | None, key: str, default: list[float], owner: str) -> Array:
    text = _text(element, key)
    try:
        values = np.array([float(word) for word in text.split()] or default, float)
    except ValueError:
        values = np.empty(0)
    if len(values) != len(default) or not np.isfinite(values).all():
        wanted = f"{len(default)} finite numbers" if len(default) > 1 else "a finite number"
        raise ModelError(f'{owner}: {key}="{" ".join(text.split())}" should be {wanted}')
    return values
