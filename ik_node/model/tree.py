"""A description as a Pinocchio model: a free root, and one coordinate for every other joint."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pinocchio as pin

from ik_node.errors import ModelError, unknown
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import FORWARD, LEFT, UP, Array
from ik_node.model.description import Description, Joint

BASE_BODY = 1  # Pinocchio's number for the free root

MOST_JOINTS = 320  # a step's time grows with their cube
_SIX_AXES = {"x": FORWARD, "y": LEFT, "z": UP, "yaw": UP, "pitch": LEFT, "roll": FORWARD}


@dataclass(frozen=True, eq=False)
class Site:
    """A frame fixed in a link."""

    link: str
    offset: Pose  # in the link
    body: int  # Pinocchio's number for the rigid body that the link is part of
    placement: Any = field(repr=False)  # pin.SE3, in that body

    def moved(self, offset: Pose) -> "Site":
        """The site at this pose in this one's frame, on the same link."""
        return Site(self.link, self.offset @ offset, self.body, self.placement * to_se3(offset))


def body_moved_by(joint: int) -> int:
    """Pinocchio's number for the body that the joint of this index moves. The world and the base come before."""
    return joint + BASE_BODY + 1


def joint_moving(body: int) -> int:
    """The inverse of `body_moved_by`. It is negative for the base and the world."""
    return body - BASE_BODY - 1


class Tree:
    """The kinematic tree. Links that are fixed to each other make one body, which has Pinocchio's joint number."""

    def __init__(self, description: Description) -> None:
        self.description = description
        self.pinocchio = pin.Model()
        self.joints: list[Joint] = []  # the movable ones, parents first
        self.floating_joints: list[Joint] = []  # other than the base's
        self._sites: dict[str, Site] = {}

        base_joint = _base_joint(description)
        self.declares_floating_base = base_joint is not None
        self.base_link = base_joint.child if base_joint else description.root
        # The link that the base's transform should hang from, where the URDF names one.
        self.anchor_link = description.root if base_joint else None
        self.pinocchio.addJoint(0, pin.JointModelFreeFlyer(), pin.SE3.Identity(), "")
        self._attach(self.base_link, BASE_BODY, pin.SE3.Identity())
        if base_joint:
            self._sites[description.root] = Site(description.root, Pose(), 0, pin.SE3.Identity())
        for joint in description.joints:
            if joint is not base_joint:
                self._add(joint)
        if len(self.joints) > MOST_JOINTS:
            raise ModelError(f"{description.name} has {len(self.joints)} joints that move; the limit is {MOST_JOINTS}")
        self.moving_bodies = range(BASE_BODY, self.pinocchio.njoints)  # all but the world
        # A floating joint's six coordinates are no joints of the URDF. They go out as a transform.
        named = {joint.name for joint in description.joints}
        self.urdf_joints = [index for index, joint in enumerate(self.joints) if joint.name in named]
        self.mass = float(pin.computeTotalMass(self.pinocchio))

    @property
    def links(self) -> list[str]:
        """Every link's name, the base's first."""
        return list(self._sites)

    @property
    def bodies(self) -> list[str]:
        """The links that a simulator keeps, in its order: an MJCF's bodies, or a URDF's base and moving links."""
        return list(
            self.description.mjcf_bodies or dict.fromkeys([self.base_link, *(joint.child for joint in self.joints)])
        )

    @cached_property
    def moved_by(self) -> Array:
        """(bodies, 6 + joints): 1 where that coordinate moves that body."""
        table = np.zeros((self.pinocchio.njoints, self.pinocchio.nv))
        for body in self.moving_bodies:
            table[body, [*range(6), *(6 + joint_moving(each) for each in self.ancestry(body)[1:])]] = 1
        return table

    def site(self, link: str) -> Site:
        """A link's own frame. Raises a ModelError that lists the nearest names."""
        if link not in self._sites:
            raise ModelError(unknown("link", link, self._sites))
        return self._sites[link]

    def parent(self, body: int) -> int:
        """The body that carries this one, which for the base is the world, 0."""
        return int(self.pinocchio.parents[body])

    def children(self, body: int) -> list[int]:
        """The bodies that this one carries directly."""
        return list(self.pinocchio.children[body])

    def ancestry(self, body: int) -> list[int]:
        """The bodies from the base down to this one."""
        return list(self.pinocchio.supports[body])[1:]

    def joint_of(self, body: int) -> Joint:
        """The joint between this body and its parent. The base has none."""
        return self.joints[joint_moving(body)]

    def links_of(self, body: int) -> list[str]:
        """The names of the links that make up this body."""
        return [link for link, site in self._sites.items() if site.body == body]

    def surface(self, body: int, kinds: tuple[str, ...] = ("collisions",)) -> Array:
        """(n, 3) points on a body, in its frame: from these `kinds` of its shapes, or else its visual ones."""
        for chosen in (kinds, ("visuals",)):
            clouds = [
                from_se3(self._sites[link].placement).apply(shape.points())
                for link in self.links_of(body)
                for kind in chosen
                for shape in getattr(self.description.links[link], kind)
            ]
            if sum(map(len, clouds)):
                return np.vstack(clouds)
        return np.empty((0, 3))

    def _add(self, joint: Joint) -> None:
        parent = self._sites[joint.parent]
        body, placement = parent.body, parent.placement * to_se3(joint.origin)
        parts = [] if joint.kind == "fixed" else [joint]
        if joint.kind == "floating":
            self.floating_joints.append(joint)
            kinds = {name: "prismatic" if name in "xyz" else "revolute" for name in _SIX_AXES}
            parts = [replace(joint, name=f"{joint.name}.{n}", axis=_SIX_AXES[n], kind=kinds[n]) for n in _SIX_AXES]
        for part in parts:
            kind = pin.JointModelPrismaticUnaligned if part.kind == "prismatic" else pin.JointModelRevoluteUnaligned
            body = self.pinocchio.addJoint(body, kind(*part.axis.tolist()), placement, part.name)
            placement = pin.SE3.Identity()
            self.joints.append(part)
        self._attach(joint.child, body, placement)

    def _attach(self, name: str, body: int, placement: Any) -> None:
        link = self.description.links[name]
        self._sites[name] = Site(name, Pose(), body, placement)
        if link.mass > 0:
            # Makers publish impossible tensors, which Pinocchio refuses. Only mass and its centre matter to IK.
            moments, axes = np.linalg.eigh(link.inertia)
            tensor = axes * np.maximum(moments, 1e-9) @ axes.T
            inertia = pin.Inertia(link.mass, link.centre, (tensor + tensor.T) / 2)
            self.pinocchio.appendBodyToJoint(body, inertia, placement)


def _base_joint(description: Description) -> Joint | None:
    """The floating joint that carries the robot: one that hangs from an empty root, such as `world`."""
    root = description.links[description.root]
    if root.mass > 0 and (root.visuals or root.collisions):
        return None
    return next((j for j in description.joints if j.kind == "floating" and j.parent == description.root), None)


def to_se3(pose: Pose) -> Any:
    """The pose as a `pin.SE3`."""
    return pin.SE3(pose.rotation, pose.position)


def from_se3(placement: Any) -> Pose:
    """A `pin.SE3` as a pose that shares no memory with it."""
    matrix = placement.homogeneous
    return Pose(matrix[:3, 3], matrix[:3, :3])
