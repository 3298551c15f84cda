"""What the operator can ask for, by a button or a service, and what they are told."""

import math
from collections.abc import Callable

import numpy as np

from ik_node.command.calibrating import Calibrating
from ik_node.command.commander import Commander, Mode
from ik_node.command.driving import Driving
from ik_node.command.watchdog import BUTTON_TIMEOUT, Measured
from ik_node.errors import CommandError
from ik_node.motion.steering import Steering
from ik_node.pipeline import Pipeline
from ik_node.result import Result
from ik_node.tracking.gamepad import Gamepad
from ik_node.tracking.tracker import TrackerState

_NEWS_TIME = 4.0  # seconds for which an answer stays in view
_AT_REST, _REST_TIME = 0.02, 0.5  # rad/s, and the seconds for which it must last, to be home


class Desk:
    def __init__(
        self,
        pipeline: Pipeline,
        commander: Commander | None = None,
        measured: Callable[[], Measured | None] = lambda: None,
    ) -> None:
        self._pipeline, self._commander, self._measured = pipeline, commander, measured
        self._settings = pipeline.settings.controls
        self.calibrating, self._driving = Calibrating(pipeline), Driving(self._settings)
        self.result: Result | None = None
        self._gamepad: Gamepad | None = None
        self._heard = self._news_time = -math.inf
        self._news, self._is_fine, self._rested = "", False, 0.0

    @property
    def prompt(self) -> str:
        """A few short lines, for a headset."""
        trackers, steering = self.result.trackers if self.result else {}, self._pipeline.steering
        faults = [f"{role} {state.value}" for role, state in trackers.items() if state is not TrackerState.TRACKED]
        lines = [", ".join(faults) or f"{len(trackers)} tracked"]
        if self._commander:
            modes = {"going home": self._pipeline.is_homing, "clutched": steering and steering.is_clutched}
            words = [mode for mode, is_on in modes.items() if is_on and self._is_engaged] + ["fine"] * self._is_fine
            lines.insert(0, ", ".join([self._commander.state, *words]))
        if self.result and abs(self.result.time - self._news_time) < _NEWS_TIME:
            lines.append(self._news)
        return "\n".join(lines)

    def grips(self, now: float) -> dict[str, float]:
        gamepad = self._fresh_gamepad(now)
        return gamepad.grips() if gamepad else {}

    def velocity(self, now: float) -> tuple[float, ...] | None:
        """Call it on a steady tick. It is zero unless the robot is following the operator."""
        steering = self._pipeline.steering
        may_drive = self._is_engaged and not self._pipeline.is_homing and not (steering and steering.is_clutched)
        return self._driving.velocity(now, self._fresh_gamepad(now) if may_drive else None)

    def update(self, result: Result) -> None:
        was_busy, dt = self.calibrating.is_busy, min(max(result.time - self.result.time, 0), 1) if self.result else 0.0
        self.calibrating.update(dt)
        self.result = result
        if was_busy or self.calibrating.is_busy:
            self._news, self._news_time = self.calibrating.state, result.time
        if self._commander and self._pipeline.is_homing:
            self._rested = self._rested + dt if np.abs(result.velocities).max() < _AT_REST else 0.0
            if self._rested > _REST_TIME and self._commander.has_blended:
                self._commander.hold("at home")

    def work(self, gamepad: Gamepad, now: float) -> None:
        """A button acts as it goes down. One that was down from the first does nothing."""
        settings, before = self._settings, self._gamepad or gamepad
        self._gamepad, self._heard = gamepad, now
        actions: list[tuple[int, Callable[[], object]]] = [(settings.calibrate, self._calibrate_by_button)]
        if self._commander:
            actions += [
                (settings.engage, lambda: self.engage(now, by_button=True)),
                (settings.home, lambda: self.go_home(now, by_button=True)),
                (settings.recentre, lambda: self._steering().recentre()),
                (settings.fine, self._toggle_fine),
                (settings.clutch, self._clutch),
            ]
        for button, act in actions:
            if gamepad.is_down(button) and not before.is_down(button):
                try:
                    act()
                except CommandError as error:
                    self._news, self._news_time = str(error), now
        if steering := self._pipeline.steering:
            steering.is_clutched = gamepad.is_down(settings.clutch)
            steering.scale = settings.fine_scale if self._is_fine else 1.0

    def calibrate(self) -> str:
        if self._pipeline.model.anatomy is None:
            raise CommandError("this model is no humanoid, so there is no operator to measure")
        if self._commander:  # or the robot would spread its arms with the operator
            self._commander.hold("the operator is being calibrated")
        self.calibrating.begin()
        return self.calibrating.state

    def engage(self, now: float, by_button: bool = False, home: bool = False) -> str:
        assert self._commander
        if self.calibrating.is_busy:
            raise CommandError("the operator is being calibrated")
        if home != self._pipeline.is_homing:
            self._commander.hold("it was asked to turn back")
        self._rested = 0.0
        self._commander.engage(now, self.result, self._measured(), by_button=by_button, home=home)
        self._news_time = -math.inf
        return self._commander.state

    def go_home(self, now: float, by_button: bool = False) -> str:
        return self.engage(now, by_button, home=True)

    @property
    def _is_engaged(self) -> bool:
        return self._commander is not None and self._commander.mode is Mode.ENGAGED

    def _fresh_gamepad(self, now: float) -> Gamepad | None:
        return self._gamepad if abs(now - self._heard) < BUTTON_TIMEOUT else None

    def _steering(self) -> Steering:
        if self._pipeline.steering is None:
            raise CommandError("that needs an engaged humanoid whose legs do not step")
        return self._pipeline.steering

    def _calibrate_by_button(self) -> None:
        if self._is_engaged:  # it is beside the other buttons, and takes the operator's hands off the job
            raise CommandError("let go of the dead-man button before calibrating")
        self.calibrate()

    def _toggle_fine(self) -> None:
        self._is_fine = not self._is_fine

    def _clutch(self) -> None:
        if self._commander and self._pipeline.steering is None:  # it must still stop the robot
            self._commander.hold("the clutch was pressed")
