"""Builds the elements of a URDF, for models that come in other formats."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Vector, to_roll_pitch_yaw


def add_joint(robot: Element, name: str, kind: str, parent: str, child: str, origin: Pose) -> Element:
    """Adds a <joint> between two links, with no axis or limits yet."""
    joint = add_placed(robot, "joint", origin, name=name, type=kind)
    SubElement(joint, "parent", link=parent)
    SubElement(joint, "child", link=child)
    return joint


def add_motion(joint: Element, axis: Vector, ends: Iterable[float], speed: float, effort: float) -> Element:
    """Gives a joint its <axis>, and the <limit> that is returned."""
    SubElement(joint, "axis", xyz=as_text(axis))
    return SubElement(joint, "limit", attributes(("lower", "upper", "velocity", "effort"), (*ends, speed, effort)))


def add_inertial(link: Element, mass: float, frame: Pose, moments: Vector) -> None:
    """`moments` are the principal ones, about the axes of `frame`, which is at the centre of mass."""
    inertial = add_placed(link, "inertial", frame)
    SubElement(inertial, "mass", value=as_text([mass]))
    SubElement(inertial, "inertia", attributes(("ixx", "iyy", "izz"), moments), ixy="0", ixz="0", iyz="0")


def add_placed(parent: Element, tag: str, origin: Pose, **given: str) -> Element:
    """Adds an element that has an <origin>."""
    element = SubElement(parent, tag, given)
    SubElement(element, "origin", xyz=as_text(origin.position), rpy=as_text(to_roll_pitch_yaw(origin.rotation)))
    return element


def attributes(names: Iterable[str], numbers: Iterable[float]) -> dict[str, str]:
    """One number for each name."""
    return dict(zip(names, as_text(numbers).split(), strict=True))


def as_text(numbers: Iterable[float]) -> str:
    """Numbers as an XML attribute holds them."""
    return " ".join(f"{number:.12g}" for number in numbers)
