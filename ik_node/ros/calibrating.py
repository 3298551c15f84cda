"""The `~/calibrate` service: a countdown, a T-pose, and a report."""

import time

from rclpy.node import Node
from std_srvs.srv import Trigger

from ik_node.command.commander import Commander
from ik_node.errors import IkError
from ik_node.formats.calibration_file import save_calibration
from ik_node.pipeline import Pipeline

_PATIENCE = 10.0  # seconds after which the old calibration is taken up again


class Calibrating:
    def __init__(self, node: Node, pipeline: Pipeline, commander: Commander | None) -> None:
        self._commander = commander
        self._log, self._pipeline = node.get_logger(), pipeline
        self._settings = pipeline.settings.node
        self._begins: float | None = None
        self._ends: float | None = None
        self._was_waiting = False
        self.state = pipeline.settings.calibration
        node.create_service(Trigger, "~/calibrate", self._on_request)

    def update(self) -> None:
        tracking, now = self._pipeline.tracking, time.monotonic()
        if self._begins is not None and now >= self._begins:
            # With no earlier calibration to return to, it waits as long as it takes.
            self._begins, self._ends = None, None if tracking.calibration_problem else now + _PATIENCE
            tracking.await_t_pose()
        problem = tracking.calibration_problem
        if problem and self._ends is not None and now >= self._ends:
            tracking.await_t_pose(False)
            self.state, problem = f"refused, so the last one is kept: {problem}", None
            self._log.error(f"calibration {self.state}")
        elif problem:
            self.state = f"waiting for a T-pose: {problem}"
            self._log.info(self.state, throttle_duration_sec=2)
        elif self._was_waiting:
            self._finish()
        self._was_waiting = problem is not None
        self._ends = self._ends if problem else None

    def _on_request(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success = self._pipeline.model.anatomy is not None
        response.message = "this model is no humanoid, so there is no operator to measure"
        if response.success:
            if self._commander:  # or the robot would spread its arms with the operator
                self._commander.hold("the operator is being calibrated")
            self._begins = time.monotonic() + self._settings.countdown
            self.state = response.message = f"stand in a T-pose, palms down, in {self._settings.countdown:g} s"
            self._log.info(self.state)
        return response

    def _finish(self) -> None:
        calibration = self._pipeline.tracking.calibration
        roles = ", ".join(name if name == m.role else f"{name} as {m.role}" for name, m in calibration.mounts.items())
        self.state = f"an operator of {calibration.height:.2f} m, with {roles}"
        self._log.info(f"calibrated: {self.state}")
        if self._settings.calibration_output:
            try:
                save_calibration(calibration, self._settings.calibration_output)
            except IkError as error:
                self._log.error(str(error))
