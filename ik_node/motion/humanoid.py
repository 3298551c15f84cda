"""The goals that make a humanoid's head and limbs look like the operator's, under any behaviour."""

from collections.abc import Sequence

import numpy as np

from ik_node.chains.two_bone import soft_reach, upper_bone
from ik_node.geometry.pose import Pose
from ik_node.geometry.rate_limiter import RateLimiter
from ik_node.geometry.rotations import (
    IDENTITY,
    ORIGIN,
    Rotation,
    Vector,
    clamp_length,
    from_heading,
    heading,
    length,
    slerp,
)
from ik_node.geometry.smoothing import smoothstep
from ik_node.goals import Goal, Posture, joint_stiffness
from ik_node.model.anatomy import Anatomy
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.limb import Limb
from ik_node.model.model import Model
from ik_node.model.proportions import has_human_build, measure
from ik_node.model.roles import CHEST, ELBOWS, HANDS, HEAD, KNEES, OUTWARD, PELVIS, ROLES
from ik_node.model.tree import Site, joint_moving
from ik_node.motion.elbows import ElbowSwivel
from ik_node.motion.priorities import Priorities
from ik_node.motion.steadying import SteadyHand
from ik_node.operator.body import Body
from ik_node.operator.estimation.limbs import BONE_TO_T_POSE
from ik_node.solver.tasks.task import HINT

# The posture's weight per radian of each kind of joint.
_STIFFNESS = {"limb": 0.004, "shoulder": 0.03, "spine": 0.05, "neck": 0.05, "collar": 0.2, "wrist": 0.01, "toe": 0.03}
_HAND_ACCELERATION = 45.0  # m/s2, of a robot's hand from its shoulder
SOFTNESS = 0.02  # the share of a limb's length over which it eases straight
_COLLAR_LIFT, _COLLAR_REACH = 0.25, 0.2  # the most that a shoulder rises and reaches, in half shoulder widths
_TRUNK_RADIUS = 0.8  # from the spine to the bones of an arm that touches the trunk, in half shoulder widths
_SHORT_OF_STRAIGHT = 0.005  # of a robot's arm, which keeps its elbow off the singularity


class HumanoidGoals:
    """Goals for the head, the arms and the thighs, and the posture that goes with them. Poses are in the world."""

    def __init__(
        self, model: Model, anatomy: Anatomy, rest: Configuration, priorities: Priorities, hand_speed: float | None
    ) -> None:
        """With a `hand_speed` in m/s, each hand's goal moves no faster than that from its shoulder."""
        self.model = model
        self.anatomy = anatomy
        self.priorities = priorities
        self.shape = measure(model)
        self.is_human = has_human_build(model)
        at_rest = model.kinematics(rest)
        self.at_rest = {part: at_rest.pose(site) for part, site in anatomy.parts().items()}
        self._hand_limiters = [RateLimiter(hand_speed, _HAND_ACCELERATION) for _ in anatomy.arms] if hand_speed else []
        self.steady_hands = [SteadyHand(arm.length) for arm in anatomy.arms]
        self._elbows = [ElbowSwivel(arm, _TRUNK_RADIUS * self.shape.shoulder) for arm in anatomy.arms]
        self._wrists = [_wrist_length(arm, at_rest) for arm in anatomy.arms]
        stiffness = np.full(len(model.joint_names), _STIFFNESS["limb"])
        stiffness[list(anatomy.spine_joints)] = _STIFFNESS["spine"]
        stiffness[list(anatomy.neck_joints)] = _STIFFNESS["neck"]
        for arm in anatomy.arms:
            stiffness[list(arm.collar_joints)] = _STIFFNESS["collar"]
            if not self.is_human:  # a shoulder that flips over its gimbal may not find its way back
                stiffness[arm.joints[len(arm.collar_joints)]] = _STIFFNESS["shoulder"]
            stiffness[list(arm.end_joints)] = _STIFFNESS["wrist"]
        for leg in () if self.is_human else anatomy.legs:
            toes = list(model.tree.pinocchio.subtrees[leg.end.body])[1:]
            stiffness[list(map(joint_moving, toes))] = _STIFFNESS["toe"]
        self.posture = Posture(joint_stiffness(model, stiffness), priorities.posture, 0.0)

    def in_world(self, body: Body, placed: dict[int, Pose], dt: float) -> list[Goal]:
        """A model of human build puts its head and hands where the operator's are, and its whole body helps."""
        goals = []
        chest = body.poses[CHEST]
        ends = self.priorities.end
        if self.anatomy.head:
            priority = ends[bool(body.tracked[HEAD])]
            if not placed.keys().isdisjoint((PELVIS, CHEST)):  # a target on the trunk decides where the head can be
                priority = priority._replace(position=0.0)
            goals.append(Goal("head", self.anatomy.head, body.poses[HEAD], priority))
        for side, (role, arm) in enumerate(zip(HANDS, self.anatomy.arms, strict=False)):
            hand, shoulder = placed.get(role) or body.poses[role], self.shoulder(chest, side)
            reach = hand.position - shoulder
            if arm.collar_joints and not (body.exact and body.tracked[ELBOWS[side]]):
                reach = self._after_shrug(reach, chest.rotation[:, 2], arm.length)
            distance = length(reach)
            excess = distance - soft_reach(distance, arm.length, SOFTNESS)
            if excess and not (body.exact and body.tracked[role]):  # the arm may be longer than was thought
                hand = Pose(hand.position - reach * (excess / distance), hand.rotation)
            axis = body.bend_axes[side]
            if not body.tracked[ELBOWS[side]]:
                trunk = body.poses[PELVIS].position - shoulder, chest.position - shoulder
                axis = self._elbows[side].cleared(axis, reach, trunk, dt)
            goals.append(self.upper_bone(body, side, reach, axis))
            goals.append(Goal(ROLES[role], arm.end, hand, ends[bool(body.tracked[role])]))
        return goals

    def from_chest(
        self, body: Body, placed: dict[int, Pose], kinematics: Kinematics, dt: float, grounded: Sequence[float] = (0, 0)
    ) -> list[Goal]:
        """Any other makes the operator's gesture from wherever its own chest is, and however that faces.

        An arm makes up for a lean that differs from the operator's, unless its hand is `grounded`, from 0 to 1. That
        hand pushes the trunk, and making up for the push would rock the trunk without end.
        """
        goals = []
        anatomy, priorities = self.anatomy, self.priorities
        chest, wanted = kinematics.pose(anatomy.chest), body.poses[CHEST]
        # The heading of the turn between them, as a chest that is upside down has none of its own.
        facing = 0.0 if body.grasps else heading(chest.rotation.dot(wanted.rotation.T))
        to_model = from_heading(facing)
        if anatomy.head:
            gaze = priorities.gaze if len(anatomy.neck_joints) >= 3 else priorities.stiff_gaze
            rotation = to_model.dot(body.poses[HEAD].rotation)
            goals.append(Goal("head", anatomy.head, Pose(ORIGIN, rotation), gaze))
        for side, (role, arm) in enumerate(zip(HANDS, anatomy.arms, strict=False)):
            if role in placed:
                continue
            site, start = arm.end, kinematics.placement(arm.root).translation
            if body.grasps:
                grasp = body.grasps[side]
                site, start = site.moved(Pose(grasp)), start + body.poses[role].rotation.dot(grasp)
            reach, turn = self._reach(body, side, start, facing, to_model, dt)
            axes = chest.rotation
            if grounded[side]:
                axes = slerp(axes, to_model.dot(wanted.rotation), grounded[side])
            reach = reach.dot(axes)
            target = Pose((start - chest.position).dot(chest.rotation) + reach)
            place, palm = priorities.reach, priorities.palm if len(arm.end_joints) >= 3 else priorities.stiff_palm
            if not body.tracked[role]:  # a guess has no say in the status
                place, palm = place._replace(tolerance=HINT), palm._replace(tolerance=HINT)
            goals.append(Goal(ROLES[role], site, target, place, root=anatomy.chest))
            to_chest = axes.T.dot(turn)
            bone = self.upper_bone(body, side, reach, to_chest.dot(body.bend_axes[side]), to_chest, root=anatomy.chest)
            turned = Pose(ORIGIN, to_chest.dot(body.poses[role].rotation))
            goals += [bone, Goal(ROLES[role], arm.end, turned, palm, root=anatomy.chest)]
        return goals

    def _reach(
        self, body: Body, side: int, start: Vector, facing: float, turn: Rotation, dt: float
    ) -> tuple[Vector, Rotation]:
        """From the model's shoulder to its wrist, in its world; and the `turn` of `facing` radians, steadied."""
        hand, rotation = body.poses[HANDS[side]]
        reach = hand - start if body.grasps else turn.dot(hand - self.shoulder(body.poses[CHEST], side))
        guessed = 1 - body.tracked[ELBOWS[side]]
        arm = self.anatomy.arms[side]
        steady = self.steady_hands[side]
        if not guessed:  # a tracked elbow says all there is to say of the arm
            steady.let_go(dt)
        elif body.in_room and not body.grasps:
            head = Pose(body.in_room[HEAD], body.poses[HEAD].rotation)
            steady.update(head, body.in_room[HANDS[side]], start + reach, facing, dt)
            reach = reach + guessed * steady.shift
            turn = from_heading(facing + guessed * steady.twist) if steady.twist else turn
        # Room is left for the wrist to bend and for the elbow to stay bent, unless a tracker says how straight it is.
        wrist = turn.dot(rotation[:, 1]) * (OUTWARD[side] * guessed * self._wrists[side])
        reach = wrist + clamp_length(reach - wrist, (1 - guessed * _SHORT_OF_STRAIGHT) * arm.length - length(wrist))
        return self._hand_limiters[side].follow(reach, dt) if self._hand_limiters else reach, turn

    def upper_bone(
        self,
        body: Body,
        index: int,
        reach: Vector,
        axis: Vector,
        turn: Rotation = IDENTITY,
        softness: float = SOFTNESS,
        root: Site | None = None,
    ) -> Goal:
        """For the limb `index` of both arms and then both legs, which spans `reach` and bends about `axis`.

        `turn` is from the operator's world to the frame of those two, and of the goal: the world's, or the `root`'s.
        """
        limb = self.anatomy.arms[index] if index < 2 else self.anatomy.legs[index - 2]
        role = (*ELBOWS, *KNEES)[index]
        guessed, exact = self.priorities.upper_bone
        share = body.tracked[role] if (body.exact or not self.is_human) and not body.grasps else 0.0
        if share == 1:
            rotation = turn.dot(body.poses[role].rotation)
        else:
            rotation = upper_bone(reach, axis, limb.upper, limb.lower, softness).dot(BONE_TO_T_POSE[index])
            rotation = slerp(rotation, turn.dot(body.poses[role].rotation), share) if share else rotation
        return Goal(ROLES[role], limb.middle, Pose(ORIGIN, rotation), guessed.toward(exact, share), root=root)

    def shoulder(self, chest: Pose, side: int) -> Vector:
        """Where the model's would be, with this chest."""
        return chest.position + chest.rotation[:, 1] * (OUTWARD[side] * self.shape.shoulder)

    def _after_shrug(self, reach: Vector, up: Vector, arm: float) -> Vector:
        """What is left for the arm, once the collar has carried the shoulder after a hand that is high or far."""
        distance = length(reach)
        rise = _COLLAR_LIFT * smoothstep(float(reach.dot(up)) / arm, 0.4, 1.1)
        stretch = _COLLAR_REACH * smoothstep(distance / arm, 0.98, 1.15) / max(distance, 1e-9)
        return reach - (up * rise + reach * stretch) * self.shape.shoulder if rise or stretch else reach


def _wrist_length(arm: Limb, kinematics: Kinematics) -> float:
    """The most metres that the arm's end moves for a radian of any joint below the elbow."""
    rates = kinematics.jacobian(arm.end)[:3, [6 + joint for joint in arm.end_joints]]
    return float(np.linalg.norm(rates, axis=0).max(initial=0))
