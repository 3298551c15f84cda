"""How each bone of a skeleton would lie in a T-pose, whatever its rest pose and its roll."""

from typing import NamedTuple

import numpy as np

from ik_node.geometry.rotations import (
    Array,
    Rotation,
    Vector,
    across,
    cross,
    directions,
    from_x_and_z,
    length,
    nearest_axis,
    unit,
)
from ik_node.model.roles import FINGER_WORDS, OUTWARD, SIDES
from ik_node.model.skeleton import Humanoid, Limb, Skeleton

_NEAR_AXIS = 0.87  # a cosine. Riggers build on the axes, so a direction this near to one is meant to be it.
_BENT = 0.15  # the sine of a bend that shows a hinge's axis
_NEARLY_STRAIGHT = 0.9  # the cosine of a bend in the rest pose that is the skeleton's build, and no flexion


class Poses(NamedTuple):
    """Every bone's pose in the world, over several frames."""

    positions: Array  # (frames, bones, 3)
    rotations: Array  # (frames, bones, 3, 3)

    def middle(self, limbs: tuple[Limb, Limb], joint: int = 0) -> Array:
        """(frames, 3): midway between the two limbs' first, second or third joints."""
        return np.asarray(self.positions[:, [limb[joint] for limb in limbs]].mean(1))

    def vector(self, start: int, end: int) -> Array:
        """(frames, 3): from one bone's joint to another's."""
        return np.asarray(self.positions[:, end] - self.positions[:, start])

    def seen_from(self, bone: int, vectors: Array) -> Vector:
        """The mean of a vector for each frame, in the bone's axes."""
        return np.asarray(np.einsum("fij,fi->j", self.rotations[:, bone], vectors) / len(vectors))


def is_a_pose(rest: Poses, body: Humanoid) -> bool:
    """Whether the rest pose is a standing body. Some skeletons rest with every bone along one axis."""
    trunk = unit((rest.middle(body.arms) - rest.middle(body.legs))[0])
    legs = [unit(rest.vector(leg[2], leg[0])[0]) @ trunk for leg in body.legs]
    wide = [rest.vector(right[joint], left[joint])[0] for left, right in (body.arms, body.legs) for joint in (0, 2)]
    return bool(min(legs) > 0.7 and all(unit(vector) @ unit(wide[0]) > 0.9 for vector in wide))


def t_pose_frames(
    skeleton: Skeleton, body: Humanoid, rest: Poses, motion: Poses, up: Vector
) -> dict[str, tuple[int, Rotation]]:
    """By role: the bone that it turns with, and its T-pose frame in that bone's axes."""
    neutral = rest if is_a_pose(rest, body) else motion
    spine = neutral.middle(body.arms) - neutral.middle(body.legs)
    shoulders, hips = (neutral.vector(right[0], left[0]) for left, right in (body.arms, body.legs))
    frames = {}
    leftward = {"pelvis": hips, "chest": shoulders, "head": shoulders}
    for role, bone in zip(leftward, (body.pelvis, body.chest, body.head), strict=True):
        y, z = (_snapped(neutral.seen_from(bone, vector)) for vector in (leftward[role], spine))
        frames[role] = bone, from_x_and_z(cross(y, z).tolist(), z.tolist())
    ahead = np.cross(shoulders, spine)
    for side, outward, arm, leg in zip(SIDES, OUTWARD, body.arms, body.legs, strict=True):
        upper, along, hinge = _upper_bone(skeleton, arm, motion, neutral, ahead)
        frames[f"{side}_elbow"] = upper, _arm_frame(along, cross(hinge, along), outward)
        usual = [neutral.seen_from(arm[2], vector) for vector in (neutral.vector(*arm[1:]), ahead)]
        fingers, thumb = usual if neutral is rest else _unrolled(arm, upper, along, hinge, motion)
        frames[f"{side}_hand"] = arm[2], _arm_frame(*_hand(skeleton, arm, neutral, _snapped(fingers), thumb), outward)
        upper, along, hinge = _upper_bone(skeleton, leg, motion, neutral, -ahead)
        frames[f"{side}_knee"] = upper, from_x_and_z(cross(along, hinge).tolist(), (-along).tolist())
        frames[f"{side}_foot"] = leg[2], _foot(skeleton, leg, motion, neutral, ahead, up)
    return frames


def _upper_bone(
    skeleton: Skeleton, limb: Limb, motion: Poses, neutral: Poses, bends_toward: Array
) -> tuple[int, Vector, Vector]:
    """The bone, its direction and the hinge's axis. A limb that never bends is taken to bend as usual."""
    bone = skeleton.parents[limb[1]]
    upper, lower = (directions(motion.vector(*ends)) for ends in (limb[:2], limb[1:]))
    along = unit(motion.seen_from(bone, upper))
    usual = unit(cross(along, unit(neutral.seen_from(bone, bends_toward))))
    at_rest = unit(neutral.seen_from(bone, neutral.vector(*limb[1:])))
    # A straight limb's joints need not be in line: SMPL-X's knees lie 4 cm outward. So it bends from its rest pose.
    rests_straight = neutral is not motion and at_rest @ along > _NEARLY_STRAIGHT
    straight = motion.rotations[:, bone] @ at_rest if rests_straight else upper
    bends = np.cross(straight, lower)
    if len(bends) < 2 or length(motion.seen_from(bone, bends)) < _BENT:
        return bone, along, usual
    # A fitted limb gives a little in every direction, so the deep bends count most.
    hinge = motion.seen_from(bone, bends * (bends**2).sum(1, keepdims=True))
    if not rests_straight or hinge @ usual < 0:  # with no flexion from a straight pose, only the bones' plane is known
        hinge = motion.seen_from(bone, np.cross(upper, lower))
    return bone, along, unit(hinge)


def _unrolled(arm: Limb, upper: int, along: Vector, hinge: Vector, motion: Poses) -> tuple[Vector, Vector]:
    """The wrist's axes toward the fingers and the thumb. With the forearm unrolled, the elbow bends to the thumb."""
    forearm = motion.vector(arm[1], arm[2])
    fingers = nearest_axis(motion.seen_from(arm[2], forearm))
    if fingers @ along > _NEAR_AXIS:  # the bones share their axes, so zero rotation is no roll
        return fingers, nearest_axis(cross(hinge, along))
    bend = motion.seen_from(arm[2], np.cross(motion.rotations[:, upper] @ hinge, forearm))
    return fingers, nearest_axis(across(bend, fingers))


def _hand(skeleton: Skeleton, arm: Limb, neutral: Poses, along: Vector, usual: Vector) -> tuple[Vector, Vector]:
    """The directions of the fingers and of the thumb's side, in the wrist's axes. Without fingers, that is `usual`."""
    wrist, below = arm[2], skeleton.below(arm[2])
    thumb, index, little = (
        [bone for bone in below if FINGER_WORDS[name].search(skeleton.names[bone])]
        for name in ("thumb", "index", "little")
    )

    def toward(bone: int, start: int = wrist) -> Vector:
        return neutral.seen_from(wrist, neutral.vector(start, bone))

    if index and little:
        return along, _snapped(across(toward(index[:2][-1], little[:2][-1]), along))
    side = unit(across(usual, along))
    if thumb and length(vector := across(toward(skeleton.chain(thumb[0])[-1]), along)) and unit(vector) @ side < 0.5:
        side = vector
    return along, _snapped(side)


def _foot(skeleton: Skeleton, leg: Limb, motion: Poses, neutral: Poses, ahead: Array, up: Vector) -> Rotation:
    """It is flat when it is low, under an upright shin. Rest poses often stand on the feet's edges, or on tiptoe."""
    ankle, shins = leg[2], directions(motion.vector(leg[2], leg[1]))
    heights = motion.positions[:, ankle] @ up
    is_flat = (shins @ up > 0.9) & (heights <= np.quantile(heights, 0.35))
    z = motion.seen_from(ankle, up * is_flat[:, None] if is_flat.any() else shins)
    toes = across(motion.seen_from(ankle, motion.vector(ankle, skeleton.chain(ankle)[-1])), unit(z))
    has_toes = length(toes) > 0.1 * length(motion.vector(ankle, leg[1])[0])
    return from_x_and_z((toes if has_toes else neutral.seen_from(ankle, ahead)).tolist(), z.tolist())


def _arm_frame(along: Vector, ahead: Vector, outward: float) -> Rotation:
    return from_x_and_z(across(ahead, along).tolist(), cross(ahead, outward * along).tolist())


def _snapped(vector: Vector) -> Vector:
    vector = unit(vector)
    return nearest_axis(vector) if np.abs(vector).max() > _NEAR_AXIS else vector
