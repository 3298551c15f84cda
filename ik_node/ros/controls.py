"""The operator's topics and services: buttons in, a prompt out."""

from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Joy
from std_msgs.msg import String

from ik_node.command.desk import Desk
from ik_node.ros.qos import LATCHED
from ik_node.ros.services import offer, seconds
from ik_node.settings import Settings
from ik_node.tracking.gamepad import Gamepad


class Controls:
    def __init__(self, node: Node, desk: Desk, settings: Settings) -> None:
        self._node, self._desk = node, desk
        self._prompt, self._calibration = "", desk.calibrating.state
        self._prompts = node.create_publisher(String, "~/prompt", LATCHED)
        offer(node, "~/calibrate", lambda: desk.calibrate(seconds(node)))
        if settings.controls.enabled:
            node.create_subscription(Joy, "joy", self._on_joy, qos_profile_sensor_data)

    def announce(self) -> None:
        if (prompt := self._desk.prompt) != self._prompt:
            self._prompt = prompt
            self._prompts.publish(String(data=prompt))
        if (state := self._desk.calibrating.state) != self._calibration:
            self._calibration = state
            if state.startswith("waiting"):  # its reason changes with every move
                self._node.get_logger().info(state, throttle_duration_sec=2)
            else:
                self._node.get_logger().info(f"calibration: {state}")

    def _on_joy(self, message: Joy) -> None:
        self._desk.work(Gamepad(tuple(message.axes), tuple(map(bool, message.buttons))), seconds(self._node))
