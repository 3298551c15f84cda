"""Trackers to physics and back, without ROS: the pipeline, the commander and a simulated robot."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ik_node.command.commander import Commander, Mode
from ik_node.command.setup import commanding_pipeline
from ik_node.command.watchdog import Measured
from ik_node.errors import CommandError
from ik_node.model.kinematics import Configuration
from ik_node.pipeline import Pipeline
from ik_node.result import Result
from ik_node.settings import Settings
from ik_node.simulation.robot import SimulatedRobot
from ik_node.tracking.frame import Frame

RATE = 250.0  # commands a second
_LONGEST_GAP = 1.0  # seconds of a recording's silence that are simulated


def simulation_values(robot: SimulatedRobot, settings: Settings) -> dict[str, Any]:
    """The settings that drive every servo of this robot."""
    servos = robot.stiffness
    values = {"joints": list(servos), "stiffness": list(servos.values()), "steps": settings.balance.steps, "rate": RATE}
    values["waive_dead_man"] = True
    return {f"command.{name}": value for name, value in values.items()}


class SimulatedPipeline:
    """Steps as a pipeline does, but its results hold the motion that physics produced. It engages by itself."""

    def __init__(self, pipeline: Pipeline, scene: str | Path = "") -> None:
        self.model = pipeline.model
        self._robot = SimulatedRobot(pipeline.model, scene)
        settings = pipeline.settings.updated(simulation_values(self._robot, pipeline.settings))
        self._pipeline = commanding_pipeline(pipeline.model, settings)
        self._pipeline.tracking = pipeline.tracking  # with whatever it has measured, and will
        self.commander = Commander(self._pipeline)
        self._reference: Result | None = None
        self._last_frame = self._now = self._tick = 0.0

    def step(self, frame: Frame) -> Result:
        # Physics has a clock of its own, which never jumps.
        if self._reference:
            self._now += min(max(frame.time - self._last_frame, 0), _LONGEST_GAP)
            self._run()
        self._last_frame, is_first = frame.time, self._reference is None
        self._reference = self._pipeline.step(replace(frame, time=self._now))
        if is_first:
            self._robot.place(self._reference.configuration)
        state = self.commander.state  # from before it engages again, so that no hold goes unseen
        try:
            self.commander.engage(self._tick, self._reference, self._measured())
            state = self.commander.state if state.startswith(Mode.IDLE.value) else state
        except CommandError as refusal:
            state = f"{Mode.IDLE.value}: {refusal}" if self.commander.mode is Mode.IDLE else state
        moved = Configuration.of(self._robot.true_base(), self._robot.positions())
        solution = replace(self._reference.solution, configuration=moved)
        return replace(self._reference, time=frame.time, solution=solution, command_state=state)

    def _run(self) -> None:
        while self._tick + 1 / RATE <= self._now:
            self._tick += 1 / RATE
            self._robot.run_until(self._tick)
            if command := self.commander.step(self._tick, self._reference, self._measured()):
                self._robot.command(self.commander.joint_names, command.positions.tolist())
        self._robot.run_until(self._now)

    def _measured(self) -> Measured:
        robot = self._robot
        return Measured(self._tick, robot.positions(), robot.gyroscope(), self._tick, self._tick, robot.attitude())
