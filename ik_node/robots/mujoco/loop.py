"""Trackers to physics and back, without ROS."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ik_node.config.profile import Legs
from ik_node.config.resolve import Purpose, resolve
from ik_node.control import Phase
from ik_node.devices.camera import Picture
from ik_node.errors import CommandError
from ik_node.frame import Frame
from ik_node.model.kinematics import Configuration
from ik_node.operator.gamepad import Gamepad
from ik_node.outcome import Outcome
from ik_node.pipeline import Pipeline
from ik_node.recording.folder import HEAD_CAMERA
from ik_node.robots.mujoco.camera import SimulatedCamera
from ik_node.robots.mujoco.choice import simulation_of
from ik_node.robots.mujoco.simulation import Simulation
from ik_node.session import Session


class SimulatedSession(Session):
    """A session on a `Simulation`, with what only physics can do: place the robot, and know its true pose.

    Under `simulation.engage` it engages by itself, and again after a hold, until an operator's buttons are heard.
    """

    robot: Simulation

    def __init__(self, pipeline: Pipeline, scene: str | Path = "") -> None:
        robot = simulation_of(pipeline.model, pipeline.settings.updated({"simulation.mjcf": str(scene)}))
        profile = resolve(pipeline.settings, pipeline.model, Purpose(simulator=robot))
        super().__init__(Pipeline(profile, calibration=pipeline.given_calibration), robot, clock=robot)
        self._engages_itself = profile.settings.simulation.engage
        self._is_placed = False
        self.starts_at_origin = robot.table is not None  # or else it is set down where its operator is

    def look(self, show: Callable[[Picture], None]) -> SimulatedCamera:
        """As `Simulation.look`. The pictures go into the episodes too."""

        def deliver(picture: Picture) -> None:
            show(picture)
            if self.episodes:
                self.episodes.add_picture(HEAD_CAMERA, picture.stamp, lambda: picture)

        return self.robot.look(self.pipeline.settings, deliver)

    def read(self, gamepad: Gamepad, now: float | None = None) -> None:
        if self._engages_itself and self.pipeline.settings.controls.enabled:
            self._engages_itself = False
            self.hold("the controllers were picked up")
        super().read(gamepad)

    def restart(self) -> str:
        self.robot.restart()
        return super().restart()

    def step(self, frame: Frame) -> Outcome:
        robot = self.robot
        reference = super().step(frame)
        if not self._is_placed:
            robot.stand(reference)
            robot.sense()
            self._is_placed = True
        state = self._engage_itself() if self._engages_itself and not self.phase.is_engaged else self.state
        robot.tidy_up(self.state, bool(self.episodes and self.episodes.is_recording))
        objects = robot.objects.poses()
        if self.episodes:
            self.episodes.add_poses("object", self.now, objects)
        solution = replace(reference.solution, configuration=Configuration.of(robot.true_base(), robot.joints()[0]))
        if self.pipeline.profile.legs is Legs.LEARNED:  # it drifts from the reference, so only gestures can be judged
            solution = replace(solution, tasks=[task for task in solution.tasks if getattr(task, "root", None)])
        planted = reference.planted
        if self.pipeline.profile.legs.are_driven and (anatomy := solution.model.anatomy):
            sides = reference.gait.planted if reference.gait else planted
            planted = {side: solution.kinematics.pose(anatomy.legs[side].end) for side in sides}
        return replace(
            reference,
            time=frame.time,
            solution=solution,
            planted=planted,
            command_state=state,
            objects=objects,
            estimate=None,
        )

    def _engage_itself(self) -> str:
        """Gives the state to show. A hold shows for a frame at least."""
        phase = self.phase
        before = self.state
        try:
            answer = self.engage()
        except CommandError as refusal:
            answer = f"{phase.value}: {refusal}"
        return answer if phase is Phase.IDLE else before
