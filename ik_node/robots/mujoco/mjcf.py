"""A MuJoCo model made from ours, for a robot that comes without one."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from ik_node.errors import ModelError
from ik_node.geometry.pose import Pose
from ik_node.geometry.units import GRAVITY
from ik_node.model.model import Model
from ik_node.model.shapes import Shape
from ik_node.model.tree import BASE_BODY, body_moved_by, from_se3
from ik_node.motion.clearance import capsules_of
from ik_node.robots.mujoco.table import Table

_STIFFNESS = 1.5  # Nm/rad for each Nm of the robot's weight on a lever of one metre
_ROTOR_INERTIA = 2e-5  # kg m2 for each Nm/rad of stiffness
_SOLE_BALL = 0.005  # metres; a sole stands on a ball at each corner
_SEEN, _UNSEEN = "0", "3"  # groups of shapes
# Bits of contact. Things touch the links' own shapes, and the floor touches the rough ones that a robot falls on.
_LINKS, _ROUGH, _EVERYTHING, _FLOOR = "2", "4", "3", "5"
_HEAVIEST = 0.5  # kg, of a loose thing. A large one is hollow.
_GREY, _HULL_CORNERS = (0.7, 0.7, 0.72, 1), "64"
_TO_MUJOCO_SIZE = {"box": np.eye(3) / 2, "cylinder": np.array([[1, 0], [0, 0], [0, 0.5]]), "sphere": np.eye(3, 1)}
_FIRM_GRIP = {"cone": "elliptic", "impratio": "10"}  # without which a thing creeps out of the fingers
_LOOSE = {"density": "600", "condim": "4", "friction": "1.5 0.02 0.001", "solref": "0.005 1", "priority": "1"}


def to_mjcf(model: Model, table: Table | None = None, is_seen: bool = False) -> str:
    """Stiff position servos, the URDF's masses and efforts, and a floor. Links touch the scene, but not each other.

    With a table, or if a camera sees it, links get their own shapes. A mesh becomes its convex hull.
    """
    tree, stiffness = model.tree, _STIFFNESS * GRAVITY * model.tree.mass
    if not tree.mass:
        raise ModelError("a simulation needs masses, and this URDF has no <inertial>")
    root = Element("mujoco")
    SubElement(root, "compiler", angle="radian", boundmass="0.001", boundinertia="1e-6", balanceinertia="true")
    SubElement(root, "option", {"timestep": "0.002", "integrator": "implicitfast"} | (_FIRM_GRIP if table else {}))
    SubElement(
        SubElement(root, "visual"), "headlight", ambient="0.35 0.35 0.35", diffuse="0.35 0.35 0.35", specular="0 0 0"
    )
    SubElement(SubElement(root, "default"), "geom", contype="1", conaffinity="0", group=_UNSEEN)
    bodies = {0: SubElement(root, "worldbody")}
    floor = {"pos": _text((0, 0, table.floor if table else 0)), "rgba": "0.42 0.45 0.5 1", "group": _SEEN}
    SubElement(bodies[0], "geom", floor, type="plane", size="0 0 1", conaffinity=_FLOOR if table else "1")
    SubElement(bodies[0], "light", directional="true", dir="-0.3 0.4 -1", diffuse="0.4 0.4 0.4", castshadow="false")
    actuators, equalities = SubElement(root, "actuator"), SubElement(root, "equality")

    for body in tree.moving_bodies:
        placement, inertia = from_se3(tree.pinocchio.jointPlacements[body]), tree.pinocchio.inertias[body]
        element = bodies[body] = SubElement(bodies[tree.parent(body)], "body", _placed(placement))
        tensor = inertia.inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]] + np.array([1e-8] * 3 + [0] * 3)
        SubElement(element, "inertial", pos=_text(inertia.lever), mass=str(inertia.mass), fullinertia=_text(tensor))
        if body == BASE_BODY:
            if tree.base_link != "world":  # which is MuJoCo's own body
                element.set("name", tree.base_link)
            if model.floating:
                SubElement(element, "freejoint")
            continue
        joint = tree.joint_of(body)
        kind = "slide" if joint.kind == "prismatic" else "hinge"
        hinge = SubElement(element, "joint", name=joint.name, type=kind, axis=_text(joint.axis))
        hinge.set("armature", str(_ROTOR_INERTIA * stiffness))
        if 0 < joint.upper - joint.lower < np.inf and not joint.mimic:
            hinge.set("range", _text((joint.lower, joint.upper)))
        if joint.effort:
            hinge.set("actuatorfrcrange", _text((-joint.effort, joint.effort)))
        if mimic := joint.mimic:
            coupling = _text((mimic.offset, mimic.multiplier, 0, 0, 0))
            SubElement(equalities, "joint", joint1=joint.name, joint2=mimic.leader, polycoef=coupling)
        else:
            gain = stiffness * (100 if kind == "slide" else 1)
            SubElement(actuators, "position", joint=joint.name, kp=str(gain), dampratio="1")
    _add_shapes(model, bodies, _ROUGH if table else "1")
    assets = SubElement(root, "asset")
    for link in tree.description.links.values() if table or is_seen else ():
        site = tree.site(link.name)
        for shape in link.visuals or link.collisions if site.body else ():
            _add_geom(bodies[site.body], shape, from_se3(site.placement), assets, contype=_LINKS if table else "0")
    if table:
        for shape in table.fixed:
            _add_geom(bodies[0], shape, Pose(), assets, conaffinity=_EVERYTHING)
        for name, shape in table.loose.items():
            SubElement(loose := SubElement(bodies[0], "body", _placed(shape.origin), name=name), "freejoint")
            _add_geom(loose, shape, shape.origin.inverse(), assets, conaffinity=_EVERYTHING, **_LOOSE)
            if shape.size.prod() * float(_LOOSE["density"]) > _HEAVIEST:
                loose[-1].set("mass", str(_HEAVIEST))
    return tostring(root, encoding="unicode")


def _add_shapes(model: Model, bodies: dict[int, Element], contact: str) -> None:
    if not model.floating:  # its base may be at floor level, and nothing can fall
        return
    legs, soles = (model.anatomy.legs, model.anatomy.soles) if model.anatomy else ((), ())
    for leg, sole in zip(legs, soles, strict=True):
        for corner in from_se3(leg.end.placement).apply(sole.outline + np.array([0, 0, _SOLE_BALL])):
            SubElement(bodies[leg.end.body], "geom", size=str(_SOLE_BALL), pos=_text(corner))
    ankles = {body_moved_by(joint) for leg in legs for joint in (leg.hinge, *leg.end_joints)}
    capsules = capsules_of(model)
    for body, ends, radius in zip(capsules.bodies.tolist(), capsules.ends, capsules.radii, strict=True):
        if ankles.isdisjoint(model.tree.ancestry(body)):  # a rounded foot or shin would bulge below the sole
            for end in ends:
                SubElement(bodies[body], "geom", size=str(max(radius, 1e-3)), pos=_text(end), contype=contact)


def _add_geom(body: Element, shape: Shape, frame: Pose, assets: Element, **options: str) -> None:
    """`frame` is that of the shape's origin, in the body."""
    options |= {"type": shape.kind, "rgba": _text(shape.colour or _GREY), "group": _SEEN}
    if shape.kind != "mesh":
        size = shape.size @ _TO_MUJOCO_SIZE[shape.kind]
        if size.min() > 0:
            SubElement(body, "geom", options | _placed(frame @ shape.origin), size=_text(size))
    elif len(points := frame.apply(shape.points())):
        SubElement(assets, "mesh", name=f"hull_{len(assets)}", vertex=_text(points.ravel()), maxhullvert=_HULL_CORNERS)
        SubElement(body, "geom", options, mesh=assets[-1].attrib["name"])


def _placed(pose: Pose) -> dict[str, str]:
    values = pose.values()
    return {"pos": _text(values[:3]), "quat": _text([values[6], *values[3:6]])}


def _text(numbers: Iterable[float]) -> str:
    return " ".join(f"{number:.9g}" for number in numbers)
