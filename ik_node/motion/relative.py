"""An operator's motion added to a robot's pose, as a mouse's is to a cursor: it can be clutched, scaled and turned."""

import numpy as np

from ik_node.control import Control, Phase
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import (
    LEFT,
    UP,
    Array,
    Rotation,
    Vector,
    clamp_length,
    from_heading,
    from_rotation_vector,
    heading,
    length,
    to_rotation_vector,
)
from ik_node.geometry.smoothing import decay_factor, smoothstep
from ik_node.model.hands import hands_of
from ik_node.model.kinematics import Kinematics
from ik_node.model.roles import CHEST, HANDS, HEAD, OUTWARD, PELVIS, SIDES
from ik_node.motion.humanoid import HumanoidGoals
from ik_node.operator.body import Body
from ik_node.operator.estimation.limbs import BEND_AXES
from ik_node.operator.operator import OperatorPose

_PALM = 0.15  # arm lengths from a wrist to the middle of its grasp
_APPROACH = (0.2, 0.5)  # m/s and rad/s, on average
_HINT_HALF_LIFE = 0.2  # seconds, of the elbows, which are let go again after a clutch


class RelativeTeleop:
    """Hands are followed in the room, and not from the estimated chest, so still hands keep the robot's still."""

    def __init__(self, humanoid: HumanoidGoals, tool: tuple[float, ...], blend: float) -> None:
        self._humanoid = humanoid
        self._grasps = tuple(_grasp(humanoid, side, tool) for side in range(len(humanoid.anatomy.arms)))
        self._last = Control()
        self._turn: Rotation = np.eye(3)  # from the room to the robot
        self._facing = 0.0  # the robot's
        self._seen: dict[int, Pose] = {}  # by role: the operator's last, with the hands at their palms
        self._wanted: dict[int, Pose] = {}  # and the robot's, with the hands at their grasps
        self._owed: dict[int, tuple[Vector, Vector]] = {}  # the shift and turn from its first pose to the operator's
        self._blend, self._progress = blend, 0.0
        self._bend_axes: Array = np.zeros((4, 3))

    def steered(self, pose: OperatorPose, control: Control, kinematics: Kinematics, dt: float) -> Body:
        """What the robot should follow, in its own world."""
        (body, operator, scaled, arm_scale, floor, _), is_clutched = pose, control.phase is Phase.CLUTCHED
        room = Pose(UP * floor)  # a seated operator's floor moves, and the hands must not move with it
        seen = {role: scaled.poses[role] for role in (CHEST, HEAD)}
        for role, outward in zip(HANDS[: len(self._grasps)], OUTWARD, strict=False):
            seen[role] = room @ body.poses[role] @ Pose(LEFT * (outward * _PALM * operator.arm))
        if not self._seen:
            self._match(scaled, kinematics)
        elif is_clutched and self._last.phase is not Phase.CLUTCHED:  # a target that was out of reach is given up
            self._owed = {}
            for role, arm, grasp in zip(HANDS, self._humanoid.anatomy.arms, self._grasps, strict=False):
                self._wanted[role] = Pose(kinematics.pose(arm.end).apply(grasp), self._wanted[role].rotation)
        elif not is_clutched:
            self._add_motion(seen, arm_scale, control.scale)
            self._catch_up(dt)
            axes = scaled.bend_axes @ self._turn.T
            self._bend_axes = axes + (self._bend_axes - axes) * decay_factor(
                _HINT_HALF_LIFE, dt * control.scale * smoothstep(self._progress)
            )
        if self._seen and control.recentres != self._last.recentres:  # nothing moves
            self._turn = from_heading(self._facing - heading(seen[HEAD].rotation))
        self._seen, self._last = seen, control
        poses = [self._wanted.get(role, pose) for role, pose in enumerate(scaled.poses)]
        poses[PELVIS] = Pose(scaled.poses[PELVIS].position, from_heading(self._facing))
        return scaled._replace(poses=poses, bend_axes=self._bend_axes, grasps=self._grasps)

    def _match(self, scaled: Body, kinematics: Kinematics) -> None:
        """The robot will come to the operator's own pose, so that each hand is where they expect it."""
        anatomy, chest = self._humanoid.anatomy, scaled.poses[CHEST]
        self._facing = heading(kinematics.pose(anatomy.pelvis).rotation)
        turn = self._turn = from_heading(self._facing - heading(chest.rotation))
        self._wanted = {
            role: Pose(scaled.poses[role].position, turn @ scaled.poses[role].rotation) for role in (CHEST, HEAD)
        }
        self._bend_axes = scaled.bend_axes @ turn.T
        own = kinematics.pose(anatomy.chest)
        height = (own if self._humanoid.model.floating else chest).position[2]  # a fixed base may be at any height
        now = {CHEST: Pose(np.array([*chest.position[:2], height]), own.rotation)}
        for side, (arm, grasp) in enumerate(zip(anatomy.arms, self._grasps, strict=True)):
            hand = scaled.poses[HANDS[side]]
            reach = clamp_length(turn @ (hand.position - self._humanoid.shoulder(chest, side)), arm.length)
            self._wanted[HANDS[side]] = Pose(kinematics.pose(arm.root).position + reach, turn @ hand.rotation) @ Pose(
                grasp
            )
            now[HANDS[side]] = kinematics.pose(arm.end) @ Pose(grasp)
            self._bend_axes[side] = kinematics.pose(arm.middle).rotation @ BEND_AXES[side]
        for role, pose in now.items():
            wanted, self._wanted[role] = self._wanted[role], pose
            shift, twist = self._owed[role] = (
                wanted.position - pose.position,
                to_rotation_vector(wanted.rotation @ pose.rotation.T),
            )
            self._blend = max(self._blend, length(shift) / _APPROACH[0], length(twist) / _APPROACH[1])

    def _catch_up(self, dt: float) -> None:
        share = smoothstep(self._progress + dt / self._blend) - smoothstep(self._progress)
        self._progress += dt / self._blend
        for role, (shift, turn) in self._owed.items() if share else ():
            self._move(role, share * shift, share * turn)

    def _move(self, role: int, shift: Vector, turn: Vector) -> None:
        position, rotation = self._wanted[role]
        self._wanted[role] = Pose(position + shift, from_rotation_vector(turn).dot(rotation))

    def _add_motion(self, seen: dict[int, Pose], arm_scale: float, scale: float) -> None:
        for role, (position, rotation) in seen.items():
            last = self._seen[role]
            shift = self._turn.dot(position - last.position) * (arm_scale if role in HANDS else UP)
            turn = self._turn.dot(to_rotation_vector(rotation.dot(last.rotation.T)))
            self._move(role, scale * shift, scale * turn)


def _grasp(humanoid: HumanoidGoals, side: int, tool: tuple[float, ...]) -> Vector:
    if tool:
        return np.array([tool[0], OUTWARD[side] * tool[1], tool[2]])
    hand, arm = hands_of(humanoid.model).get(SIDES[side]), humanoid.anatomy.arms[side]
    # An arm without a wrist ends at its tip already.
    return hand.grasp if hand else LEFT * (OUTWARD[side] * _PALM * arm.length * (len(arm.end_joints) > 1))
