"""Orientations for the roles that are tracked by position alone."""

import math

import numpy as np

from ik_node.chains.two_bone import upper_bone
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import (
    FORWARD,
    LEVEL,
    UP,
    Array,
    Rotation,
    Vector,
    cross,
    from_heading,
    from_x_and_z,
    heading,
    swing,
    unit,
)
from ik_node.geometry.smoothing import decay_factor
from ik_node.model.proportions import Proportions
from ik_node.model.roles import CHEST, ELBOWS, FEET, HANDS, HEAD, KNEES, OUTWARD, PELVIS, ROLES
from ik_node.operator.body import limb_roots
from ik_node.operator.estimation.limbs import BONE_TO_T_POSE
from ik_node.operator.tracking.tracked import Tracked

_TURN_HALF_LIFE = 0.15  # seconds; it evens out the swing of a stride
_WIDTH = 0.5  # metres; a left-to-right line of this length turns the body at that half-life, and a shorter one slower
_USUAL_REACH = unit(FORWARD - UP)
_USUAL_BENDS = [np.array([0, -math.cos(0.4), -outward * math.sin(0.4)]) for outward in OUTWARD]  # elbows a little out
_SOFTNESS = 0.05  # the share of an arm's length over which it eases straight, or the hand would flick
_STRAIGHT = 0.2  # the sine of a bend below which a joint's position no longer shows its axis


class Orientations:
    """Each method changes the poses of those roles, in the world, and leaves all others as they are."""

    def __init__(self, unoriented: frozenset[str]) -> None:
        self._roles = {ROLES.index(role) for role in unoriented}
        self._forward: Vector | None = None

    def upright(self, tracked: Tracked, dt: float) -> Tracked:
        """With each one level, and facing as the other trackers imply. It is what the networks may take as given."""
        forward = self._implied_forward(tracked)
        if self._forward is not None:
            forward = forward + (_WIDTH * self._forward - forward) * decay_factor(_TURN_HALF_LIFE, dt)
        self._forward = unit(forward)
        facing = from_heading(math.atan2(forward[1], forward[0]))
        poses = [
            Pose(pose.position, facing) if role in self._roles else pose for role, pose in enumerate(tracked.poses)
        ]
        # Only the orientation of these is used, so they are estimated. Without a head, the chest still places it.
        unknown = self._roles & {*ELBOWS, *KNEES, *[CHEST] * (tracked.weights[HEAD] == 1)}
        return tracked._replace(
            poses=poses, weights=[w * (role not in unknown) for role, w in enumerate(tracked.weights)]
        )

    def guess_from_head(self, poses: list[Pose], size: Proportions) -> None:
        """Leans the pelvis halfway toward the head, and lays each hand along a forearm whose elbow hangs down."""
        if PELVIS in self._roles:
            hips, facing = poses[PELVIS]
            up = UP + unit(poses[HEAD].position - hips)
            poses[PELVIS] = Pose(hips, swing(UP, up).dot(facing))
        for side, role in enumerate(HANDS):
            if role in self._roles:
                facing = from_heading(heading(poses[HEAD].rotation))
                reach = (
                    poses[role].position
                    - poses[HEAD].position
                    - facing @ [0, OUTWARD[side] * size.shoulder, -size.neck]
                )
                axis = facing @ swing(_USUAL_REACH, reach @ facing) @ _USUAL_BENDS[side]
                poses[role] = Pose(poses[role].position, _along(reach - _upper_arm(reach, axis, size), axis, side))

    def align_limbs(self, poses: list[Pose], axes: Array, tracked: Tracked) -> None:
        """Once the trunk is known: bends each limb through its elbow or knee, in `axes`, and straightens each wrist."""
        size = tracked.calibration.operator
        limbs = zip(limb_roots(poses, size), ELBOWS + KNEES, HANDS + FEET, strict=True)
        for limb, (root, middle, end) in enumerate(limbs):
            reach, upper, weight = poses[end].position - root, poses[middle].position - root, tracked.weights[middle]
            if middle in self._roles:
                axes[limb] = unit(_STRAIGHT * unit(axes[limb]) + weight * cross(unit(upper), unit(reach - upper)))
                poses[middle] = Pose(poses[middle].position, _along(upper, axes[limb], limb))
            if end in HANDS and end in self._roles:
                upper = weight * upper + (1 - weight) * _upper_arm(reach, axes[limb], size)
                poses[end] = Pose(poses[end].position, _along(reach - upper, axes[limb], limb))

    def _implied_forward(self, tracked: Tracked) -> Vector:
        """Level, in metres. A known heading is worth 1 m, and a pair of limbs the line between them."""
        poses, weights, forward = tracked.poses, tracked.weights, np.zeros(3)
        for role in {HEAD, PELVIS, CHEST, *FEET} - self._roles:
            forward += weights[role] * from_heading(heading(poses[role].rotation))[:, 0]
        for left, right in (HANDS, ELBOWS, KNEES, FEET):
            forward += weights[left] * weights[right] * cross(poses[left].position - poses[right].position, UP)
        # Hands that meet or cross show no sides, but then they are in front.
        for role in HANDS:
            forward += weights[HEAD] * weights[role] * (poses[role].position - poses[HEAD].position) * LEVEL
        return forward


def _upper_arm(reach: Vector, axis: Vector, size: Proportions) -> Vector:
    """From the shoulder to the elbow."""
    return size.upper_arm * upper_bone(reach, axis, size.upper_arm, size.forearm, _SOFTNESS)[:, 2]


def _along(bone: Vector, axis: Vector, limb: int) -> Rotation:
    """The orientation of a segment of `limb` that lies along `bone`, and bends about `axis`."""
    return np.asarray(from_x_and_z(axis.tolist(), bone.tolist()).dot(BONE_TO_T_POSE[limb]))
