"""`cmd_vel` as requests to Unitree's walking controller."""

import time
from collections import deque
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node
from std_msgs.msg import String

from ik_node.operator.gamepad import ControlSettings
from ik_node.robots.unitree.walking import SERVICES, WalkRequests
from ik_node.ros.qos import LATCHED, NEWEST
from ik_node.ros.unitree.messages import messages_of

_WHY_SILENT = {
    "G1": "Put it in Regular mode. Firmware from before June 2025 listens on /api/loco instead: update it",
    "H1-2": "Put it in the mode in which its remote walks it",
}


class WalkTopics:
    """`cmd_vel` and `ik_node/state` in, and SetVelocity requests out. A refusal, or no answer, is logged."""

    def __init__(self, node: Node, robot: str, settings: ControlSettings) -> None:
        self._node, self._types, self._requests = node, messages_of("unitree_api"), WalkRequests(settings)
        (service, self._api), self._asked = SERVICES[robot], deque[int](maxlen=20)
        self._silence = f"the robot does not answer on {service}/response, so it may not walk. {_WHY_SILENT[robot]}"
        self._publisher = node.create_publisher(self._types.Request, f"{service}/request", 1)
        node.create_subscription(self._types.Response, f"{service}/response", self._on_response, NEWEST)
        node.create_subscription(TwistStamped if settings.stamped else Twist, "cmd_vel", self._on_velocity, NEWEST)
        node.create_subscription(String, "ik_node/state", self._on_state, LATCHED)

    def send(self) -> None:
        """Sends a request, if one is due."""
        if parameter := self._requests.parameter(time.monotonic()):
            request = self._types.Request(parameter=parameter)
            request.header.identity.id, request.header.identity.api_id = time.monotonic_ns(), self._api
            self._asked.append(request.header.identity.id)
            self._publisher.publish(request)
            if self._requests.is_unanswered:
                self._node.get_logger().warning(self._silence, throttle_duration_sec=5)

    def stop(self) -> None:
        """At once, until the solver is engaged again."""
        self._requests.is_engaged = False
        self.send()

    def _on_state(self, message: String) -> None:
        self._requests.is_engaged = message.data == "engaged"
        self.send()

    def _on_velocity(self, message: Twist | TwistStamped) -> None:
        twist = getattr(message, "twist", message)
        self._requests.drive((twist.linear.x, twist.linear.y, twist.angular.z), time.monotonic())

    def _on_response(self, response: Any) -> None:
        if response.header.identity.id not in self._asked:
            return
        self._requests.note_answer()
        if code := response.header.status.code:
            advice = "put it in the mode in which its remote walks it"
            self._node.get_logger().warning(
                f"the robot refuses to walk (code {code}): {advice}", throttle_duration_sec=5
            )
