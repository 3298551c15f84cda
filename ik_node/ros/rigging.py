"""A rig's topics, other than its targets: the authored layer, blends, rolls and holds."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, String

from ik_node.errors import IkError, InputError
from ik_node.frame import BASE_NAMES
from ik_node.pipeline import Pipeline
from ik_node.ros.qos import NEWEST


def listen(node: Node, kind: type, topic: str, act: Callable[[Any], object]) -> None:
    """Subscribes `act` to the `data` field of a topic's messages. An IkError from it is logged as a warning."""

    def on_message(message: Any) -> None:
        try:
            act(message.data)
        except IkError as error:
            node.get_logger().warning(f"{topic}: {error}")

    node.create_subscription(kind, topic, on_message, 10)


class RigTopics:
    """Subscribes to `layer`, `~/grab`, and each chain's `blend`, `roll` and `twist`."""

    def __init__(self, node: Node, pipeline: Pipeline) -> None:
        self._node, self._rig, self._known = node, pipeline.rig, {*pipeline.model.joint_names, *BASE_NAMES}
        self._layer: dict[str, float] = {}
        node.create_subscription(JointState, "layer", self._on_layer, NEWEST)
        listen(node, String, "~/grab", self._grab)
        for chain in self._rig.chains:
            for value in ("blend", "roll", "twist"):
                with suppress(InvalidTopicNameException):  # such a chain still has its parameters
                    listen(node, Float64, f"rig/{chain}/{value}", partial(self._set, chain, value))

    def take_layer(self) -> dict[str, float]:
        """The joint positions that have arrived on `layer` since the last call, by name."""
        layer, self._layer = self._layer, {}
        return layer

    def _on_layer(self, message: JointState) -> None:
        given = dict(zip(message.name, message.position, strict=False))
        self._layer |= {name: value for name, value in given.items() if name in self._known}
        if others := set(message.name) - self._known:
            warning = f"layer: {min(others)!r} is no joint of this model"
            self._node.get_logger().warning(warning, throttle_duration_sec=5)

    def _set(self, chain: str, name: str, value: float) -> None:
        self._rig.set(chain, **{name: value})

    def _grab(self, text: str) -> None:
        match text.split():
            case [link]:
                self._rig.grab(link)
            case [link, other]:
                self._rig.tie(link, other)
            case _:
                raise InputError("name one link to hold on a surface, or two to tie together")
