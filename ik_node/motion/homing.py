"""The way home: the hands rise, come back to the body, and only then go down. A table need not be declared."""

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import LEVEL, UP, Array, Vector, length, unit
from ik_node.geometry.smoothing import clamp, finite
from ik_node.goals import Goal, Goals, Priority
from ik_node.model.commanded import balancing_joints
from ik_node.model.hands import hands_of
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.limb import Limb
from ik_node.model.model import Model
from ik_node.motion.rest import rest_configuration
from ik_node.motion.standing import midway
from ik_node.solver.tasks.task import HINT, Level

# These are in arm lengths.
_RISE = 0.12  # which lifts a hand, and what it holds, off a table
_NEAR = 0.15  # to home, within which nothing can be in the way
_REACH = 0.55, 0.95  # from the shoulder: an elbow neither folds further, nor locks straight
_LEASH = 0.04  # that a hand may fall behind, before its goal waits

_HAND_SPEED, _JOINT_SPEED = 0.2, 0.65  # m/s and rad/s
_CREEP = 0.2  # of that speed, which is left while a goal waits, so that a blocked hand does not wait for ever
_PRIORITY = Priority(Level.REACH, tolerance=HINT)


class Homing:
    """Leads each wrist round the corner. The resting posture does all else, and takes over near home."""

    def __init__(self, model: Model, commanded: tuple[int, ...], kinematics: Kinematics) -> None:
        self._model, rest = model, model.kinematics(rest_configuration(model))
        arms = [arm for arm in model.anatomy.arms if arm.hinge in commanded] if model.anatomy else []
        now, at_rest = self._stance(kinematics).inverse(), self._stance(rest).inverse()
        self._ways = [
            _Way(arm, now.apply(kinematics.pose(arm.end).position), at_rest.apply(rest.pose(arm.end).position))
            for arm in arms
        ]

    def add_goals(self, goals: Goals, kinematics: Kinematics, dt: float) -> None:
        """They are from the chest, so that the trunk is not drawn after the hands."""
        if (anatomy := self._model.anatomy) is None:
            return
        stance, to_chest = self._stance(kinematics), kinematics.pose(anatomy.chest).inverse()
        for way in self._ways:
            arm = way.arm
            goals.slowed |= dict.fromkeys(arm.joints, _JOINT_SPEED)
            if way.is_over:
                continue
            shoulder = kinematics.pose(arm.root).position
            reach = stance.apply(way.point) - shoulder
            goal = shoulder + unit(reach) * clamp(length(reach), *(share * arm.length for share in _REACH))
            is_behind = length(goal - kinematics.pose(arm.end).position) > _LEASH * arm.length
            way.travelled += _HAND_SPEED * dt * (_CREEP if is_behind else 1)
            goals.poses.append(Goal("", arm.end, Pose(to_chest.apply(goal)), _PRIORITY, root=anatomy.chest))

    def _stance(self, kinematics: Kinematics) -> Pose:
        anatomy = self._model.anatomy
        if not (anatomy and anatomy.legs and self._model.floating):
            return Pose()
        return midway([kinematics.pose(leg.end) for leg in anatomy.legs])


class _Way:
    """Three straight lines: up, level to above home, and down."""

    def __init__(self, arm: Limb, start: Vector, home: Vector) -> None:
        self.arm, self.travelled = arm, 0.0
        is_out = length((start - home) * LEVEL) > _NEAR * arm.length
        top = UP * max(start[2] + _RISE * arm.length, home[2])
        self._corners = np.array([start, start * LEVEL + top, home * LEVEL + top, home])
        self._distances = np.cumsum([0, *np.linalg.norm(np.diff(self._corners, axis=0), axis=1)])
        self._end = max(self._distances[2], self._distances[3] - _NEAR * arm.length) if is_out else 0.0

    @property
    def is_over(self) -> bool:
        return bool(self.travelled >= self._end)

    @property
    def point(self) -> Vector:
        return np.array([np.interp(self.travelled, self._distances, axis) for axis in self._corners.T])


def homed_joints(model: Model, commanded: tuple[int, ...] | list[int]) -> list[int]:
    """Fingers keep their grasp."""
    fingers = {joint for hand in hands_of(model).values() for joint in hand.joints}
    return [joint for joint in commanded if joint not in fingers]


def distance_from_home(model: Model, commanded: list[int], positions: Array) -> float:
    """In metres, of the link that is furthest from its place. Legs stand as balance needs, so they are not judged."""
    joints = sorted(set(homed_joints(model, commanded)).difference(balancing_joints(model)))
    now, home = finite(positions), finite(positions)
    home[joints] = rest_configuration(model).positions[joints]
    poses = [model.kinematics(Configuration.of(Pose(), each)).body_poses()[:, :3, 3] for each in (now, home)]
    return float(np.linalg.norm(poses[0] - poses[1], axis=1).max())
