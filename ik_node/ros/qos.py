"""The two qualities of service that the nodes use besides ROS's defaults."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def subscribe_to_newest(node: Node, kind: type, topic: str, callback: Callable[[Any], None]) -> None:
    """Subscribes with `NEWEST`. That suits any publisher, so rclpy's slow handlers of QoS events are removed."""
    handlers = node.create_subscription(kind, topic, callback, NEWEST).event_handlers
    while handlers:
        node.remove_waitable(handlers.pop())
