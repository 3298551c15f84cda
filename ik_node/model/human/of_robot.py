"""A person's bones, fitted to a model that has only links and joints.

A robot's hip or shoulder is several hinges that miss each other by centimetres, and a bone's is one ball. So each
limb is solved again, to put its wrist or ankle at the robot's, and the elbow or knee takes up the difference.
"""

import math

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import (
    FORWARD,
    LEFT,
    LEVEL,
    UP,
    Array,
    Vector,
    across,
    angle_about,
    distance,
    from_rotation_vector,
    swing,
    unit,
)
from ik_node.model.anatomy import Anatomy
from ik_node.model.human.skeleton import ARM, LEG, NECK, TRUNK, Bone, HumanSkeleton, capitalised
from ik_node.model.kinematics import Kinematics
from ik_node.model.limb import Limb
from ik_node.model.model import Model
from ik_node.model.proportions import measure
from ik_node.model.roles import OUTWARD, SIDES
from ik_node.model.tree import Site, body_moved_by

_SAME_PLACE = 0.01  # metres between joints that make one ball
_BEND_BIAS = 0.1  # of a limb's length, by which its middle is drawn to the side that it bends to
_FOREARM_SHARE = 0.5  # of the wrist's roll, so that a skin without twist bones is not wrung at the wrist


class RobotSkeleton(HumanSkeleton):
    """It has no fingers or toes. The skeleton depends only on the model, so that all of its takes share one."""

    def __init__(self, model: Model, anatomy: Anatomy) -> None:
        self._model, self._zero = model, model.kinematics(model.neutral())
        self.bones, self._sites = [], list[Site]()
        self._limbs: list[tuple[int, Limb]] = []  # each with its upper bone
        self._add(TRUNK[0], -1, anatomy.pelvis)
        spine = self._vertebrae(anatomy.pelvis, anatomy.chest) or [anatomy.pelvis.moved(Pose(UP * _SAME_PLACE))]
        for part, site in zip(TRUNK[1:], spine, strict=False):
            chest = self._add(part, len(self.bones) - 1, site)
        head = anatomy.head or anatomy.chest.moved(Pose(UP * measure(model).neck))
        for part, site in zip(NECK, self._vertebrae(anatomy.chest, head)[:-1], strict=False):
            self._add(part, chest, site)
        self._add(NECK[-1], len(self.bones) - 1, head)
        for side, outward, arm, leg in zip(SIDES, OUTWARD, anatomy.arms, anatomy.legs, strict=True):
            collar = chest
            for joint in arm.collar_joints[-1:]:
                body = body_moved_by(joint)
                collar = self._add(side + ARM[0], chest, self._site_on(body, body, anatomy.chest))
            self._add_limb([side + part for part in ARM[1:]], collar, arm, outward * LEFT)
            self._add_limb([side + part for part in LEG[:-1]], 0, leg, -UP)
        shift = UP * (anatomy.soles[1].depth - self.bones[-1].point[2]) - LEVEL * self.bones[0].point
        self.bones = [bone._replace(point=bone.point + shift) for bone in self.bones]
        self._offsets = self.offsets()

    def in_world(self, kinematics: Kinematics) -> tuple[Vector, Array]:
        poses = list(map(kinematics.pose, self._sites))
        rotations = np.array([pose.rotation for pose in poses])
        for upper, limb in self._limbs:
            above = self._ancestry(upper)[1:]
            root = poses[0].position + sum(rotations[self.bones[bone].parent] @ self._offsets[bone] for bone in above)
            is_arm = self.bones[upper].part.endswith(ARM[1])
            own_middle, end = poses[upper], poses[upper + 2].position
            pole = own_middle.apply(_BEND_BIAS * limb.length * (-FORWARD if is_arm else FORWARD))
            middle = _middle(limb, root, end, pole)
            rotation = rotations[upper]
            for bone, vector in ((upper, middle - root), (upper + 1, end - middle)):
                rotation = rotations[bone] = swing(rotation @ self._offsets[bone + 1], vector) @ rotation
            if is_arm:
                wrist = rotation.T @ rotations[upper + 2]
                roll = angle_about(LEFT, FORWARD, swing(wrist @ LEFT, LEFT) @ wrist @ FORWARD)
                rotations[upper + 1] = rotation @ from_rotation_vector(_FOREARM_SHARE * roll * LEFT)
        return poses[0].position, rotations

    def _ancestry(self, bone: int) -> list[int]:
        return [*self._ancestry(self.bones[bone].parent), bone] if bone >= 0 else []

    def _add(self, part: str, parent: int, site: Site, offset: Vector | None = None) -> int:
        """A bone that turns as the site does. Without an `offset` from its parent, its joint is at the site."""
        if offset is None:
            above = self._zero.pose(self._sites[parent] if parent >= 0 else site)
            offset = above.inverse().apply(self._zero.pose(site).position)
        self.bones.append(
            Bone(part, capitalised(part), parent, offset + (self.bones[parent].point if self.bones else 0))
        )
        self._sites.append(site)
        return len(self.bones) - 1

    def _add_limb(self, parts: list[str], parent: int, limb: Limb, along: Vector) -> None:
        root = self._zero.pose(self._sites[parent]).inverse().apply(self._zero.pose(limb.root).position)
        upper = self._add(parts[0], parent, limb.middle, root)
        self._add(parts[1], upper, limb.middle, limb.upper * along)
        self._add(parts[2], upper + 1, limb.end, limb.lower * along)
        self._limbs.append((upper, limb))

    def _vertebrae(self, start: Site, end: Site) -> list[Site]:
        """Up to two bones for the joints between these sites, divided where the joints are furthest apart."""
        down, up = (self._model.tree.ancestry(site.body) for site in (start, end))
        shared = len(set(down) & set(up))
        # A robot that is rooted at its chest has its waist's joints the other way round.
        steps = [(self._model.tree.parent(body), body) for body in down[: shared - 1 : -1]]
        steps += [(body, body) for body in up[shared:]]
        sites = [self._site_on(body, pivot, end) for body, pivot in steps]
        points = [self._zero.pose(site).position for site in sites]
        gaps = list(map(distance, points, points[1:]))
        return [sites[int(np.argmax(gaps))], sites[-1]] if max(gaps, default=0) > _SAME_PLACE else sites[-1:]

    def _site_on(self, body: int, pivot: int, axes: Site) -> Site:
        """Fixed to `body`: at the joint of the body `pivot`, and turned as `axes` is while the joints are at zero."""
        link = self._model.site(self._model.tree.links_of(body)[0])
        wanted = Pose(self._zero.body_pose(pivot).position, self._zero.pose(axes).rotation)
        return link.moved(self._zero.pose(link).inverse() @ wanted)


def _middle(limb: Limb, root: Vector, end: Vector, pole: Vector) -> Vector:
    """Where the elbow or knee is, by the law of cosines, on the side of `pole`. Out of reach, the limb is straight."""
    span, direction = max(distance(root, end), 1e-9), unit(end - root)
    along = float(np.clip((limb.upper**2 - limb.lower**2 + span**2) / (2 * span), -limb.upper, limb.upper))
    return root + along * direction + math.sqrt(limb.upper**2 - along**2) * unit(across(pole - root, direction))
