"""Reads a branch of joints as a limb: a root, a hinge in the middle, and an end."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ik_node.errors import SettingsError
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, Vector, across, cross, length, unit
from ik_node.model.branches import DIGIT_WORDS, SAME_POINT, SLIGHT, Chain
from ik_node.model.kinematics import Kinematics
from ik_node.model.tree import Site, Tree, joint_moving

_ALONG_THE_BONE = 0.8  # cosine; a joint whose axis is closer to the bone than this only twists it
_CLUSTER = 0.16  # of a limb's length; joints this close together make one wrist or ankle
_WIDE = 0.6  # of the widest range in a ball, up to half a turn
_END_WORDS = re.compile("hand|palm|gripper|effector|tool|tcp", re.IGNORECASE)


@dataclass(frozen=True)
class Limb:
    """An arm or a leg. Each site is at a joint centre, with the world's axes in a T-pose facing +x."""

    root: Site  # shoulder or hip
    middle: Site  # elbow or knee; it turns with the upper segment
    end: Site  # wrist or ankle
    upper: float  # metres
    lower: float
    joints: tuple[int, ...]  # from the trunk to the end
    collar_joints: tuple[int, ...]  # those that carry the root about
    middle_joints: tuple[int, ...]  # the elbow's or knee's: the hinge, and others where it is built as a ball
    hinge: int
    straight: float  # the hinge's position when the limb is straight
    flexion: float  # 1 or -1: the way that the hinge turns to bend the limb

    @cached_property
    def length(self) -> float:
        """Metres from the root to the end, when it is straight."""
        return self.upper + self.lower

    @cached_property
    def root_joints(self) -> tuple[int, ...]:
        """Those of the shoulder or the hip: after the collar's, and before the elbow's or knee's."""
        return self.joints[len(self.collar_joints) : self.joints.index(self.middle_joints[0])]

    @cached_property
    def end_joints(self) -> tuple[int, ...]:
        """The joints beyond the elbow or knee: the wrist's or the ankle's."""
        return self.joints[self.joints.index(self.middle_joints[-1]) + 1 :]


class LimbLayout:
    """Where a branch's joint centres are, in the world of the kinematics that it was read from."""

    def __init__(
        self, tree: Tree, kinematics: Kinematics, points: dict[int, Vector], given: Mapping[str, str], forward: Vector
    ) -> None:
        """`points` are its joints, by body from the trunk. `given` has the links named as its root, middle or end."""
        self._tree = tree
        self._kinematics = kinematics
        self._points = points
        chain = list(points)
        self._axes = {body: kinematics.axis(body) for body in chain}
        bodies = {part: tree.site(link).body for part, link in given.items()}
        for part, body in bodies.items():
            if body not in (chain[1:] if part == "middle" else chain):
                raise SettingsError(f"link {given[part]!r} is not on the limb that it was given for")
        given_points = {part: kinematics.pose(tree.site(link)).position for part, link in given.items()}

        tip = given_points.get("end", self._tip(chain[-1]))
        likeliest = bodies.get("middle") or self._likeliest_hinge(chain, tip)
        self.middle = self._points[likeliest]
        self.middle_bodies = self._ball_around(likeliest, tip) or [likeliest]
        self.hinge = self._bending_hinge(forward) if len(self.middle_bodies) > 1 else likeliest
        above, below = chain[: chain.index(self.middle_bodies[0])], chain[chain.index(self.middle_bodies[-1]) + 1 :]
        swinging = [body for body in above if self._swings(body)]
        self.root_body = bodies.get("root") or (swinging or above)[-1]
        self.root = given_points.get("root", self._points[self.root_body])
        self.end_body, self.end = (bodies["end"], tip) if "end" in given else self._wrist(below, tip)
        self.chain = chain[: chain.index(self.end_body) + 1]
        self.collar = above[:-3]
        self.below = [body for body in below if body in self.chain]

        self.axis = self._axes[self.hinge]
        upper, lower = (across(bone, self.axis) for bone in (self.middle - self.root, self.end - self.middle))
        self.to_straight = math.atan2(self.axis @ cross(lower, upper), lower @ upper)
        self.straight = float(kinematics.configuration.positions[joint_moving(self.hinge)]) + self.to_straight

    def flexion_by_range(self) -> float:
        """The way that the hinge's range lets it bend much further: 1, -1, or 0 when neither."""
        joint = self._tree.joint_of(self.hinge)
        ahead, behind = (min(room, math.pi) for room in (joint.upper - self.straight, self.straight - joint.lower))
        return float(np.sign(ahead - behind)) if abs(ahead - behind) > 0.35 else 0.0

    def bends_toward(self) -> Vector:
        """Where the end of the straight limb goes when the hinge turns the positive way."""
        return cross(self.axis, unit(self.middle - self.root))

    def site(self, body: int, pose: Pose) -> Site:
        """The site on this body that is now at this pose in the world."""
        return site_at(self._tree, self._kinematics, self._tree.joint_of(body).child, pose)

    def _likeliest_hinge(self, chain: Chain, tip: Vector) -> int:
        """The joint with the longest lever arm on both the limb's start and its tip."""
        places = {tuple(self._kinematics.body_pose(body).position.round(4)) for body in chain}
        if len(chain) >= 6 and len(places) > 2:  # there is a wrist, and a long hand must not pass it off as the elbow
            tip = self._points[chain[-1]]

        def lever_arm(body: int) -> float:
            ends = self._points[chain[0]], self._points[chain[1]], tip
            is_revolute = self._tree.joint_of(body).kind != "prismatic"
            return is_revolute * min(length(across(end - self._points[body], self._axes[body])) for end in ends)

        return max(chain[2:] or chain[1:], key=lever_arm)

    def _ball_around(self, hinge: int, tip: Vector) -> Chain:
        """The joints at the hinge's point, if two of them bend the limb. One that only twists a bone makes no ball."""
        turning = [body for body in self._points if self._tree.joint_of(body).kind != "prismatic"]
        origins = {body: self._kinematics.body_pose(body).position for body in self._points}
        ball = [body for body in turning if length(origins[body] - origins[hinge]) < SAME_POINT]
        start, *_ = self._points.values()
        bones = unit(self.middle - start), unit(tip - self.middle)
        bending = [body for body in ball if all(abs(self._axes[body] @ bone) < _ALONG_THE_BONE for bone in bones)]
        return ball if len(bending) > 1 and ball[0] != next(iter(self._points)) else []

    def _bending_hinge(self, forward: Vector) -> int:
        """Of a ball's joints with a wide range, the one that swings the limb most nearly forward and back."""
        start, *_ = self._points.values()
        swings = {body: cross(self._axes[body], unit(self.middle - start)) for body in self.middle_bodies}
        joints = {body: self._tree.joint_of(body) for body, swing in swings.items() if length(swing) > 0.5}
        ranges = {body: min(joint.upper - joint.lower, math.pi) for body, joint in joints.items()}
        wide = [body for body in ranges if ranges[body] >= _WIDE * max(ranges.values())]
        return max(wide, key=lambda body: abs(swings[body] @ forward))

    def _swings(self, body: int) -> bool:
        bone = across(self.middle - self._points[body], self._axes[self.hinge])  # its origin is anywhere on its axis
        return length(bone) > 1e-6 and abs(float(unit(bone) @ self._axes[body])) < _ALONG_THE_BONE

    def _wrist(self, below: Chain, tip: Vector) -> tuple[int, Vector]:
        upper = length(self.middle - self.root)
        far = [body for body in below if length(self._points[body] - self.middle) > 0.5 * upper]
        first = next((body for body in far if self._swings(body)), None)
        if first is None:
            return (below or self.middle_bodies)[-1], tip
        if not self._is_toe(first):  # some makers call the whole foot a toe
            far, below = ([body for body in bodies if not self._is_toe(body)] for bodies in (far, below))
        near = _CLUSTER * (upper + length(self._points[first] - self.middle))
        last = [body for body in far if length(self._points[body] - self._points[first]) <= near][-1]
        for body in below[below.index(last) + 1 : 3]:  # motors in a row spread a small wrist or ankle further
            if not self._completes(below[: below.index(body)], body):
                break
            last = body
        return last, self._level_with_pitch(last, below[: below.index(last)])

    def _level_with_pitch(self, body: int, above: Chain) -> Vector:
        """A joint's point, slid along its axis to the axis of a joint `above` that is parallel to the hinge.

        An ankle's roll motor often sits behind its pitch axis. From its origin, a straight leg would look bent.
        """
        point, axis, hinge = self._points[body], self._axes[body], self._axes[self.hinge]
        ahead = unit(cross(hinge, point - self.middle))
        pitch = next((each for each in above if abs(self._axes[each] @ hinge) > _ALONG_THE_BONE), None)
        if pitch is None or abs(axis @ ahead) < _ALONG_THE_BONE:
            return point
        return np.asarray(point + axis * ((self._points[pitch] - point) @ axis))

    def _is_toe(self, body: int) -> bool:
        return "toe" in self._tree.joint_of(body).name.lower()

    def _completes(self, wrist: Chain, body: int) -> bool:
        """Whether this joint gives the wrist or ankle an axis that it lacks, and is no jaw or toe."""
        joint, masses = self._tree.joint_of(body), [self._tree.pinocchio.inertias[b].mass for b in (wrist[-1], body)]
        is_new = all(abs(self._axes[body] @ self._axes[other]) < _ALONG_THE_BONE for other in wrist)
        return (
            is_new
            and joint.kind != "prismatic"
            and not DIGIT_WORDS.search(joint.name)
            and masses[1] >= SLIGHT * masses[0]
        )

    def _tip(self, body: int) -> Vector:
        """Where a limb ends that has no wrist: at a frame named for it, or as far as its last link goes."""
        pose = self._kinematics.body_pose(body)
        centre = self._tree.pinocchio.inertias[body].lever
        frames = [self._tree.site(link) for link in self._tree.links_of(body) if _END_WORDS.search(link)]
        places: list[Array] = [site.placement.translation for site in frames if "touch" not in site.link.lower()]
        tip = max(places, key=length, default=np.zeros(3))
        if length(tip) <= length(centre):
            surface = self._tree.surface(body)
            direction = unit(centre if length(centre) or not len(surface) else surface.mean(0))
            # Mass gathers at a link's motor, so twice the way to its centre is still inside it.
            tip = direction * max(2 * length(centre), 0.85 * (surface @ direction).max(initial=0))
        return pose.apply(tip)


def site_at(tree: Tree, kinematics: Kinematics, link: str, pose: Pose) -> Site:
    """The site on `link` that is now at this pose in the world."""
    site = tree.site(link)
    return site.moved(kinematics.pose(site).inverse() @ pose)
