"""The faults that forbid motion."""

import math
from dataclasses import dataclass

import numpy as np

from ik_node.command.reference import Reference
from ik_node.config.profile import Legs
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, Rotation, Vector, length, unit
from ik_node.geometry.smoothing import finite
from ik_node.model.commanded import CommandSettings, balancing_joints
from ik_node.model.hands import hands_of
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.model.roles import SIDES
from ik_node.operator.tracking.tracker import GENTLE

FALLEN, CALIBRATING = "the robot has fallen", "the operator is being calibrated"
_LOST_FOR = GENTLE.coast  # seconds without a head, a hand or the solver
_FALLEN_LEAN = math.radians(35)  # of the line from between the ankles to the centre of mass
_FALL_PERIOD = 0.018  # seconds between looks for a fall, which takes far longer
_METRES_PER_RADIAN = 0.1
_LEARNED_LAG_TIME = 1.0  # seconds. Its soft servos trail any quick arm, so only a lag that lasts is a fault.


@dataclass(frozen=True)
class Measured:
    """What the robot last said, and when that arrived, by the session's clock."""

    time: float  # of the oldest position of a commanded leg, or without those, of any commanded joint
    positions: Array  # of all the model's joints; NaN for one that has not been reported
    gyroscope: Vector | None = None  # the IMU's angular velocity, along the base's axes
    imu_time: float = -np.inf
    attitude: Rotation | None = None  # of the base, from the IMU. Its heading does not matter.
    # Only walking needs the rest.
    velocities: Array | None = None  # as `positions`
    accelerometer: Vector | None = None  # along the base's axes. At rest it reads g upward.
    imu_link: str = ""  # if that is not the base link
    fault: str = ""  # of the way to the robot. While there is one, it holds.


class Watchdog:
    """Each check gives the first reason not to move, or an empty text."""

    def __init__(self, model: Model, joints: list[int], settings: CommandSettings, legs: Legs) -> None:
        self._names = [model.joint_names[joint] for joint in joints]
        self._joints = np.array(joints)
        slides = np.array([model.tree.joints[joint].kind == "prismatic" for joint in joints])
        self._most_lag = settings.following_error * np.where(slides, _METRES_PER_RADIAN, 1)
        # A finger that presses on something is meant to lag.
        self.fingers = np.isin(joints, [joint for hand in hands_of(model).values() for joint in hand.joints])
        self._most_lag[self.fingers] = np.inf
        if legs is Legs.LEARNED:  # it puts its feet wherever balance needs them
            self._most_lag[np.isin(joints, balancing_joints(model))] = np.inf
        self.lag_time = _LEARNED_LAG_TIME if legs is Legs.LEARNED else 0.0  # seconds for which a lag is borne
        self._model = model
        self._needed_roles = _roles_that_move(model, joints)
        self._kinematics = model.kinematics(model.neutral()) if model.floating else None
        self._fall = math.nan, False  # the IMU's time at the last look, and what was seen

    def has_fallen(self, measured: Measured | None) -> bool:
        """By the encoders and the IMU. Without the legs, that is for the robot's own controller to know."""
        if not (self._kinematics and self._model.anatomy and measured and measured.attitude is not None):
            return False
        if not 0 <= measured.imu_time - self._fall[0] < _FALL_PERIOD:
            self._kinematics.update(Configuration.of(Pose(rotation=measured.attitude), finite(measured.positions)))
            left, right = (self._kinematics.pose(leg.end).position for leg in self._model.anatomy.legs)
            upright = unit(self._kinematics.centre_of_mass() - (left + right) / 2)[2]
            self._fall = measured.imu_time, bool(upright < math.cos(_FALLEN_LEAN))
        return self._fall[1]

    def lag(self, measured: Measured, expected: Array) -> str:
        """Of a joint behind where it should be. Its servo's target may be far from there, to make a torque."""
        lags = np.abs(expected - measured.positions[self._joints])
        worst = (lags / self._most_lag).argmax()
        is_late = lags[worst] > self._most_lag[worst]
        return f"following error: {self._names[worst]} is {lags[worst]:.2f} from its command" if is_late else ""

    def operator_fault(self, now: float, reference: Reference | None) -> str:
        """In the solver, or in a tracker that a commanded joint needs."""
        if reference and reference.is_calibrating:
            return CALIBRATING
        if reference is None or not reference.has_leader:
            return "there is no operator or target to follow"
        if reference.has_failed or not length(reference.configuration.q) < math.inf:
            return "the solver has failed"
        age = now - reference.time
        if not abs(age) <= _LOST_FOR:  # one from the future is no fresher: the clock has jumped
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
