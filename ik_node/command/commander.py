"""From a reference and the measured state to what the motors are told. It reads no clock: time is passed in."""

import math
from dataclasses import dataclass
from enum import Enum

import numpy as np

from ik_node.command.hand_rates import HandRates
from ik_node.command.limiter import Limiter
from ik_node.command.stabiliser import Stabiliser
from ik_node.command.watchdog import FALLEN, Measured, Watchdog
from ik_node.errors import CommandError, SettingsError
from ik_node.geometry.rotations import Array
from ik_node.geometry.smoothing import ease
from ik_node.model.commanded import commanded_joints, commands_legs
from ik_node.pipeline import Pipeline
from ik_node.result import Result

_LONGEST_TICK = 0.25  # seconds; a longer one means that the clock has jumped, or that we were not running
_NO_LEAP = 0.02  # seconds' worth of motion that one command may hold, at any rate
_LONGEST_GUESS = 0.035  # seconds for which a reference's motion is carried on while the next is awaited
_OUT_OF_RANGE = 0.05  # radians or metres that a measured joint may be past its range, and still engage
_BLEND_SPEED = 0.5  # rad/s, on average
_NOT_ENGAGED = "not engaged yet"


class Mode(Enum):
    IDLE = "idle"  # nothing has been commanded yet
    ENGAGED = "engaged"
    HOLDING = "holding"


@dataclass(frozen=True)
class Command:
    positions: Array  # in the order of `Commander.joint_names`
    velocities: Array


class Commander:
    def __init__(self, pipeline: Pipeline) -> None:
        model, settings = pipeline.model, pipeline.settings.command
        if pipeline.settings.profile != "robot":
            raise SettingsError("commands need `profile: robot`: an avatar keeps neither balance nor speed limits")
        self._pipeline, self._settings = pipeline, settings
        self._joints = joints = commanded_joints(model, settings)
        self.joint_names = [model.joint_names[joint] for joint in joints]
        has_legs = commands_legs(model, settings)
        if has_legs != model.floating:
            raise SettingsError(
                f"commanding {'the legs needs a floating' if has_legs else 'no legs needs a fixed'} base"
            )
        self._stabiliser = self._new_stabiliser() if has_legs else None
        self._watchdog = Watchdog(model, joints, settings, needs_imu=has_legs)

        limits = model.limits
        self._lower, self._upper = np.array(
            [(model.tree.joints[j].lower, model.tree.joints[j].upper) for j in joints]
        ).T
        ranges, rates = (
            (limits.lower[joints], limits.upper[joints]),
            (limits.speed[joints], limits.acceleration[joints]),
        )
        self._hands = HandRates(model, joints, pipeline.settings.hand_speed)
        self._motion = Limiter(*ranges, *rates, self._hands)
        # The stabiliser tells a loaded servo more than where it should be, which may be past a narrowed range.
        self._output = Limiter(self._lower, self._upper, *rates) if has_legs else self._motion
        self.mode, self.reason = Mode.IDLE, _NOT_ENGAGED
        self._now = self._blend_left = self._leisure = 0.0
        self._blend_time = settings.blend
        self._gap: Array | None = None  # from the reference to the pose in which it was engaged
        self._reference: Result | None = None
        self._epoch = 0

    @property
    def state(self) -> str:
        return f"{self.mode.value}: {self.reason}" if self.reason else self.mode.value

    @property
    def needs_dead_man(self) -> bool:
        return self._watchdog.needs_dead_man

    @property
    def has_blended(self) -> bool:
        return self._gap is not None and self._blend_left <= 0

    def engage(
        self,
        now: float,
        reference: Result | None,
        measured: Measured | None,
        *,
        by_button: bool = False,
        home: bool = False,
    ) -> None:
        """Start from the measured pose. Raises a CommandError that says why, if it may not.

        Someone who engages by a button has a controller, so they must hold its dead-man.
        """
        if self.mode is Mode.ENGAGED:
            return
        self._watchdog.needs_dead_man = by_button or self._settings.needs_dead_man
        if self._watchdog.has_fallen(measured):
            raise CommandError(FALLEN)
        holding = self._output.positions if self.mode is Mode.HOLDING else None
        if fault := self._watchdog.fault(now, reference, measured, None):
            raise CommandError(fault)
        assert measured and reference
        if reference.epoch != self._pipeline.epoch:
            raise CommandError("the solver was reset, and has not seen the head and hands since")
        positions = measured.positions[self._joints]
        if (excess := np.abs(positions - np.clip(positions, self._lower, self._upper))).max() > _OUT_OF_RANGE:
            raise CommandError(f"{self.joint_names[excess.argmax()]} is {excess.max():.2f} outside the URDF's range")
        # A robot that is where it was told carries on from its command, or it would sag a second time.
        if holding is None or self._watchdog.fault(now, reference, measured, holding):
            if holding is not None:  # a grip that started again from where it is would go slack
                positions = np.where(self._watchdog.fingers, self._motion.positions, positions)
            positions = np.clip(positions, self._lower, self._upper)
            self._motion.start_at(positions)
            self._output.start_at(positions)
        start = measured.positions.copy()
        start[self._joints] = self._motion.positions
        self._pipeline.resume(start, self._joints, self._settings.blend, home)
        self.mode, self.reason, self._now, self._gap, self._epoch = Mode.ENGAGED, "", now, None, self._pipeline.epoch

    def hold(self, reason: str) -> None:
        """Brake to a stop, and stay there until the next `engage`."""
        if self.mode is Mode.ENGAGED:
            self.mode, self.reason = Mode.HOLDING, reason

    def step(self, now: float, reference: Result | None, measured: Measured | None) -> Command | None:
        """Call it on a steady tick, whether or not frames come. None means: send nothing."""
        dt, self._now = now - self._now, now
        has_fallen = self._watchdog.has_fallen(measured)
        if self.mode is Mode.IDLE:
            self.reason = FALLEN if has_fallen else _NOT_ENGAGED
            return None
        if not 0 <= dt <= _LONGEST_TICK:
            self.hold("the clock has jumped")
            dt = self._settings.period
        if fault := self._watchdog.fault(now, reference, measured, self._output.positions):
            self.hold(fault)
        if has_fallen:  # whatever else it may be holding for
            self.mode, self.reason = Mode.HOLDING, FALLEN
        if self._pipeline.epoch != self._epoch:
            self.hold("the solver was reset or recalibrated")
        # What a late tick or reference left undone is made up over twice as long, and not in a rush.
        late = max(dt, now - reference.time if reference and self.mode is Mode.ENGAGED else 0)
        self._leisure = max(self._leisure - dt / 2, 2 * late)
        if dt > 0:  # a late tick must not make a leap
            self._advance(min(dt, max(2 * self._settings.period, _NO_LEAP)), reference, measured)
        return Command(self._output.positions, self._output.velocities)

    def _advance(self, dt: float, reference: Result | None, measured: Measured | None) -> None:
        is_moving = self.mode is Mode.ENGAGED and reference is not None and reference.epoch == self._epoch
        if is_moving and reference and measured:
            self._hands.others = np.where(np.isfinite(measured.positions), measured.positions, reference.positions)
            if reference.planted and (anatomy := self._pipeline.model.anatomy):
                self._hands.fixed_body = anatomy.legs[min(reference.planted)].end.body
            self._follow(reference, dt)
            self._pipeline.observe(measured.positions)
        else:
            self._motion.brake(dt)
        if self._stabiliser:
            spin = None if self.reason == FALLEN else self._watchdog.fresh_spin(self._now, measured)
            offsets = self._stabiliser.offsets(spin, is_moving)[self._joints]
            self._output.follow(self._motion.positions + offsets, self._motion.velocities, dt)

    def _follow(self, reference: Result, dt: float) -> None:
        if self._stabiliser and reference is not self._reference:
            self._stabiliser.set_reference(reference)
        self._reference, age = reference, max(self._now - reference.time, 0)
        velocities = reference.velocities[self._joints]
        goal = reference.positions[self._joints] + velocities * min(age, _LONGEST_GUESS)
        if self._gap is None:
            self._gap = self._motion.positions - goal
            self._blend_left = self._blend_time = max(self._settings.blend, np.abs(self._gap).max() / _BLEND_SPEED)
        self._blend_left -= dt
        goal += self._gap * ease(self._blend_left / self._blend_time)
        self._motion.follow(goal, velocities * (age < _LONGEST_GUESS), dt, self._leisure)

    def _new_stabiliser(self) -> Stabiliser:
        model, given = self._pipeline.model, self._settings.stiffness
        if len(given) not in (1, len(self._joints)):
            raise SettingsError(f"commanding the legs needs command.stiffness: one value, or {len(self._joints)}")
        assert model.anatomy is not None
        stiffness = np.full(len(model.joint_names), math.inf)
        stiffness[self._joints] = given
        return Stabiliser(model, model.anatomy, stiffness)
