"""The tasks that make a humanoid's limbs and posture look like the operator's, under any behaviour."""

import numpy as np

from ik_node.body.body import Body
from ik_node.body.limbs import BONE_TO_T_POSE
from ik_node.chains.two_bone import soft_reach, upper_bone
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import (
    IDENTITY,
    Array,
    Rotation,
    Vector,
    between,
    capped,
    from_heading,
    heading,
    length,
)
from ik_node.geometry.smoothing import Pacer, ease
from ik_node.model.anatomy import Anatomy
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.model import Model
from ik_node.model.proportions import measure
from ik_node.model.roles import CHEST, ELBOWS, HANDS, HEAD, KNEES, OUTWARD, PELVIS, ROLES
from ik_node.model.tree import Site
from ik_node.solver.tasks.frame import OrientationTask, PoseTask, RelativePositionTask
from ik_node.solver.tasks.posture import PostureTask
from ik_node.solver.tasks.task import Level, Task

# Weights within the shape level, in which a metre of a tracked pelvis counts 1.
END_WEIGHT = 0.3  # per radian of a head, a hand or a foot
_WEAK_WRIST_WEIGHT = 0.04  # a hand with under three joints must not wring the whole arm to turn
_WEAK_NECK_WEIGHT = 0.1  # nor may a neck that cannot turn every way drag the trunk
_SEGMENT_WEIGHT = 0.15  # per radian of an upper arm or a thigh
_EXACT_SEGMENT_WEIGHT = 0.3
_STIFFNESS = {
    "limb": 0.004,
    "shoulder": 0.03,
    "spine": 0.05,
    "neck": 0.05,
    "collar": 0.2,
    "wrist": 0.01,
}

_HAND_ACCELERATION = 45.0  # m/s2, of a robot's hand from its shoulder
_SOFTNESS = 0.02
_COLLAR_LIFT, _COLLAR_REACH = 0.25, 0.2  # the most that a shoulder rises and reaches, in half shoulder widths
_LONGEST_REACH = 0.995  # of a robot's arm, which keeps its elbow off the singularity


class Figure:
    def __init__(self, model: Model, anatomy: Anatomy, rest: Configuration, hand_speed: float | None) -> None:
        self.model, self.anatomy, self.rest = model, anatomy, rest
        self.shape, self.at_rest = measure(model), model.kinematics(rest)
        self._hand_speed = hand_speed
        self.forget_motion()
        # Only a body like a person's can put its head and hands where a person's are.
        self.is_human = (
            bool(anatomy.arms and anatomy.legs and min(len(anatomy.spine_joints), len(anatomy.neck_joints)) >= 3)
            and self.shape.is_human()
        )
        stiffness = np.full(len(model.joint_names), _STIFFNESS["limb"])
        stiffness[list(anatomy.spine_joints)] = _STIFFNESS["spine"]
        stiffness[list(anatomy.neck_joints)] = _STIFFNESS["neck"]
        for arm in anatomy.arms:
            stiffness[list(arm.collar_joints)] = _STIFFNESS["collar"]
            if not self.is_human:  # a shoulder that flips over its gimbal may not find its way back
                stiffness[arm.joints[len(arm.collar_joints)]] = _STIFFNESS["shoulder"]
            stiffness[list(arm.end_joints)] = _STIFFNESS["wrist"]
        self.posture = PostureTask(rest.positions, joint_stiffness(model, stiffness), level=Level.SHAPE, half_life=0)

    def forget_motion(self) -> None:
        """The next hand targets are taken as they come, and not paced from the last."""
        self._hand_pacers = (
            [Pacer(self._hand_speed, _HAND_ACCELERATION) for _ in self.anatomy.arms] if self._hand_speed else []
        )

    def head_and_arms_in_world(self, body: Body, placed: dict[int, Pose]) -> list[Task]:
        """A human figure's head and hands go where the operator's are, and the whole body helps."""
        tasks: list[Task] = []
        if self.anatomy.head and HEAD not in placed:
            is_free = placed.keys().isdisjoint((PELVIS, CHEST))
            tasks.append(self._end(self.anatomy.head, body.poses[HEAD], HEAD, body.tracked[HEAD], float(is_free)))
        chest = body.poses[CHEST]
        for side, arm in enumerate(self.anatomy.arms):
            role = HANDS[side]
            hand = placed.get(role) or body.poses[role]
            reach = hand.position - self.shoulder(chest, side)
            if arm.collar_joints and not (body.exact and body.tracked[ELBOWS[side]]):
                reach = self._after_shrug(reach, chest.rotation[:, 2], arm.length)
            tasks.append(self._upper_arm(body, side, reach, body.bend_axes[side]))
            distance = length(reach)
            excess = distance - soft_reach(distance, arm.length, _SOFTNESS)
            if excess and not (body.exact and body.tracked[role]):  # the arm may be longer than was thought
                hand = Pose(hand.position - reach * (excess / distance), hand.rotation)
            if role not in placed:
                tasks.append(self._end(arm.end, hand, role, body.tracked[role]))
        return tasks

    def head_and_arms_from_chest(
        self, body: Body, placed: dict[int, Pose], kinematics: Kinematics, dt: float
    ) -> list[Task]:
        """Any other figure makes the operator's gesture from wherever its own chest is, and however that faces."""
        tasks: list[Task] = []
        chest, wanted = kinematics.pose(self.anatomy.chest), body.poses[CHEST]
        turn = IDENTITY if body.grasps else from_heading(heading(chest.rotation) - heading(wanted.rotation))
        if self.anatomy.head and HEAD not in placed:
            gaze = turn.dot(body.poses[HEAD].rotation)
            weight = END_WEIGHT if len(self.anatomy.neck_joints) >= 3 else _WEAK_NECK_WEIGHT
            tasks.append(OrientationTask(self.anatomy.head, gaze, weight, name="head", level=Level.SHAPE))
        for side, arm in enumerate(self.anatomy.arms):
            if (role := HANDS[side]) in placed:
                continue
            hand, shoulder = body.poses[role], kinematics.pose(arm.root).position
            site, start = arm.end, shoulder  # of the reach, to the wrist
            if body.grasps:
                site, start = arm.end.moved(Pose(body.grasps[side])), shoulder + hand.rotation.dot(body.grasps[side])
            reach = hand.position - start if body.grasps else turn.dot(hand.position - self.shoulder(wanted, side))
            reach = capped(reach, _LONGEST_REACH * arm.length)
            if self._hand_pacers:
                reach = self._hand_pacers[side].follow(reach, dt)
            target = (start + reach - chest.position).dot(chest.rotation)
            tasks.append(RelativePositionTask(site, self.anatomy.chest, target, name=ROLES[role]))
            tasks += [
                self._upper_arm(body, side, reach, turn.dot(body.bend_axes[side])),
                self._hand_orientation(side, turn.dot(hand.rotation)),
            ]
        return tasks

    def shoulder(self, chest: Pose, side: int) -> Vector:
        return chest.position + chest.rotation[:, 1] * (OUTWARD[side] * self.shape.shoulder)

    def hip(self, body: Body, side: int) -> Vector:
        position, rotation = body.poses[PELVIS]
        return position + rotation[:, 1] * (OUTWARD[side] * self.shape.hip)

    def thigh(self, body: Body, side: int, reach: Vector) -> Task:
        leg = self.anatomy.legs[side]
        bone = upper_bone(reach, body.bend_axes[2 + side], leg.upper, leg.lower, _SOFTNESS)
        return self._segment(leg.middle, bone.dot(BONE_TO_T_POSE[2 + side]), body, KNEES[side])

    def _upper_arm(self, body: Body, side: int, reach: Vector, axis: Vector) -> Task:
        arm = self.anatomy.arms[side]
        bone = upper_bone(reach, axis, arm.upper, arm.lower, _SOFTNESS)
        return self._segment(arm.middle, bone.dot(BONE_TO_T_POSE[side]), body, ELBOWS[side])

    def _segment(self, site: Site, rotation: Rotation, body: Body, role: int) -> Task:
        weight = _SEGMENT_WEIGHT
        if self.is_human and body.exact and (share := body.tracked[role]):
            rotation = between(rotation, body.poses[role].rotation, share)
            weight += share * (_EXACT_SEGMENT_WEIGHT - weight)
        return OrientationTask(site, rotation, weight, name=ROLES[role], level=Level.SHAPE)

    def _hand_orientation(self, side: int, rotation: Rotation) -> Task:
        arm = self.anatomy.arms[side]
        weight = _SEGMENT_WEIGHT if len(arm.end_joints) >= 3 else _WEAK_WRIST_WEIGHT
        return OrientationTask(arm.end, rotation, weight, name=ROLES[HANDS[side]], level=Level.SHAPE)

    def _after_shrug(self, reach: Vector, up: Vector, arm: float) -> Vector:
        """What is left for the arm, once the collar has carried the shoulder after a hand that is high or far."""
        distance = length(reach)
        rise = _COLLAR_LIFT * ease(float(reach.dot(up)) / arm, 0.4, 1.1)
        stretch = _COLLAR_REACH * ease(distance / arm, 0.98, 1.15) / max(distance, 1e-9)
        return reach - (up * rise + reach * stretch) * self.shape.shoulder if rise or stretch else reach

    def _end(self, site: Site, pose: Pose, role: int, tracked: float, weight: float = 1.0) -> Task:
        level = Level.REACH if tracked else Level.SHAPE
        return PoseTask(site, pose, weight, END_WEIGHT, Level.SHAPE, name=ROLES[role], level=level)


def joint_stiffness(model: Model, usual: Array) -> tuple[float, ...]:
    """The usual stiffness of each joint, times the user's."""
    chosen = model.settings.joints
    factors = [chosen[name].stiffness if name in chosen else 1.0 for name in model.joint_names]
    return tuple((usual * factors).tolist())
