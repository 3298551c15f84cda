"""Decides which of a robot's sensors may be relied on. It reads no clock: time is passed in."""

import math

import numpy as np

from ik_node.command.agreement import Agreement
from ik_node.command.watchdog import Measured
from ik_node.config.profile import Legs
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import UP, Array, Rotation, length, to_rotation_vector
from ik_node.geometry.smoothing import clamp, decay_factor, finite
from ik_node.geometry.units import GRAVITY
from ik_node.model.commanded import CommandSettings, balancing_joints
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model

_FRESH_TICKS = 10  # for which balance may go on from an old reading. A walk survives a steady delay of five.
_MOVED = 0.025  # radians of a leg joint, which no working sensor misses. Shifting the weight for a step takes more.
_TURNED = 0.01  # radians by the gyroscope, which is several steps of the coarsest orientation
_LARGEST_BIAS = 0.05  # rad/s, of a gyroscope that works
_MOVING = 0.2  # rad/s, at which no encoder gives the same position twice
_QUIET = 0.5  # seconds for which an IMU at rest may repeat itself, as its steps can be larger than its noise
_WEIGHT_HALF_LIFE = 0.4  # seconds over which accelerations cancel, and leave gravity

# One reading is a row of numbers: the IMU's, and then the joints' positions and velocities.
_GYROSCOPE, _ACCELEROMETER, _ORIENTATION, _IMU = slice(0, 3), slice(3, 6), slice(6, 15), slice(0, 15)
# The most that each changes by in a second, in its own unit. A sample that is further from the last is a glitch.
_FASTEST_IMU = [2e3] * 3 + [6e4] * 3 + [math.inf] * 6 + [25.0] * 3  # the orientation's last row is its tilt
_FASTEST_POSITION, _FASTEST_VELOCITY = 50.0, 5e3


class _Repetition:
    """For how long a reading has been exactly the same, and how far some other angles have moved meanwhile."""

    def __init__(self, drift: float = 0.0) -> None:
        """`drift` is how fast those may seem to move at rest, in rad/s."""
        self._drift = drift
        self._start: tuple[float, Array] | None = None
        self._seconds = self._radians = 0.0

    def update(self, has_changed: bool | np.bool_, time: float, angles: Array) -> None:
        if has_changed:
            self._start, self._seconds, self._radians = (time, angles), 0.0, 0.0
        elif self._start:
            self._seconds = time - self._start[0]
            moved = float(np.abs(angles - self._start[1]).max()) - self._drift * self._seconds
            self._radians = max(self._radians, moved)

    def outlasts(self, seconds: float, radians: float) -> bool:
        return self._seconds > seconds and self._radians > radians


class SensorCheck:
    """Bridges a bad sample with the last good one, and names a sensor that stays bad or is plainly wrong.

    What is left is `trusted`, so that the legs can go on balancing without that sensor.
    """

    def __init__(self, model: Model, joints: list[int], settings: CommandSettings, legs: Legs) -> None:
        self._model = model
        self._walks = legs is Legs.WALKING
        self._balances = legs.balances  # or else the IMU is only watched for a fall
        self._legs, count = np.array(balancing_joints(model), int), len(model.joint_names)
        self._positions = slice(_IMU.stop, _IMU.stop + count)
        self._velocities = slice(self._positions.stop, None)
        self._period = settings.period
        self._fresh_for = min(settings.state_timeout, _FRESH_TICKS * settings.period if self._balances else math.inf)

        is_leg, is_commanded = np.isin(range(count), self._legs), np.isin(range(count), joints)
        timeouts = np.where(is_leg, self._fresh_for, settings.state_timeout)
        self._timeouts = np.concatenate((np.full(_IMU.stop, self._fresh_for), timeouts, timeouts))
        joint_rates = (np.where(is_leg, fastest, math.inf) for fastest in (_FASTEST_POSITION, _FASTEST_VELOCITY))
        self._fastest = np.concatenate((_FASTEST_IMU, *joint_rates))
        needs_imu = [model.floating] * 3 + [self._walks] * 3 + [model.floating] * 9
        self._is_needed = np.concatenate((needs_imu, is_commanded, is_commanded & self._walks))
        self._lacks = ["the IMU's gyroscope gives no angular velocity, or a covariance of -1"] * 3
        self._lacks += ["walking needs acceleration, and the accelerometer gives none, or a covariance of -1"] * 3
        self._lacks += ["the IMU gives no orientation, or a covariance of -1"] * 9
        self._lacks += [f"the joint states have no position for {name}" for name in model.joint_names]
        self._lacks += [f"walking needs velocities, and the joint states have none for {n}" for n in model.joint_names]

        self._values = np.full(len(self._timeouts), math.nan)  # the last good ones
        self._times = np.full(len(self._timeouts), -math.inf)
        self._has_changed = np.zeros(len(self._timeouts), bool)
        self._same_imu = _Repetition()
        self._same_orientation = _Repetition(_LARGEST_BIAS)
        self._turned = np.zeros(3)  # the sum of the gyroscope's readings times dt
        self._have_legs_moved = False
        self._speeds = Agreement(len(self._legs))
        self._tilts = Agreement(1)
        self._imu_rotation: Rotation | None = None
        self._tilt = np.zeros((1, 2))  # the sum of the orientation's turns about the level axes
        self._weight = np.zeros(3)  # the accelerometer's mean in the world, from its first plausible reading on
        self._has_felt_gravity = False
        self._kinematics = model.kinematics(model.neutral())
        self._now = -math.inf

        self.fault = "no joint states have arrived"  # the first reason not to move, or empty
        self.glitch = ""  # what the newest sample lacked, even if that was bridged
        self.latest: Measured | None = None  # the last good value of everything, however old or doubtful
        self.trusted: Measured | None = None  # None without legs to balance on, or without their positions

    def update(self, now: float, measured: Measured | None) -> None:
        """Call it on every tick."""
        if measured is None:
            self.fault, self.latest, self.trusted = "no joint states have arrived", None, None
            return
        dt, self._now = now - self._now, now
        self._take(measured, dt)
        values, is_stale = self._values, ~(np.abs(now - self._times) <= self._timeouts)
        positions, attitude = values[self._positions], values[_ORIENTATION].reshape(3, 3)
        self.latest = Measured(measured.time, positions, imu_time=measured.imu_time, attitude=attitude)
        silence = self._silence(now, measured) or self._first_lack(is_stale)
        if not self._balances or is_stale[self._positions][self._legs].any():
            self.fault, self.trusted = silence, None
            self._now = -math.inf  # so that no motion is compared across the gap
            return

        velocities = np.where(is_stale[self._velocities], math.nan, values[self._velocities])
        encoders = self._velocity_fault(positions[self._legs], velocities[self._legs], dt) if self._walks else ""
        if encoders or is_stale[self._velocities][self._legs].any():
            velocities[self._legs] = self._speeds.differences[:, 0]
        is_blind = is_stale[_GYROSCOPE].any() or is_stale[_ORIENTATION].any()
        imu = "" if is_blind else self._frozen_imu() or self._turning_fault(measured.imu_link, dt)
        is_numb = is_blind or bool(imu) or is_stale[_ACCELEROMETER].any()
        accelerometer = "" if is_numb or not self._walks else self._gravity_fault(dt)
        if is_blind:
            self._imu_rotation = None

        self.fault = silence or imu or accelerometer or encoders
        self.trusted = Measured(
            measured.time,
            positions,
            None if is_blind or imu else values[_GYROSCOPE],
            measured.imu_time,
            None if is_blind or imu else attitude,
            velocities,
            None if is_numb or accelerometer else values[_ACCELEROMETER],
            measured.imu_link,
        )

    def _take(self, measured: Measured, dt: float) -> None:
        """Keeps each number that is finite, and near enough to the last."""
        sample, stamps = np.full(len(self._values), math.nan), np.full(len(self._values), measured.time)
        stamps[_IMU], sample[self._positions] = measured.imu_time, measured.positions
        for part, reading in ((_GYROSCOPE, measured.gyroscope), (self._velocities, measured.velocities)):
            sample[part] = math.nan if reading is None else reading
        # A driver that lacks one of these may leave it at zero.
        for part, reading in ((_ACCELEROMETER, measured.accelerometer), (_ORIENTATION, measured.attitude)):
            sample[part] = reading.ravel() if reading is not None and reading.any() else math.nan

        with np.errstate(invalid="ignore"):  # of a stamp or a sample that is infinite
            changes, ages = np.abs(sample - self._values), np.abs(stamps - self._times)
            is_good = np.isfinite(sample) & ~(changes > self._fastest * np.maximum(ages, self._period))
        is_good[_ORIENTATION] = is_good[_ORIENTATION].all()
        self.glitch = self._first_lack(~is_good)
        has_changed = is_good & (changes > 0)
        if self._walks and (changes[self._positions][self._legs] == 0).all():
            is_frozen = np.abs(sample[self._velocities][self._legs]).max() > _MOVING
            is_good[self._positions.start + self._legs] &= not is_frozen
        self._values, self._times = np.where(is_good, sample, self._values), np.where(is_good, stamps, self._times)
        self._has_changed |= has_changed
        if self._balances:
            legs = self._values[self._positions][self._legs]
            self._same_imu.update(has_changed[_IMU].any(), measured.imu_time, legs)
            self._turned = self._turned + finite(self._values[_GYROSCOPE]) * clamp(dt, 0, self._fresh_for)
            self._same_orientation.update(has_changed[_ORIENTATION].any(), measured.imu_time, self._turned)

    def _first_lack(self, is_bad: Array) -> str:
        is_lacking = is_bad & self._is_needed
        return self._lacks[is_lacking.argmax()] if is_lacking.any() else ""

    def _silence(self, now: float, measured: Measured) -> str:
        """Something from well in the future is no fresher: the clock has jumped."""
        if abs(now - measured.time) > self._fresh_for:
            return "the joint states are stale"
        is_silent = self._model.floating and not abs(now - measured.imu_time) <= self._fresh_for
        return "the IMU is silent or stale" * is_silent

    def _is_stuck(self, has_changed: Array) -> bool:
        """A robot may stand perfectly still, so a constant reading is wrong only once the legs have moved."""
        return self._have_legs_moved and not has_changed.any()

    def _velocity_fault(self, positions: Array, velocities: Array, dt: float) -> str:
        self._speeds.update(positions[:, None], velocities[:, None], dt if dt <= self._fresh_for else math.nan)
        self._have_legs_moved |= self._speeds.travel > _MOVED
        if self._is_stuck(self._has_changed[self._velocities][self._legs]):
            return "the velocities in the joint states never change, though the legs move"
        if (wrong := self._speeds.wrong) is None:
            return ""
        return f"the velocity of {self._model.joint_names[self._legs[wrong]]} does not match how its position changes"

    def _frozen_imu(self) -> str:
        """Of a driver that has lost its IMU, and stamps the last reading anew."""
        is_frozen = self._same_imu.outlasts(self._fresh_for, _MOVED) or self._same_imu.outlasts(_QUIET, 0.0)
        if not (is_frozen and self._has_changed[_ACCELEROMETER].any()):
            return ""
        self._imu_rotation = None
        return "the IMU has frozen: it repeats one reading"

    def _turning_fault(self, link: str, dt: float) -> str:
        """Only tilts are compared, as a compass may make the heading jump."""
        rotation = attitude = self._values[_ORIENTATION].reshape(3, 3)
        if link not in ("", self._model.tree.base_link):
            self._kinematics.update(Configuration.of(Pose(rotation=attitude), finite(self._values[self._positions])))
            rotation = self._kinematics.pose(self._model.site(link)).rotation
        last, self._imu_rotation = self._imu_rotation, rotation
        if last is None or not dt <= self._fresh_for:
            dt = math.nan
        else:
            self._tilt = self._tilt + to_rotation_vector(rotation.dot(last.T))[:2]
        self._tilts.update(self._tilt, attitude.dot(self._values[_GYROSCOPE])[None, :2], dt)
        for name, part in (("orientation", _ORIENTATION), ("gyroscope", _GYROSCOPE)):
            if self._is_stuck(self._has_changed[part]):
                return f"the IMU's {name} never changes, though the legs move"
        if self._same_orientation.outlasts(self._fresh_for, _TURNED):
            return "the IMU's orientation has frozen, though its gyroscope turns"
        # A robot that only stands uses the gyroscope for damping, where too little does no harm.
        if self._tilts.wrong is not None and (self._walks or self._tilts.is_overstated):
            return "the IMU's gyroscope does not match how its orientation changes: it must be in rad/s"
        return ""

    def _gravity_fault(self, dt: float) -> str:
        force = self._values[_ORIENTATION].reshape(3, 3).dot(self._values[_ACCELEROMETER])
        kept = decay_factor(_WEIGHT_HALF_LIFE, abs(dt)) * self._has_felt_gravity
        self._weight = force + (self._weight - force) * kept
        if length(self._weight - GRAVITY * UP) < GRAVITY / 2:
            self._has_felt_gravity = True
            return ""
        return "the IMU's accelerometer must read 9.8 m/s2 upward at rest: it is in other units, or lacks gravity"
