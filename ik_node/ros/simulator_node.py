"""The `ik_node_simulator` node: MuJoCo, acting as a robot does."""

from typing import Any

from rclpy.clock import Clock as NodeClock
from rclpy.clock import ClockType
from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu, JointState
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from ik_node.model.model import Model
from ik_node.motion.rest import rest_configuration
from ik_node.ros.messages import to_transform
from ik_node.ros.parameters import declare_settings
from ik_node.ros.qos import NEWEST
from ik_node.ros.running import run_node
from ik_node.simulation.loop import RATE
from ik_node.simulation.robot import SimulatedRobot

_ENGAGE_PERIOD = 0.5  # seconds between tries


class SimulatorNode(Node):
    """Takes joint commands, and publishes `/clock`, `joint_states`, `imu` and the base's true transform."""

    def __init__(self) -> None:
        super().__init__("ik_node_simulator", automatically_declare_parameters_from_overrides=True)
        settings = declare_settings(self)
        model = Model.load(settings.robot or "robot", settings.model)
        self._robot = SimulatedRobot(model, settings.simulation.mjcf)
        self._robot.place(rest_configuration(model))
        self._world, self._base = settings.node.world_frame, model.tree.base_link
        self._clock_topic = self.create_publisher(Clock, "/clock", 1)
        self._joint_states = self.create_publisher(JointState, "joint_states", 10)
        self._imu = self.create_publisher(Imu, "imu", 10)
        self._tf = self.create_publisher(TFMessage, "/tf", 10)
        self.create_subscription(JointState, settings.command.topic, self._on_command, NEWEST)
        steady = NodeClock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(1 / RATE, self._tick, clock=steady)
        if settings.simulation.engage:
            self._engage = self.create_client(Trigger, "ik_node/engage")
            self._engaging = self.create_timer(_ENGAGE_PERIOD, self._try_to_engage, clock=steady)

    def _on_command(self, message: JointState) -> None:
        self._robot.command(message.name, message.position)

    def _tick(self) -> None:
        robot = self._robot
        robot.run_until(robot.time + 1 / RATE)
        stamp = Time(nanoseconds=round(robot.time * 1e9)).to_msg()
        self._clock_topic.publish(Clock(clock=stamp))
        positions, velocities = robot.joints()
        joints = JointState(name=robot.joint_names, position=positions.tolist(), velocity=velocities.tolist())
        imu = Imu()
        joints.header.stamp = imu.header.stamp = stamp
        imu.header.frame_id = self._base
        imu.angular_velocity.x, imu.angular_velocity.y, imu.angular_velocity.z = robot.gyroscope().tolist()
        imu.orientation.x, imu.orientation.y, imu.orientation.z, imu.orientation.w = robot.true_base().values()[3:]
        imu.linear_acceleration_covariance[0] = -1.0  # which says that there is no accelerometer
        self._joint_states.publish(joints)
        self._imu.publish(imu)
        if self._base != self._world:
            self._tf.publish(TFMessage(transforms=[to_transform(robot.true_base(), self._world, self._base, stamp)]))

    def _try_to_engage(self) -> None:
        """Once only. Engaging is here, and not in the solver, so that no setting can engage real hardware."""
        if self._engage.service_is_ready():
            self._engage.call_async(Trigger.Request()).add_done_callback(self._on_answer)

    def _on_answer(self, future: Any) -> None:
        if future.result().success:
            self._engaging.cancel()
        else:
            self.get_logger().info(f"not engaged yet: {future.result().message}", throttle_duration_sec=3)


def main() -> int:
    return run_node(SimulatorNode)
