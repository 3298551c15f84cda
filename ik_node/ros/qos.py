"""The qualities of service that the nodes use besides ROS's defaults, and how they subscribe with them."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
SHARED = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)  # for a topic with several publishers
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def subscribe_to_newest(node: Node, kind: type, topic: str, callback: Callable[[Any], None]) -> None:
    """Subscribes with `NEWEST`. That suits any publisher, so rclpy's slow handlers of QoS events are removed."""
    handlers = node.create_subscription(kind, topic, callback, NEWEST).event_handlers
    while handlers:
        node.remove_waitable(handlers.pop())


def subscribe_to_all(
    node: Node, kind: type, topic: str, callback: Callable[[list[Any]], None], qos: QoSProfile = SHARED
) -> None:
    """The callback gets every message that waits, oldest first.

    rclpy takes one in each round of its executor. A busy node would fall behind, and could lose the same publisher's
    message from every burst.
    """

    def take_the_rest(first: Any) -> None:
        messages = [first]
        with subscription.handle:
            while len(messages) < qos.depth and (taken := subscription.handle.take_message(kind, False)):
                messages.append(taken[0])
        callback(messages)

    subscription = node.create_subscription(kind, topic, take_the_rest, qos)
