"""Calibration while running: a countdown, a T-pose, and a report."""

import math
import threading

from ik_node.config.settings import Settings
from ik_node.errors import IkError
from ik_node.formats.calibration_file import save_calibration
from ik_node.operator.tracking.calibration import Calibration
from ik_node.result import Result

_PATIENCE = 10.0  # seconds after which the old calibration is taken up again


class TPoseRoutine:
    """`awaited` goes to the pipeline as `Control.t_pose`, and `state` to the operator."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self.state = settings.node, settings.calibration
        self._countdown = self._patience = math.inf  # seconds left of each
        self.is_calibrated = settings.calibration not in ("auto", "t-pose")
        self._was_waiting, self._count, self.awaited = False, 0, 0

    @property
    def is_busy(self) -> bool:
        """Whether a T-pose is being counted down to, or awaited."""
        return self._countdown < math.inf or self._was_waiting or self.awaited > 0

    def begin(self) -> None:
        """Start the countdown, also if a T-pose is being awaited."""
        self._countdown, self._was_waiting, self.awaited = self._settings.countdown, False, 0
        self._count_down(0.0)

    def update(self, result: Result, dt: float) -> None:
        """Call it after each step of the pipeline."""
        problem, self._patience = result.calibration_problem, self._patience - dt
        if self._countdown < math.inf:
            self._count_down(dt)
            if self._countdown <= 0:
                # A problem now means that there is no earlier calibration to return to, so it waits without end.
                self._countdown, self._patience = math.inf, math.inf if problem else _PATIENCE
                self.awaited = self._count = self._count + 1
            return
        if problem and self._patience <= 0:
            self.state, self.awaited, problem = f"refused, so the last one is kept: {problem}", 0, None
        elif problem:
            self.state = f"waiting for a T-pose: {problem}"
        elif self._was_waiting:
            self.awaited = 0
            self._finish(result.calibration)
        self._was_waiting = problem is not None

    def _count_down(self, dt: float) -> None:
        self._countdown -= dt
        self.state = f"stand in a T-pose, palms down, in {max(math.ceil(self._countdown), 1)} s"

    def _finish(self, calibration: Calibration) -> None:
        self.is_calibrated = True
        roles = ", ".join(name if name == m.role else f"{name} as {m.role}" for name, m in calibration.mounts.items())
        self.state = f"an operator of {calibration.height:.2f} m, with {roles}"
        if self._settings.calibration_output:
            threading.Thread(target=self._save, args=(calibration,)).start()  # commands must not wait for the disk

    def _save(self, calibration: Calibration) -> None:
        try:
            save_calibration(calibration, self._settings.calibration_output)
        except IkError as error:
            self.state = f"not saved: {error}"
