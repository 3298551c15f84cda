"""Scales the operator's pose to the model, limb by limb."""

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import LEVEL, Vector, from_x_and_z, length, unit
from ik_node.geometry.smoothing import smoothstep
from ik_node.model.anatomy import Anatomy
from ik_node.model.kinematics import Kinematics
from ik_node.model.proportions import Proportions
from ik_node.model.roles import CHEST, ELBOWS, FEET, HANDS, HEAD, KNEES, OUTWARD, PELVIS
from ik_node.operator.body import Body, limb_roots
from ik_node.operator.estimation.features import PARTS
from ik_node.operator.estimation.limbs import BONE_TO_T_POSE

_HANDS_APART = (0.2, 0.45)  # operator's arm lengths, between which hands go from meeting to independent
_HALF_FOOT = 0.045  # metres from a person's ankle to the inner edge of their sole
_ON_UPPER_BONE = (-0.35, -0.15)  # radians by which a tracker lies nearer to the upper bone than to the lower


class Retargeter:
    """Travel is scaled by leg length, about the place where the operator was first seen."""

    def __init__(
        self, anatomy: Anatomy, shape: Proportions, rest: Kinematics, follows_bones: bool, one_to_one: bool
    ) -> None:
        """With `follows_bones`, a limb whose elbow or knee is tracked points each bone as the operator does.

        With `one_to_one`, the hands move as far as the operator's do, whatever the arms' lengths.
        """
        self._shape, self._follows_bones, self._one_to_one = shape, follows_bones, one_to_one
        pelvis, chest = rest.pose(anatomy.pelvis), rest.pose(anatomy.chest)
        self._chest_ahead = float((chest.position - pelvis.position) @ pelvis.rotation[:, 0])
        head = rest.pose(anatomy.head) if anatomy.head else chest
        self._head_ahead = float((head.position - chest.position) @ pelvis.rotation[:, 0])
        self._half_foot = -float(anatomy.soles[0].outline[:, 1].min()) if anatomy.soles and follows_bones else -np.inf
        self._scale, self._shift = 1.0, np.zeros(3)
        self._operator: Proportions | None = None
        self._is_alike = False  # one scale fits all of the model

    def arm_scale(self, operator: Proportions) -> float:
        """Metres that the model's hands move for each metre of the operator's."""
        return 1.0 if self._one_to_one else self._shape.arm / operator.arm

    def scaled(self, body: Body, operator: Proportions) -> Body:
        """The operator's body at the model's proportions, in the world."""
        if body.exact:
            return body._replace(in_room=tuple(body.poses[role].position for role in (HEAD, *HANDS)))
        shape, poses = self._shape, list(body.poses)
        head, pelvis, chest = poses[HEAD], poses[PELVIS], poses[CHEST]
        scale = shape.hip_height / operator.hip_height
        if scale != self._scale:  # the size is still being found, and that must not move anyone
            self._shift = self._shift + (self._scale - scale) * head.position * LEVEL
            self._scale = scale

        if operator is not self._operator:
            self._operator = operator
            self._is_alike = shape.is_like(operator, 1e-6) and abs(self._chest_ahead) + abs(self._head_ahead) < 1e-6
        if self._is_alike and not (self._follows_bones or self._one_to_one):
            poses[:PARTS] = [Pose(position * scale + self._shift, rotation) for position, rotation in poses[:PARTS]]
            return body._replace(poses=poses)

        hips = pelvis.position * scale + self._shift
        shoulders = hips + (chest.position - pelvis.position) * (shape.trunk / operator.trunk)
        shoulders += chest.rotation[:, 0] * self._chest_ahead
        skull = shoulders + (head.position - chest.position) * (shape.neck / operator.neck)
        poses[PELVIS], poses[CHEST] = Pose(hips, pelvis.rotation), Pose(shoulders, chest.rotation)
        poses[HEAD] = Pose(skull + chest.rotation[:, 0] * self._head_ahead, head.rotation)

        # Wider hips need a wider stance, and so do wider feet, or one would have to climb over the other to pass it.
        aside = max(shape.hip - scale * operator.hip, self._half_foot - scale * _HALF_FOOT)
        wider = pelvis.rotation[:, 1] * LEVEL * aside
        for foot, outward in zip(FEET, OUTWARD, strict=True):
            position, rotation = poses[foot]
            taller = rotation[:, 2] * (shape.ankle - scale * operator.ankle)
            poses[foot] = Pose(position * scale + self._shift + taller + wider * outward, rotation)
        roots, arm_scale = limb_roots(body.poses, operator), self.arm_scale(operator)
        reaches = [(body.poses[hand].position - root) * arm_scale for hand, root in zip(HANDS, roots, strict=False)]
        for index, role in enumerate(ELBOWS + KNEES if self._follows_bones else ()):
            if share := body.tracked[role]:
                upper, lower = _bones(body, index, roots[index])
                rotation = from_x_and_z(body.bend_axes[index].tolist(), upper.tolist()).dot(BONE_TO_T_POSE[index])
                poses[role] = Pose(poses[role].position, rotation)
                if role in ELBOWS and not self._one_to_one:
                    reaches[index] += share * (upper * shape.upper_arm + lower * shape.forearm - reaches[index])
        # Each arm extends as the operator's does, but hands that meet still meet.
        apart = length(body.poses[HANDS[0]].position - body.poses[HANDS[1]].position) / operator.arm
        width = operator.shoulder * shape.arm / operator.arm
        width += smoothstep(apart, *_HANDS_APART) * (shape.shoulder - width)
        if self._one_to_one:  # the two poses agree where the elbows are square, in the middle of both workspaces
            longer = np.array([shape.forearm - operator.forearm, 0, operator.upper_arm - shape.upper_arm])
            width, reaches = operator.shoulder, [reach + chest.rotation.dot(longer) for reach in reaches]
        for hand, outward, reach in zip(HANDS, OUTWARD, reaches, strict=True):
            poses[hand] = Pose(shoulders + chest.rotation[:, 1] * (outward * width) + reach, poses[hand].rotation)
        in_room = tuple(body.poses[role].position * arm_scale for role in (HEAD, *HANDS))
        return body._replace(poses=poses, in_room=in_room)


def _bones(body: Body, index: int, root: Vector) -> tuple[Vector, Vector]:
    """The unit directions of a limb's two bones, from its middle tracker.

    A shoulder's place is only a guess, so the tracker's own direction is taken, unless it is worn below the joint.
    """
    (middle, rotation), end = body.poses[(*ELBOWS, *KNEES)[index]], body.poses[(*HANDS, *FEET)[index]].position
    upper, lower = unit(middle - root), unit(end - middle)
    own = rotation.dot(BONE_TO_T_POSE[index][2])
    return unit(upper + smoothstep(length(own - lower) - length(own - upper), *_ON_UPPER_BONE) * (own - upper)), lower
