"""The tasks that make a humanoid's limbs and posture look like the operator's, under any behaviour."""

import numpy as np

from ik_node.body.body import Body
from ik_node.chains.two_bone import bend_toward
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import (
    IDENTITY,
    Array,
    Rotation,
    Vector,
    between,
    capped,
    cross,
    from_x_and_z,
    length,
)
from ik_node.geometry.smoothing import ease
from ik_node.model.anatomy import Anatomy
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.model import Model
from ik_node.model.proportions import measure
from ik_node.model.roles import CHEST, ELBOWS, FEET, HANDS, HEAD, KNEES, OUTWARD, PELVIS, ROLES
from ik_node.model.tree import Site
from ik_node.solver.tasks.frame import OrientationTask, PositionTask, RelativePositionTask
from ik_node.solver.tasks.posture import PostureTask
from ik_node.solver.tasks.task import Level, Task

import os
T = lambda n, d: float(os.environ.get(n, d))
# Weights within the shape level, in which a metre of a tracked pelvis counts 1.
END_WEIGHT = T("WE", 0.3)  # per radian of a head, a hand or a foot
_WEAK_WRIST_WEIGHT = 0.04  # a hand with under three joints must not wring the whole arm to turn
_SEGMENT_WEIGHT = T("WS", 0.1)  # per radian of an upper arm or a thigh
_EXACT_SEGMENT_WEIGHT = 0.3
_STIFFNESS = {"limb": 0.004, "spine": T("WP", 0.05), "neck": T("WN", 0.05), "collar": T("WC", 0.2), "wrist": T("WW", 0.01)}

_SOFTNESS = T("SO", 0.02)
_COLLAR_LIFT, _COLLAR_REACH = 0.25, 0.2  # the most that a shoulder rises and reaches, in half shoulder widths
_LONGEST_REACH = 0.995  # of a robot's arm, which keeps its elbow off the singularity


class Figure:
    def __init__(self, model: Model, anatomy: Anatomy, rest: Configuration) -> None:
        self.model, self.anatomy, self.rest = model, anatomy, rest
        self.shape = measure(model)
        # Only a body like a person's can put its head and hands where a person's are.
        self.is_human = bool(
            anatomy.arms and anatomy.legs and min(len(anatomy.spine_joints), len(anatomy.neck_joints)) >= 3
        ) and self.shape.is_human()
        stiffness = np.full(len(model.joint_names), _STIFFNESS["limb"])
        stiffness[list(anatomy.spine_joints)] = _STIFFNESS["spine"]
        stiffness[list(anatomy.neck_joints)] = _STIFFNESS["neck"]
        for arm in anatomy.arms:
            stiffness[list(arm.collar_joints)] = _STIFFNESS["collar"]
            stiffness[list(arm.end_joints)] = _STIFFNESS["wrist"]
        self.posture = PostureTask(rest.positions, joint_stiffness(model, stiffness), level=Level.SHAPE, half_life=0)

    def head_tasks(self, body: Body, placed: dict[int, Pose], turn: Rotation = IDENTITY) -> list[Task]:
        if self.anatomy.head is None or HEAD in placed:
            return []
        # A neck that cannot turn every way must not drag the trunk after it.
        weight = END_WEIGHT if self.is_human else 3 * _STIFFNESS["neck"]
        target = turn.dot(body.poses[HEAD].rotation)
        return [OrientationTask(self.anatomy.head, target, weight, name="head", level=Level.SHAPE)]

    def arms_in_world(self, body: Body, placed: dict[int, Pose]) -> list[Task]:
        """The hands go where the operator's are, and the whole body helps."""
        tasks: list[Task] = []
        chest = body.poses[CHEST]
        for side, arm in enumerate(self.anatomy.arms):
            role = HANDS[side]
            hand = placed.get(role) or body.poses[role]
            shoulder = chest.position + chest.rotation[:, 1] * (OUTWARD[side] * self.shape.shoulder)
            if arm.collar_joints and not body.tracked[ELBOWS[side]]:
                shoulder = shoulder + self._shrug(hand.position - shoulder, chest.rotation[:, 2], arm.length)
            tasks.append(self._upper_arm(body, side, hand.position - shoulder, IDENTITY))
            if role not in placed:
                level = Level.REACH if body.tracked[role] else Level.SHAPE
                weight = 1.0 if body.tracked[role] else END_WEIGHT
                tasks.append(PositionTask(arm.end, hand.position, weight, name=ROLES[role], level=level))
                tasks.append(self._hand_orientation(side, hand.rotation))
        return tasks

    def arms_from_chest(self, body: Body, placed: dict[int, Pose], kinematics: Kinematics, turn: Rotation) -> list[Task]:
        """The arms make the operator's gesture from wherever the shoulders are, `turn` away from the operator's way."""
        tasks: list[Task] = []
        chest, wanted = kinematics.pose(self.anatomy.chest), body.poses[CHEST]
        for side, arm in enumerate(self.anatomy.arms):
            if (role := HANDS[side]) in placed:
                continue
            hand, shoulder = body.poses[role], kinematics.pose(arm.root).position
            sideways = wanted.rotation[:, 1] * (OUTWARD[side] * self.shape.shoulder)
            reach = capped(turn.dot(hand.position - wanted.position - sideways), _LONGEST_REACH * arm.length)
            target = (shoulder + reach - chest.position).dot(chest.rotation)
            tasks.append(RelativePositionTask(arm.end, self.anatomy.chest, target, name=ROLES[role]))
            tasks += [self._upper_arm(body, side, reach, turn), self._hand_orientation(side, turn.dot(hand.rotation))]
        return tasks

    def thigh(self, body: Body, side: int, ankle: Vector) -> Task:
        leg, pelvis = self.anatomy.legs[side], body.poses[PELVIS]
        hip = pelvis.position + pelvis.rotation[:, 1] * (OUTWARD[side] * self.shape.hip)
        bend = bend_toward(ankle - hip, body.bend_axes[2 + side], leg.upper, leg.lower, _SOFTNESS)
        rotation = from_x_and_z(cross(bend.upper, bend.axis).tolist(), (-bend.upper).tolist())
        return self._segment(leg.middle, rotation, body, KNEES[side])

    def _upper_arm(self, body: Body, side: int, reach: Vector, turn: Rotation) -> Task:
        arm = self.anatomy.arms[side]
        bend = bend_toward(reach, turn.dot(body.bend_axes[side]), arm.upper, arm.lower, _SOFTNESS)
        rotation = from_x_and_z(cross(bend.axis, bend.upper).tolist(), (-OUTWARD[side] * bend.axis).tolist())
        return self._segment(arm.middle, rotation, body, ELBOWS[side])

    def _segment(self, site: Site, rotation: Rotation, body: Body, role: int) -> Task:
        weight = _SEGMENT_WEIGHT
        if self.is_human and body.trusted and (share := body.tracked[role]):
            rotation = between(rotation, body.poses[role].rotation, share)
            weight += share * (_EXACT_SEGMENT_WEIGHT - weight)
        return OrientationTask(site, rotation, weight, name=ROLES[role], level=Level.SHAPE)

    def _hand_orientation(self, side: int, rotation: Rotation) -> Task:
        arm = self.anatomy.arms[side]
        weight = END_WEIGHT if self.is_human else _SEGMENT_WEIGHT if len(arm.end_joints) >= 3 else _WEAK_WRIST_WEIGHT
        return OrientationTask(arm.end, rotation, weight, name=ROLES[HANDS[side]], level=Level.SHAPE)

    def _shrug(self, reach: Vector, up: Vector, arm: float) -> Vector:
        """How far the collar carries the shoulder after a hand that is high or far."""
        distance = length(reach)
        rise = _COLLAR_LIFT * ease(float(reach.dot(up)) / arm, 0.4, 1.1)
        stretch = _COLLAR_REACH * ease(distance / arm, 0.98, 1.15) / max(distance, 1e-9)
        return (up * rise + reach * stretch) * self.shape.shoulder


def joint_stiffness(model: Model, usual: Array) -> tuple[float, ...]:
    """The usual stiffness of each joint, times the user's."""
    chosen = model.settings.joints
    factors = [chosen[name].stiffness if name in chosen else 1.0 for name in model.joint_names]
    return tuple((usual * factors).tolist())
