"""The `ik_node` node: a thin shell around the pipeline."""

import time
from dataclasses import replace
from importlib.util import find_spec

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_msgs.msg import String

from ik_node.config.resolve import Purpose, resolve
from ik_node.errors import IkError, SettingsError
from ik_node.frame import Frame
from ik_node.model.commanded import TWIST2
from ik_node.model.model import Model
from ik_node.outcome import Outcome
from ik_node.pipeline import Pipeline
from ik_node.ros.commanding import Commanding
from ik_node.ros.controls import Controls
from ik_node.ros.diagnostics import command_status, solver_status, tracker_status
from ik_node.ros.episodes import EpisodeTopics
from ik_node.ros.inputs import Inputs
from ik_node.ros.outputs import Outputs
from ik_node.ros.parameters import check_parameter_files, declare_settings, setting_values
from ik_node.ros.posing import PoseMarkers
from ik_node.ros.qos import LATCHED
from ik_node.ros.rigging import RigTopics
from ik_node.ros.robot import RosRobot
from ik_node.ros.running import run_node
from ik_node.ros.services import add_trigger
from ik_node.ros.twist2 import RosTwist2
from ik_node.session import Session

_MARKER_PERIOD, _DIAGNOSTICS_PERIOD = 1 / 30, 0.5  # seconds
_GOAL_PERIOD = 0.1  # seconds
_LONGEST_WAIT = 0.025  # seconds; over a slow source's longer gaps, commands would stop and then rush to catch up
_SHORTEST_STEP = 0.0005  # seconds; poses that come closer together than this share a step


class SolverNode(Node):
    """Steps the pipeline when trackers arrive, or else at `node.rate`, and publishes each result."""

    def __init__(self) -> None:
        # Settings name the user's own links and joints, so they cannot all be declared beforehand.
        super().__init__(
            "ik_node", allow_undeclared_parameters=True, automatically_declare_parameters_from_overrides=True
        )
        check_parameter_files(self)
        self._settings = declare_settings(self)
        self._description: str | None = None
        self._result: Outcome | None = None
        self._episodes: EpisodeTopics | None = None
        self._twist2: RosTwist2 | None = None
        self._steps = 0
        self._busy = 0.0
        self._counted_since = time.monotonic()
        if self._settings.robot:
            self._start(Model.load(self._settings.robot, self._settings.model))
        else:
            self.create_subscription(String, "robot_description", self._on_description, LATCHED)
            self.get_logger().info("waiting for robot_description, as the `robot` parameter is not set")

    def destroy_node(self) -> None:
        if self._twist2:
            self._twist2.close()
        if self._episodes:
            self._episodes.close()
        super().destroy_node()

    def _on_description(self, message: String) -> None:
        if self._description is None:
            self._description = message.data
            self._start(Model.from_xml(message.data, self._settings.model))
        elif message.data != self._description:
            self.get_logger().error("robot_description has changed: restart this node to use the new one")

    def _start(self, model: Model) -> None:
        settings = self._settings
        # Axes are turned before TF is applied, so the pipeline gets ROS axes.
        purpose = Purpose(commands=settings.command.is_on, has_ros_axes=True)
        self._pipeline = pipeline = Pipeline(resolve(settings, model, purpose))
        self._inputs = Inputs(self, pipeline, settings.axes, self._step)
        self._outputs = Outputs(self, pipeline)
        if settings.command.message == TWIST2:
            self._twist2 = RosTwist2(self, pipeline.profile)
        robot = self._twist2 or (RosRobot(self, pipeline.profile) if settings.command.is_on else None)
        self._session = Session(pipeline, robot, clock=None)
        if robot:
            Commanding(self, self._session, self._inputs.release)
        self._controls = Controls(self, self._session)
        self._rigging = RigTopics(self, pipeline)
        if self._session.episodes:
            self._episodes = EpisodeTopics(self, self._session.episodes, settings)
        self._posing = PoseMarkers(self, self._session) if settings.node.posing else None
        self._inputs.on_release = self._session.release
        if not self._posing:
            self._offer_goals_and_obstacles()
        add_trigger(self, "~/reset", self._reset)
        self.add_on_set_parameters_callback(self._on_parameters)
        self.create_timer(1 / settings.node.rate, self._tick)
        self.create_timer(_MARKER_PERIOD, self._show)
        self.create_timer(_DIAGNOSTICS_PERIOD, self._report)
        self.get_logger().info(f"solving {model.name}: {len(model.joint_names)} joints, {settings.profile} profile")

    def _offer_goals_and_obstacles(self) -> None:
        if not find_spec("moveit_msgs"):
            self.get_logger().info("there is no ~/move_action or collision_object, as moveit_msgs is not installed")
            return
        from ik_node.ros.moveit.goals import GoalServer
        from ik_node.ros.moveit.obstacles import ObstacleTopic

        parts: list[GoalServer | ObstacleTopic] = [ObstacleTopic(self, self._session, self._inputs)]
        if self._session.robot:
            parts.append(GoalServer(self, self._session, self._inputs))
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(_GOAL_PERIOD, lambda: [part.update() for part in parts], clock=steady)

    def _tick(self) -> None:
        if not self._inputs.trackers_set_the_pace:
            self._step(shortest=0.9 / self._settings.node.rate)
        elif self._session.commander:
            self._step(shortest=_LONGEST_WAIT)

    def _step(self, shortest: float = _SHORTEST_STEP) -> None:
        """Time is that of arrival: a device's stamps may be zero, or from a clock of its own."""
        now, started = self.get_clock().now(), time.perf_counter()
        seconds = now.nanoseconds / 1e9
        if self._result and 0 <= seconds - self._result.time < shortest:
            return
        frame = Frame(seconds, self._inputs.take(), joints=self._rigging.take_layer())
        self._result = (self._posing.poser if self._posing else self._session).step(frame)
        self._inputs.estimate = self._result.estimate
        self._outputs.publish(self._result, now)
        self._steps += 1
        self._busy += time.perf_counter() - started

    def _show(self) -> None:
        self._outputs.show(self._result)
        self._controls.publish()
        if self._episodes:
            self._episodes.publish()
        if self._posing:
            self._posing.show()

    def _report(self) -> None:
        if self._result is None:
            return
        name, now = self.get_fully_qualified_name(), time.monotonic()
        rate, step_seconds = self._steps / (now - self._counted_since), self._busy / max(self._steps, 1)
        solver = solver_status(name, self._result, rate, step_seconds)
        message = DiagnosticArray(status=[solver, tracker_status(name, self._result, self._session.t_pose.state)])
        if self._session.supervisor:
            message.status.append(command_status(name, self._session.supervisor))
        message.header.stamp = self.get_clock().now().to_msg()
        self._outputs.diagnostics.publish(message)
        self._steps = 0
        self._busy = 0.0
        self._counted_since = now

    def _reset(self) -> str:
        self._inputs.release()
        self._session.reset()
        return "the operator and every target are forgotten"

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            settings = self._settings.updated(setting_values(parameters))
            rig = replace(settings.rig, chains=self._settings.rig.chains)
            episodes = replace(settings.episodes, task=self._settings.episodes.task)
            if replace(settings, targets=self._settings.targets, rig=rig, episodes=episodes) != self._settings:
                raise SettingsError(
                    "only targets.*, episodes.task and some of rig.chains.* can change while the node runs"
                )
            for name, value in setting_values(parameters).items():
                if name.startswith("rig.chains."):
                    chain, _, key = name.removeprefix("rig.chains.").rpartition(".")
                    self._pipeline.rig.set(chain, **{key: value})
            for link in settings.targets:
                self._pipeline.model.site(link)
        except IkError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._settings = settings
        self._session.targets = settings.targets
        if self._session.episodes:
            self._session.episodes.task = settings.episodes.task
        if self._posing:
            self._posing.poser.configure(settings.targets)
        return SetParametersResult(successful=True)


def main() -> int:
    return run_node(SolverNode)
