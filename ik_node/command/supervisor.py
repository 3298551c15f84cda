"""Decides whether a robot may move. It reads no clock: time is passed in."""

import math

import numpy as np

from ik_node.command.commander import LONGEST_TICK, Command
from ik_node.command.reference import Reference
from ik_node.command.sensing import SensorCheck
from ik_node.command.watchdog import FALLEN, Measured, Watchdog
from ik_node.config.profile import Legs, Profile
from ik_node.control import Engagement, Phase
from ik_node.errors import CommandError
from ik_node.model.model import Model
from ik_node.model.roles import SIDES
from ik_node.motion.homing import distance_from_home
from ik_node.operator.gamepad import BUTTON_TIMEOUT, GRIPS, Gamepad

_OUT_OF_RANGE = 0.05  # radians or metres that a measured joint may be past its range, and still engage
_AT_REST, _REST_TIME = 0.02, 0.5  # rad/s, and the seconds for which it must last, to have stopped
_HOME_RADIUS = 0.03  # metres that any link may be from its place at home
AT_HOME, FROZEN_VIEW = "at home", "the camera's picture has frozen"
_NOT_ENGAGED, _RELEASED = "not engaged yet", "the dead-man button is released"
_OWN_FEET = "a foot has a target, but a walking robot places its own feet"
_LIFTED = "the robot is lifted: its feet do not bear its weight"


class Supervisor:
    """The state machine. Only `engage` leads into motion, and any fault leads out of it.

    idle ──engage──► following or homing ──fault──► holding ──engage──► following or homing
    """

    def __init__(self, profile: Profile, joints: list[int]) -> None:
        self._model = model = profile.model
        self._settings = settings = profile.settings.command
        self._joints = joints
        self.watchdog = Watchdog(model, joints, settings, profile.legs)
        self.sensors = SensorCheck(model, joints, settings, profile.legs)
        self._is_learned = profile.legs is Legs.LEARNED
        self._unfit = _guessed_sole(model) if model.floating and not settings.simulated else ""
        self.phase, self.reason = Phase.IDLE, _NOT_ENGAGED
        self.engagement: Engagement | None = None
        self.robot_fault = ""  # what was wrong with the measured state at the last check
        self.obstacle = ""  # while it is not engaged: what else forbids that, besides the dead-man
        self.is_view_frozen = False  # the operator cannot see what the robot does
        self.dead_man = settings.dead_man if settings.dead_man >= 0 else GRIPS[1]  # the button
        self.needs_dead_man = settings.needs_dead_man
        self._dead_man_time = -math.inf
        self._now = 0.0
        self._rested = 0.0  # seconds
        self._lagged = 0.0  # seconds
        self._epoch = 0

    @property
    def state(self) -> str:
        """`engaged`, or `idle` or `holding` with the reason."""
        return "engaged" if self.phase.is_engaged else f"{self.phase.value}: {self.reason}"

    def read_dead_man(self, gamepad: Gamepad, now: float) -> None:
        """A release holds at once, so that one between two ticks is not missed."""
        is_held = gamepad.is_down(self.dead_man)
        self._dead_man_time = now if is_held else -math.inf
        if self.needs_dead_man and not is_held:
            self.hold(_RELEASED)

    def engage(
        self,
        now: float,
        reference: Reference | None,
        measured: Measured | None,
        last: Command | None,
        phase: Phase,
        by_button: bool,
    ) -> None:
        """Start to follow or to home. Raises a CommandError that says why, if it may not.

        Someone who engages by a button has a controller, so they must hold its dead-man whatever the settings waive.
        """
        if self.phase is phase:
            return
        self.hold("it was asked to turn back")
        self.needs_dead_man = by_button or self._settings.needs_dead_man
        if fault := self._robot_fault(now, measured, last) or self.sensors.glitch or self._fault(now, reference, last):
            raise CommandError(fault)
        assert measured and reference
        start, joints = measured.positions.copy(), self._joints
        inside = np.clip(start, *self._model.limits.stated)
        if (excess := np.abs(start - inside)[joints]).max() > _OUT_OF_RANGE:
            name = self._model.joint_names[joints[excess.argmax()]]
            raise CommandError(f"{name} is {excess.max():.2f} outside the URDF's range")
        start[joints] = inside[joints]
        if last:
            # A joint that is where it was told goes on from its command, or it would sag a second time. So does a
            # finger, or its grip would go slack.
            is_lagging = bool(self.watchdog.lag(measured, last.expected))
            start[joints] = np.where(is_lagging & ~self.watchdog.fingers, start[joints], last.planned)
        number = self.engagement.number + 1 if self.engagement else 1
        self.engagement = Engagement(number, tuple(start.tolist()), tuple(joints))
        self.phase = phase
        self.reason = ""
        self._now = now
        self._rested = self._lagged = 0.0
        self._epoch = reference.epoch

    def hold(self, reason: str) -> None:
        """Brake to a stop, and stay there until the next `engage`."""
        if self.phase.is_engaged:
            self.phase, self.reason = Phase.HOLDING, reason

    def check(self, now: float, reference: Reference | None, measured: Measured | None, last: Command | None) -> None:
        """Call it on every tick, before the command is made. `last` is the command before."""
        dt = now - self._now
        self._now = now
        self.robot_fault = self._robot_fault(now, measured, last)
        measured = self.sensors.latest
        if not self.phase.is_engaged:  # a fall is named whatever else it is waiting for
            usual = _NOT_ENGAGED if self.phase is Phase.IDLE else self.reason
            self.reason = FALLEN if self.robot_fault == FALLEN else usual
            self.obstacle = self._operator_fault(now, reference, last)
        elif not 0 <= dt <= LONGEST_TICK:
            self.hold("the clock has jumped")
        elif reference and reference.epoch != self._epoch:
            self.hold("the solver was reset")
        elif fault := self.robot_fault or self._fault(now, reference, last):
            self.hold(fault)
        elif last and reference and measured and self.engagement and last.engagement == self.engagement.number:
            is_still = self.phase is Phase.HOMING and np.abs(reference.velocities[self._joints]).max() < _AT_REST
            self._rested = self._rested + dt if is_still else 0.0
            lag = self.watchdog.lag(measured, last.expected)
            self._lagged = self._lagged + dt if lag else 0.0
            if lag and self._lagged >= self.watchdog.lag_time:
                self.hold(lag)
            elif self._rested > _REST_TIME and last.has_blended:
                distance = distance_from_home(self._model, self._joints, measured.positions)
                self.hold(AT_HOME if distance < _HOME_RADIUS else f"it has stopped {100 * distance:.0f} cm from home")

    def _robot_fault(self, now: float, measured: Measured | None, last: Command | None) -> str:
        self.sensors.update(now, measured)
        if self.watchdog.has_fallen(self.sensors.latest):
            return FALLEN
        if measured and measured.fault:
            return measured.fault
        return self._unfit or self.sensors.fault or _LIFTED * bool(last and last.gait and last.gait.is_lifted)

    def _fault(self, now: float, reference: Reference | None, last: Command | None) -> str:
        if self.needs_dead_man and abs(now - self._dead_man_time) > BUTTON_TIMEOUT:
            return _RELEASED if self._dead_man_time == -math.inf else "the dead-man button has gone silent"
        return self._operator_fault(now, reference, last)

    def _operator_fault(self, now: float, reference: Reference | None, last: Command | None) -> str:
        is_contested = bool((self._is_learned or (last and last.gait)) and reference and reference.has_foot_target)
        own = FROZEN_VIEW * self.is_view_frozen or _OWN_FEET * is_contested
        return own or self.watchdog.operator_fault(now, reference)


def _guessed_sole(model: Model) -> str:
    soles = zip(SIDES, model.anatomy.soles if model.anatomy else (), strict=False)
    names = " and ".join(f"model.anatomy.soles.{side}" for side, sole in soles if sole.is_guess)
    return names and f"a foot has no shapes, and a real robot cannot balance on a guessed sole: set {names}"
