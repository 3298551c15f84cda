"""Scales the operator's pose to the model, limb by limb."""

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import LEVEL, Vector, length
from ik_node.geometry.smoothing import smoothstep
from ik_node.model.anatomy import Anatomy
from ik_node.model.kinematics import Kinematics
from ik_node.model.proportions import Proportions
from ik_node.model.roles import CHEST, FEET, HANDS, HEAD, OUTWARD, PELVIS
from ik_node.operator.body import Body
from ik_node.operator.estimation.features import PARTS

_HANDS_APART = (0.2, 0.45)  # operator's arm lengths, between which hands go from meeting to independent


class Retargeter:
    """Travel is scaled by leg length, about the place where the operator was first seen."""

    def __init__(self, anatomy: Anatomy, shape: Proportions, rest: Kinematics) -> None:
        self._shape = shape
        pelvis, chest = rest.pose(anatomy.pelvis), rest.pose(anatomy.chest)
        self._chest_ahead = float((chest.position - pelvis.position) @ pelvis.rotation[:, 0])
        head = rest.pose(anatomy.head) if anatomy.head else chest
        self._head_ahead = float((head.position - chest.position) @ pelvis.rotation[:, 0])
        self._scale, self._shift = 1.0, np.zeros(3)
        self._operator: Proportions | None = None
        self._is_alike = False  # one scale fits all of the model

    def scaled(self, body: Body, operator: Proportions) -> Body:
        """The operator's body at the model's proportions, in the world."""
        if body.exact:
            return body
        shape, poses = self._shape, list(body.poses)
        head, pelvis, chest = poses[HEAD], poses[PELVIS], poses[CHEST]
        scale = shape.hip_height / operator.hip_height
        if scale != self._scale:  # the size is still being found, and that must not move anyone
            self._shift = self._shift + (self._scale - scale) * head.position * LEVEL
            self._scale = scale

        if operator is not self._operator:
            self._operator = operator
            self._is_alike = shape.is_like(operator, 1e-6) and abs(self._chest_ahead) + abs(self._head_ahead) < 1e-6
        if self._is_alike:
            poses[:PARTS] = [Pose(position * scale + self._shift, rotation) for position, rotation in poses[:PARTS]]
            return body._replace(poses=poses)

        hips = pelvis.position * scale + self._shift
        shoulders = hips + (chest.position - pelvis.position) * (shape.trunk / operator.trunk)
        shoulders += chest.rotation[:, 0] * self._chest_ahead
        skull = shoulders + (head.position - chest.position) * (shape.neck / operator.neck)
        poses[PELVIS], poses[CHEST] = Pose(hips, pelvis.rotation), Pose(shoulders, chest.rotation)
        poses[HEAD] = Pose(skull + chest.rotation[:, 0] * self._head_ahead, head.rotation)

        wider = pelvis.rotation[:, 1] * LEVEL * (shape.hip - scale * operator.hip)
        for foot, outward in zip(FEET, OUTWARD, strict=True):
            position, rotation = poses[foot]
            taller = rotation[:, 2] * (shape.ankle - scale * operator.ankle)
            poses[foot] = Pose(position * scale + self._shift + taller + wider * outward, rotation)
        for hand, position in zip(HANDS, self._hands(body, operator), strict=True):
            poses[hand] = Pose(shoulders + position, poses[hand].rotation)
        return body._replace(poses=poses)

    def _hands(self, body: Body, operator: Proportions) -> tuple[Vector, Vector]:
        """From between the shoulders. Each arm extends as the operator's does, but hands that meet still meet."""
        chest, scale = body.poses[CHEST], self._shape.arm / operator.arm
        left, right = (body.poses[hand].position - chest.position for hand in HANDS)
        apart = smoothstep(length(left - right) / operator.arm, *_HANDS_APART)
        wider = chest.rotation[:, 1] * (apart * (self._shape.shoulder - scale * operator.shoulder))
        return left * scale + wider, right * scale - wider
