"""Finds the fingertips of a capture's skeleton."""

from typing import NamedTuple

import numpy as np

from ik_node.geometry.rotations import Rotation, Vector, any_normal, from_x_and_z, length, unit
from ik_node.model.avatar.body_map import LAST_PHALANX, find_fingers
from ik_node.model.bone_axes import Poses
from ik_node.model.roles import FINGERS, SIDES
from ik_node.model.skeleton import Humanoid, Skeleton

_FEWEST = 3  # fingers. With fewer it is a mitten, as in CMU's files, whose fingers were never captured.
_BACKWARD = -0.5  # the cosine of a bend that no last joint has; some programs turn one hand's End Sites round


class Fingertip(NamedTuple):
    """It is fixed to a finger's last bone."""

    wrist: int
    bone: int
    offset: Vector  # in that bone's axes

    @property
    def frame(self) -> Rotation:
        """In the bone's axes, with x along it."""
        return from_x_and_z(self.offset.tolist(), any_normal(self.offset).tolist())


def find_fingertips(skeleton: Skeleton, body: Humanoid, rest: Poses, motion: Poses) -> dict[str, Fingertip]:
    """By name: all five of a hand, or none. A finger that the skeleton lacks moves as the one beside it."""
    ahead = np.cross(skeleton.across(body.arms), skeleton.points[body.head] - skeleton.points[body.pelvis])
    tips = {}
    for side, (_, _, wrist) in zip(SIDES, body.arms, strict=True):
        fingers = find_fingers(skeleton, wrist, ahead, list(map(bool, skeleton.names)))
        if len(fingers) < _FEWEST or not fingers.keys() >= {"thumb", "index"}:
            continue
        for finger in FINGERS:
            if finger in fingers:
                tip = Fingertip(wrist, fingers[finger][-1], _offset(skeleton, rest, motion, fingers[finger][-1]))
            tips[f"{side}_{finger}_tip"] = tip
    return tips


def _offset(skeleton: Skeleton, rest: Poses, motion: Poses, last: int) -> Vector:
    """To the joint that ends the bone. Without one that has a length, the finger goes straight on in the rest pose."""
    onward = LAST_PHALANX * rest.seen_from(last, rest.vector(skeleton.parents[last], last))
    ends = (rest.seen_from(last, rest.vector(last, child)) for child in skeleton.children[last])
    end = next((end for end in ends if length(end) > 0.1 * length(onward)), onward)
    usual = motion.seen_from(last, motion.vector(skeleton.parents[last], last))
    return -end if unit(end) @ unit(usual) < _BACKWARD else end
