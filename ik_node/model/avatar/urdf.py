"""Describes a character as a URDF, without its looks."""

import math
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import ORIGIN, Array, Vector, length
from ik_node.model.avatar.body_map import LAST_PHALANX
from ik_node.model.avatar.character import Character, claim_name
from ik_node.model.avatar.hinges import Hinge
from ik_node.model.roles import SIDES
from ik_node.model.urdf_elements import add_inertial, add_joint, add_motion, add_placed, as_text

_DENSITY = 600.0  # kg/m3 of the ellipsoid that a link's skin spans; hair and clothes are mostly air
_SPEED, _EFFORT = 20.0, 150.0  # rad/s and Nm


def describe(character: Character) -> Element:
    """A <robot> with a link for each bone, in a T-pose at zero. Masses and the feet's boxes come from the skin."""
    robot = _Robot(character.gltf.path.stem, character.links)
    links, positions, root = character.links, character.t_pose_points, character.root
    skins = _skins(character)
    for bone in dict.fromkeys([root, *range(len(links))]):
        link = SubElement(robot, "link", name=links[bone])
        if len(points := skins.get(bone, ())) > 3:
            _add_mass(link, np.asarray(points))
        if bone != root:
            above = character.carriers[character.armature.parents[bone]] if bone else root
            robot.attach(links[bone], links[above], positions[bone] - positions[above], character.hinges.get(bone, []))
        if character.body and bone in skins and bone in (leg[2] for leg in character.body.legs):
            _add_box(link, skins[bone])
    if character.body:
        for name, bone, position in _ends(character):
            robot.attach(robot.new_link(name), links[bone], position - positions[bone], [])
    return robot


class _Robot(Element):
    def __init__(self, name: str, links: list[str]) -> None:
        super().__init__("robot", name="".join(filter(str.isprintable, name)))
        self._taken = set(links)

    def new_link(self, name: str) -> str:
        name = claim_name(name, self._taken)
        SubElement(self, "link", name=name)
        return name

    def attach(self, child: str, parent: str, offset: Vector, hinges: list[Hinge]) -> None:
        for hinge in hinges:
            link = child if hinge is hinges[-1] else self.new_link(f"{hinge.name}_link")
            joint = add_joint(self, hinge.name, "revolute", parent, link, Pose(offset))
            add_motion(joint, hinge.axis, (hinge.lower, hinge.upper), _SPEED, _EFFORT).set("provenance", "guardrail")
            parent, offset = link, ORIGIN
        if not hinges:
            add_joint(self, f"{child}_fixed", "fixed", parent, child, Pose(offset))


def _skins(character: Character) -> dict[int, Array]:
    """By carrier, the vertices that it moves most, in its link."""
    clouds: dict[int, list[Array]] = {}
    for surface in character.surfaces:
        (carriers, weights), vertices = character.link_weights(surface), character.at_rest(surface)
        owners = carriers[weights.argmax(1)]
        for bone in np.unique(owners).tolist():
            clouds.setdefault(bone, []).append(character.in_link(bone, vertices[owners == bone]))
    return {bone: np.vstack(cloud) for bone, cloud in clouds.items()}


def _ends(character: Character) -> Iterable[tuple[str, int, Vector]]:
    """Frames by which the anatomy finder knows a fingertip, and the ball of a foot."""
    body, positions, children = character.body, character.t_pose_points, character.skeleton.children
    for side, leg, fingers in zip(SIDES, body.legs, body.fingers, strict=True) if body else ():
        if children[leg[2]]:
            yield f"{side}_toe", leg[2], positions[children[leg[2]][0]]
        for finger, (*_, last) in fingers.items():
            bone = positions[last] - positions[character.armature.parents[last]]
            beyond = [positions[child] - positions[last] for child in children[last]]
            yield f"{side}_{finger}_tip", last, positions[last] + max(beyond or [LAST_PHALANX * bone], key=length)


def _add_mass(link: Element, points: Array) -> None:
    low, high = np.quantile(points, [0.05, 0.95], axis=0)
    radii = np.maximum((high - low) / 2, 1e-4)
    mass = _DENSITY * 4 / 3 * math.pi * radii.prod()
    add_inertial(link, mass, Pose((low + high) / 2), mass * (radii @ radii - radii * radii) / 5)


def _add_box(link: Element, points: Array) -> None:
    """Around the lower half of a foot, which a boot's shaft would widen."""
    low, high = points.min(0), points[points[:, 2] <= points[:, 2].min() / 2].max(0, initial=-np.inf)
    if (high > low).all():
        collision = add_placed(link, "collision", Pose((low + high) / 2))
        SubElement(SubElement(collision, "geometry"), "box", size=as_text(high - low))
