"""Trackers to physics and back, without ROS: the pipeline, the commander and a simulated robot."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ik_node.command.commander import Command
from ik_node.command.supervisor import AT_HOME
from ik_node.config.resolve import SIMULATED_RATE, Purpose, resolve
from ik_node.control import Phase
from ik_node.errors import CommandError
from ik_node.frame import Frame
from ik_node.io.camera import Picture
from ik_node.io.episodes.folder import HEAD_CAMERA
from ik_node.model.kinematics import Configuration
from ik_node.operator.gamepad import Gamepad
from ik_node.outcome import Outcome
from ik_node.pipeline import Pipeline
from ik_node.simulation.camera import SimulatedCamera
from ik_node.simulation.robot import SimulatedRobot
from ik_node.simulation.sensors import Sensors
from ik_node.teleop.session import Session
from ik_node.teleop.take import take_for

_LONGEST_GAP = 1.0  # seconds of a recording's silence that are simulated


class SimulatedSession(Session):
    """A session whose results hold the motion that physics produced.

    Under `simulation.engage` it engages by itself, and again after a hold, until an operator's buttons are heard.
    """

    def __init__(self, pipeline: Pipeline, scene: str | Path = "") -> None:
        simulation = pipeline.settings.simulation
        self.robot = SimulatedRobot(pipeline.model, replace(simulation, mjcf=str(scene)))
        profile = resolve(pipeline.settings, pipeline.model, Purpose(simulator=self.robot))
        self._sensors = Sensors(self.robot, simulation.noise)
        self._sensed = self._sensors.read(0.0)
        pipeline = Pipeline.of(profile, pipeline.given_calibration)
        super().__init__(pipeline, lambda: self._sensed, take_for(pipeline))
        self._on_its_way: Command | None = None
        self._camera: SimulatedCamera | None = None
        self._engages_itself = simulation.engage
        self._last_frame: float | None = None
        self._now = self._tick = 0.0  # physics has a clock of its own, which never jumps

    def look(self, show: Callable[[Picture], None]) -> SimulatedCamera:
        """Starts the camera that the settings name. `show` is called in its thread. The caller closes it."""

        def deliver(picture: Picture) -> None:
            show(picture)
            if self.episodes:
                self.episodes.add_picture(HEAD_CAMERA, picture.stamp, lambda: picture)

        self._camera = SimulatedCamera(self.robot, self.pipeline.settings, deliver)
        return self._camera

    def read(self, gamepad: Gamepad, now: float) -> None:
        if self._engages_itself and self.pipeline.settings.controls.enabled:
            self._engages_itself = False
            self.hold("the controllers were picked up")
        super().read(gamepad, self._tick)

    def drive(self, velocity: tuple[float, float, float], now: float) -> None:
        super().drive(velocity, self._tick)

    def step(self, frame: Frame) -> Outcome:
        assert self.supervisor
        if self._last_frame is not None:
            self._run_for(min(max(frame.time - self._last_frame, 0), _LONGEST_GAP))
        reference = super().step(replace(frame, time=self._now))
        if self._last_frame is None:
            self.robot.stand(reference)
            self._sensed = self._sensors.read(self._tick)
        self._last_frame, phase, state = frame.time, self.phase, self.supervisor.state
        if not phase.is_engaged and self._engages_itself:
            try:
                answer = self.engage(self._tick)
            except CommandError as refusal:
                answer = f"{phase.value}: {refusal}"
            state = answer if phase is Phase.IDLE else state  # a hold shows for a frame at least
        if self.supervisor.reason == AT_HOME and not (self.episodes and self.episodes.is_recording):
            self.robot.objects.put_back()
        objects = self.robot.objects.poses()
        if self.episodes:
            self.episodes.add_poses("object", self._now, objects)
        moved = Configuration.of(self.robot.true_base(), self.robot.joints()[0])
        solution, planted = replace(reference.solution, configuration=moved), reference.planted
        if reference.gait and (anatomy := solution.model.anatomy):
            planted = {side: solution.kinematics.pose(anatomy.legs[side].end) for side in reference.gait.planted}
        return replace(
            reference, time=frame.time, solution=solution, planted=planted, command_state=state, objects=objects
        )

    def _run_for(self, seconds: float) -> None:
        assert self.commander
        self._now += seconds
        while self._tick + 1 / SIMULATED_RATE <= self._now:
            self._tick += 1 / SIMULATED_RATE
            self.robot.run_until(self._tick)
            if self._on_its_way:  # a command takes a tick to arrive
                self.robot.command(self.commander.joint_names, self._on_its_way.positions.tolist())
            self._sensed = self._sensors.read(self._tick)
            self._on_its_way = self.tick(self._tick)
            if self._camera:
                self._camera.update()
        self.robot.run_until(self._now)
