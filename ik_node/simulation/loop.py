"""Trackers to physics and back, without ROS: the pipeline, the commander and a simulated robot."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ik_node.command.commander import Command
from ik_node.command.setup import commanding_pipeline
from ik_node.control import Phase
from ik_node.errors import CommandError
from ik_node.frame import Frame
from ik_node.model.kinematics import Configuration
from ik_node.operator.gamepad import Gamepad
from ik_node.pipeline import Pipeline
from ik_node.result import Result
from ik_node.settings import Settings
from ik_node.simulation.robot import SimulatedRobot
from ik_node.simulation.sensors import Sensors
from ik_node.teleop.session import Session

RATE = 250.0  # commands a second
_LONGEST_GAP = 1.0  # seconds of a recording's silence that are simulated


def simulation_values(robot: SimulatedRobot, settings: Settings) -> dict[str, Any]:
    """The settings that drive every servo of this robot."""
    servos = robot.stiffness
    values = {"joints": list(servos), "stiffness": list(servos.values()), "steps": settings.balance.steps, "rate": RATE}
    values |= {"damping": list(robot.damping.values()), "waive_dead_man": True}
    return {f"command.{name}": value for name, value in values.items()}


class SimulatedSession(Session):
    """A session whose results hold the motion that physics produced. It engages by itself, and again after a hold."""

    def __init__(self, pipeline: Pipeline, scene: str | Path = "") -> None:
        self.robot = SimulatedRobot(pipeline.model, scene)
        settings = pipeline.settings.updated(simulation_values(self.robot, pipeline.settings))
        self._sensors = Sensors(self.robot, settings.simulation.noise)
        self._sensed = self._sensors.read(0.0)
        super().__init__(
            commanding_pipeline(pipeline.model, settings, pipeline.given_calibration), lambda: self._sensed
        )
        self._on_its_way: Command | None = None
        self._last_frame: float | None = None
        self._now = self._tick = 0.0  # physics has a clock of its own, which never jumps

    def read(self, gamepad: Gamepad, now: float) -> None:
        super().read(gamepad, self._tick)

    def drive(self, velocity: tuple[float, float, float], now: float) -> None:
        super().drive(velocity, self._tick)

    def step(self, frame: Frame) -> Result:
        assert self.supervisor
        if self._last_frame is not None:
            self._run_for(min(max(frame.time - self._last_frame, 0), _LONGEST_GAP))
        reference = super().step(replace(frame, time=self._now))
        if self._last_frame is None:
            self.robot.place(reference.configuration)
            self._sensed = self._sensors.read(self._tick)
        self._last_frame, phase, state = frame.time, self.phase, self.supervisor.state
        if not phase.is_engaged:
            try:
                answer = self.engage(self._tick)
            except CommandError as refusal:
                answer = f"{phase.value}: {refusal}"
            state = answer if phase is Phase.IDLE else state  # a hold shows for a frame at least
        moved = Configuration.of(self.robot.true_base(), self.robot.joints()[0])
        solution, planted = replace(reference.solution, configuration=moved), reference.planted
        if reference.gait and (anatomy := solution.model.anatomy):
            planted = {side: solution.kinematics.pose(anatomy.legs[side].end) for side in reference.gait.planted}
        return replace(reference, time=frame.time, solution=solution, planted=planted, command_state=state)

    def _run_for(self, seconds: float) -> None:
        assert self.commander
        self._now += seconds
        while self._tick + 1 / RATE <= self._now:
            self._tick += 1 / RATE
            self.robot.run_until(self._tick)
            if self._on_its_way:  # a command takes a tick to arrive
                self.robot.command(self.commander.joint_names, self._on_its_way.positions.tolist())
            self._sensed = self._sensors.read(self._tick)
            self._on_its_way = self.tick(self._tick)
        self.robot.run_until(self._now)
