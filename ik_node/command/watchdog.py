"""The faults that forbid motion."""

import math
from dataclasses import dataclass

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, Rotation, Vector, unit
from ik_node.model.commanded import CommandSettings
from ik_node.model.hands import hands_of
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.model.roles import SIDES
from ik_node.result import Result
from ik_node.tracking.tracker import GENTLE

FALLEN = "the robot has fallen"
_LOST_FOR = GENTLE.coast  # seconds without a head, a hand or the solver
_FALLEN_LEAN = math.radians(35)  # of the line from between the ankles to the centre of mass
BUTTON_TIMEOUT = 0.5  # seconds; a silent gamepad counts as let go
_METRES_PER_RADIAN = 0.1


@dataclass(frozen=True)
class Measured:
    """What the robot and the dead-man button last said, and when by the commander's clock."""

    time: float  # of the oldest of the commanded joints' positions
    positions: Array  # of all the model's joints; NaN for one that has not been reported
    spin: Vector | None = None  # the base's angular velocity, in its own frame
    spin_time: float = -np.inf
    dead_man_time: float = -np.inf  # when the button was last seen held; minus infinity once it is let go
    attitude: Rotation | None = None  # of the base, from the IMU. Its heading does not matter.


class Watchdog:
    def __init__(self, model: Model, joints: list[int], settings: CommandSettings, needs_imu: bool) -> None:
        self._names, self._joints = [model.joint_names[joint] for joint in joints], joints
        self._settings, self._needs_imu = settings, needs_imu
        slides = np.array([model.tree.joints[joint].kind == "prismatic" for joint in joints])
        self._most_lag = settings.following_error * np.where(slides, _METRES_PER_RADIAN, 1)
        # A finger that presses on something is meant to lag.
        self.fingers = np.isin(joints, [joint for hand in hands_of(model).values() for joint in hand.joints])
        self._most_lag[self.fingers] = np.inf
        self.needs_dead_man = settings.needs_dead_man
        self._model, self._needed_roles = model, _roles_that_move(model, joints)
        self._kinematics = model.kinematics(model.neutral()) if needs_imu else None

    def fault(self, now: float, reference: Result | None, measured: Measured | None, commanded: Array | None) -> str:
        """The first reason not to move, or nothing."""
        return self._robot_fault(now, measured, commanded) or self._operator_fault(now, reference)

    def has_fallen(self, measured: Measured | None) -> bool:
        """By the encoders and the IMU. Without the legs, that is for the robot's own controller to know."""
        if not (self._kinematics and self._model.anatomy and measured and measured.attitude is not None):
            return False
        self._kinematics.update(Configuration.of(Pose(rotation=measured.attitude), np.nan_to_num(measured.positions)))
        left, right = (self._kinematics.pose(leg.end).position for leg in self._model.anatomy.legs)
        return bool(unit(self._kinematics.centre_of_mass() - (left + right) / 2)[2] < math.cos(_FALLEN_LEAN))

    def fresh_spin(self, now: float, measured: Measured | None) -> Vector | None:
        if measured and measured.spin is not None and _within(now - measured.spin_time, self._settings.state_timeout):
            return measured.spin if np.isfinite(measured.spin).all() else None
        return None

    def _robot_fault(self, now: float, measured: Measured | None, commanded: Array | None) -> str:
        if measured is None:
            return "no joint states have arrived"
        positions = measured.positions[self._joints]
        if not np.isfinite(positions).all():
            return f"the joint states have no position for {self._names[np.isfinite(positions).argmin()]}"
        if not _within(now - measured.time, self._settings.state_timeout):
            return "the joint states are stale"
        if self._needs_imu and self.fresh_spin(now, measured) is None:
            return "the IMU is silent or stale"
        if self._needs_imu and measured.attitude is None:
            return "the IMU gives no orientation"
        if self.needs_dead_man and not _within(now - measured.dead_man_time, BUTTON_TIMEOUT):
            return "the dead-man button is released"
        if commanded is not None and (excess := np.abs(commanded - positions) / self._most_lag).max() > 1:
            worst = excess.argmax()
            return f"following error: {self._names[worst]} is {abs(commanded - positions)[worst]:.2f} from its command"
        return ""

    def _operator_fault(self, now: float, reference: Result | None) -> str:
        if reference is None or not reference.solution.tasks:
            return "there is no operator or target to follow"
        if reference.solution.failed or not np.isfinite(reference.positions).all():
            return "the solver has failed"
        age = now - reference.time
        if not _within(age, _LOST_FOR):
            return "the solver has gone silent"
        if not reference.unseen:  # there is no operator, and what has no target stays still
            return ""
        needed = [role for role in self._needed_roles if role not in reference.targeted]
        if missing := [role for role in needed if role not in reference.unseen]:
            return f"{' and '.join(missing)} must be tracked, or left out of command.joints"
        for role in ("head", *needed):  # the arms are placed by the head, if there is one
            if role in reference.unseen and reference.unseen[role] + age > _LOST_FOR:
                return f"the {role} tracker is {reference.trackers[role].value.replace('tracked', 'lost')}"
        return ""


def _roles_that_move(model: Model, joints: list[int]) -> list[str]:
    """The trackers without which these joints would follow a guess: an arm's hand, and the head for all else."""
    if (anatomy := model.anatomy) is None:
        return []
    parts = {"head": (*anatomy.spine_joints, *anatomy.neck_joints, *(j for leg in anatomy.legs for j in leg.joints))}
    parts |= {f"{side}_hand": arm.joints for side, arm in zip(SIDES, anatomy.arms, strict=False)}
    return [role for role, own in parts.items() if not set(own).isdisjoint(joints)]


def _within(age: float, limit: float) -> bool:
    """Something from well in the future is no fresher: the clock has jumped."""
    return abs(age) <= limit
