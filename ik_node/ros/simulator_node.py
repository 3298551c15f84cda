"""The `ik_node_simulator` node: MuJoCo, acting as a robot does."""

import time
from typing import Any

from rclpy.clock import Clock as NodeClock
from rclpy.clock import ClockType
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import UP, to_quaternion
from ik_node.model.model import Model
from ik_node.motion.rest import rest_configuration
from ik_node.robots.mujoco.choice import simulation_of
from ik_node.robots.mujoco.simulation import TICK
from ik_node.ros.messages import to_transform
from ik_node.ros.parameters import declare_settings
from ik_node.ros.qos import NEWEST
from ik_node.ros.running import run_node
from ik_node.ros.shared_clock import SharedClock
from ik_node.ros.simulated_scene import SimulatedScene

_ENGAGE_PERIOD = 0.5  # seconds between tries
_SETTLING = 0.1  # simulated seconds before the first, by which the controller has seen this clock and this robot
_PATIENCE = 0.5  # real seconds for which physics waits for a command that is due


class SimulatorNode(Node):
    """Takes joint commands, and publishes `/clock`, `joint_states`, `imu` and the base's true transform.

    While commands flow, physics waits for each, so a slow computer slows the simulation and does not topple the robot.
    """

    def __init__(self) -> None:
        super().__init__("ik_node_simulator", automatically_declare_parameters_from_overrides=True)
        settings = declare_settings(self)
        model = Model.load(settings.robot or "robot", settings.model)
        self._robot = simulation_of(model, settings)
        self._robot.place(rest_configuration(model))
        self._joints = list(map(model.joint_index, self._robot.joint_names))
        self._answered = 0.0  # the last command's stamp
        self._heard = -_PATIENCE  # the real time of its arrival
        self._world = settings.node.world_frame
        self._base = base if (base := model.tree.base_link) == self._world else settings.node.frame_prefix + base
        self._shared_clock = SharedClock(self)
        self._restarted = -1.0  # when the controller last began again
        self.create_subscription(Header, "ik_node/restarted", self._on_restart, 1)
        self._joint_states = self.create_publisher(JointState, "joint_states", 10)
        self._imu = self.create_publisher(Imu, "imu", 10)
        self._tf = self.create_publisher(TFMessage, "/tf", 10)
        self.create_subscription(JointState, settings.command.topic, self._on_command, NEWEST)
        self._scene = SimulatedScene(self, self._robot, settings)
        steady = NodeClock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(TICK, self._tick, clock=steady)
        self._engaging: Any = None
        if settings.simulation.engage:
            self._engage = self.create_client(Trigger, "ik_node/engage")
            self._engaging = self.create_timer(_ENGAGE_PERIOD, self._try_to_engage, clock=steady)

    def destroy_node(self) -> None:
        self._scene.close()
        super().destroy_node()

    def _on_command(self, message: JointState) -> None:
        if (stamp := _seconds(message.header)) <= self._restarted:
            return
        self._answered = stamp
        self._heard = time.monotonic()
        self._robot.send(message.name, message.position)
        if self._shared_clock.nanoseconds / 1e9 - self._answered > 0.5 * TICK:  # its tick has passed
            self._robot.deliver()

    def _on_restart(self, message: Header) -> None:
        self._restarted = _seconds(message)
        self._robot.restart()
        if self._engaging:
            self._engaging.reset()

    def _tick(self) -> None:
        robot, clock = self._robot, self._shared_clock
        is_unanswered = self._answered and clock.nanoseconds / 1e9 - self._answered > 1.5 * TICK
        if not clock.may_step() or (is_unanswered and time.monotonic() - self._heard < _PATIENCE):
            return
        robot.wait_until(robot.now() + TICK)
        stamp = Time(nanoseconds=(nanoseconds := clock.nanoseconds + round(TICK * 1e9))).to_msg()
        sensed = robot.read()
        assert sensed.velocities is not None and sensed.gyroscope is not None
        assert sensed.attitude is not None and sensed.accelerometer is not None
        positions, velocities = sensed.positions[self._joints], sensed.velocities[self._joints]
        joints = JointState(name=robot.joint_names, position=positions.tolist(), velocity=velocities.tolist())
        imu = Imu()
        joints.header.stamp = imu.header.stamp = stamp
        imu.header.frame_id = self._base
        rate, force, attitude = imu.angular_velocity, imu.linear_acceleration, imu.orientation
        rate.x, rate.y, rate.z = sensed.gyroscope.tolist()
        force.x, force.y, force.z = sensed.accelerometer.tolist()
        attitude.x, attitude.y, attitude.z, attitude.w = to_quaternion(sensed.attitude).tolist()
        self._joint_states.publish(joints)
        self._imu.publish(imu)
        clock.advance(nanoseconds)
        self._scene.publish(stamp)
        if self._base != self._world:
            base = Pose(-UP * robot.table.floor) if robot.table and not robot.model.floating else robot.true_base()
            self._tf.publish(TFMessage(transforms=[to_transform(base, self._world, self._base, stamp)]))

    def _try_to_engage(self) -> None:
        """Once for each start. Engaging is here, and not in the solver, so that no setting can engage real hardware."""
        if self._robot.now() > _SETTLING and self._engage.service_is_ready():
            self._engage.call_async(Trigger.Request()).add_done_callback(self._on_answer)

    def _on_answer(self, future: Any) -> None:
        if future.result().success:
            self._engaging.cancel()
        else:
            self.get_logger().info(f"not engaged yet: {future.result().message}", throttle_duration_sec=3)


def _seconds(header: Header) -> float:
    return float(Time.from_msg(header.stamp).nanoseconds / 1e9)


def main() -> int:
    return run_node(SimulatorNode)
