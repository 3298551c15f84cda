"""What the operator can ask for, by a button or a service, and what they are told."""

import math

from ik_node.command.calibrating import Calibrating
from ik_node.command.commander import Commander
from ik_node.errors import CommandError
from ik_node.pipeline import Pipeline
from ik_node.result import Result
from ik_node.tracking.gamepad import Gamepad
from ik_node.tracking.tracker import TrackerState

_NEWS_TIME = 4.0  # seconds for which an answer stays in view


class Desk:
    def __init__(self, pipeline: Pipeline, commander: Commander | None = None) -> None:
        self._pipeline, self._commander, self._settings = pipeline, commander, pipeline.settings.controls
        self.calibrating = Calibrating(pipeline)
        self.result: Result | None = None
        self._gamepad: Gamepad | None = None
        self._news, self._news_time = "", -math.inf

    @property
    def prompt(self) -> str:
        """A few short lines, for a headset."""
        trackers = self.result.trackers if self.result else {}
        faults = [f"{role} {state.value}" for role, state in trackers.items() if state is not TrackerState.TRACKED]
        lines = [self._commander.state] if self._commander else []
        lines.append(", ".join(faults) or f"{len(trackers)} tracked")
        if self.result and abs(self.result.time - self._news_time) < _NEWS_TIME:
            lines.append(self._news)
        return "\n".join(lines)

    def update(self, result: Result) -> None:
        was_busy = self.calibrating.is_busy
        self.calibrating.update(min(max(result.time - self.result.time, 0), 1) if self.result else 0.0)
        self.result = result
        if was_busy or self.calibrating.is_busy:
            self._news, self._news_time = self.calibrating.state, result.time

    def work(self, gamepad: Gamepad, now: float) -> None:
        """A button acts as it goes down. One that was down from the first does nothing."""
        before, self._gamepad = self._gamepad or gamepad, gamepad
        try:
            if gamepad.is_down(self._settings.calibrate) and not before.is_down(self._settings.calibrate):
                self.calibrate(now)
        except CommandError as error:
            self._news, self._news_time = str(error), now

    def calibrate(self, now: float) -> str:
        if self._pipeline.model.anatomy is None:
            raise CommandError("this model is no humanoid, so there is no operator to measure")
        if self._commander:  # or the robot would spread its arms with the operator
            self._commander.hold("the operator is being calibrated")
        self.calibrating.begin()
        return self.calibrating.state
