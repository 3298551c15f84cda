"""The operator's topics and services: buttons in, a prompt and a velocity out."""

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Joy
from std_msgs.msg import String

from ik_node.command.desk import Desk
from ik_node.pipeline import Pipeline
from ik_node.ros.commanding import Commanding
from ik_node.ros.qos import LATCHED
from ik_node.ros.services import offer, seconds
from ik_node.tracking.gamepad import Gamepad


class Controls:
    def __init__(self, node: Node, pipeline: Pipeline, commanding: Commanding | None) -> None:
        self._node, self._commanding, self._settings = node, commanding, pipeline.settings.controls
        self.desk = desk = Desk(pipeline, commanding.commander, commanding.measured) if commanding else Desk(pipeline)
        self._prompt, self._calibration, self._base = "", desk.calibrating.state, pipeline.model.tree.base_link
        self._prompts, self._velocities = node.create_publisher(String, "~/prompt", LATCHED), None
        offer(node, "~/calibrate", desk.calibrate)
        if commanding:
            offer(node, "~/engage", lambda: desk.engage(seconds(node)))
            offer(node, "~/home", lambda: desk.go_home(seconds(node)))
            if self._settings.enabled and not pipeline.model.floating:
                self._velocities = node.create_publisher(
                    TwistStamped if self._settings.stamped else Twist, "cmd_vel", 1
                )
        if self._settings.enabled or (commanding and pipeline.settings.command.needs_dead_man):
            node.create_subscription(Joy, "joy", self._on_joy, qos_profile_sensor_data)

    def publish(self) -> None:
        """Call it on a steady tick."""
        if self._velocities and (velocity := self.desk.velocity(seconds(self._node))):
            message = TwistStamped()
            message.header.stamp, message.header.frame_id = self._node.get_clock().now().to_msg(), self._base
            message.twist.linear.x, message.twist.linear.y, message.twist.angular.z = velocity
            self._velocities.publish(message if self._settings.stamped else message.twist)
        if (prompt := self.desk.prompt) != self._prompt:
            self._prompt = prompt
            self._prompts.publish(String(data=prompt))
        if (state := self.desk.calibrating.state) != self._calibration:
            self._calibration = state
            if state.startswith("waiting"):  # its reason changes with every move
                self._node.get_logger().info(state, throttle_duration_sec=2)
            else:
                self._node.get_logger().info(f"calibration: {state}")

    def _on_joy(self, message: Joy) -> None:
        gamepad = Gamepad(tuple(message.axes), tuple(map(bool, message.buttons)))
        if self._commanding:
            self._commanding.read_dead_man(gamepad)
        if self._settings.enabled:
            self.desk.work(gamepad, seconds(self._node))
