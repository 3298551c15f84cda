"""Calibration while running: a countdown, a T-pose, and a report."""

import math

from ik_node.errors import IkError
from ik_node.formats.calibration_file import save_calibration
from ik_node.pipeline import Pipeline

_PATIENCE = 10.0  # seconds after which the old calibration is taken up again


class Calibrating:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._settings = pipeline, pipeline.settings.node
        self._countdown = self._patience = math.inf  # seconds left of each
        self._was_waiting = False
        self.state = pipeline.settings.calibration

    @property
    def is_busy(self) -> bool:
        return self._countdown < math.inf or self._was_waiting

    def begin(self) -> None:
        self._countdown = self._settings.countdown
        self.state = f"stand in a T-pose, palms down, in {self._countdown:g} s"

    def update(self, dt: float) -> None:
        tracking = self._pipeline.tracking
        self._countdown, self._patience = self._countdown - dt, self._patience - dt
        if self._countdown <= 0:
            # With no earlier calibration to return to, it waits as long as it takes.
            self._countdown, self._patience = math.inf, math.inf if tracking.calibration_problem else _PATIENCE
            tracking.await_t_pose()
        problem = tracking.calibration_problem
        if problem and self._patience <= 0:
            tracking.await_t_pose(False)
            self.state, problem = f"refused, so the last one is kept: {problem}", None
        elif problem:
            self.state = f"waiting for a T-pose: {problem}"
        elif self._was_waiting:
            self._finish()
        self._was_waiting = problem is not None

    def _finish(self) -> None:
        calibration = self._pipeline.tracking.calibration
        roles = ", ".join(name if name == m.role else f"{name} as {m.role}" for name, m in calibration.mounts.items())
        self.state = f"an operator of {calibration.height:.2f} m, with {roles}"
        if self._settings.calibration_output:
            try:
                save_calibration(calibration, self._settings.calibration_output)
            except IkError as error:
                self.state = f"not saved: {error}"
