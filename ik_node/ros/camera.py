"""A camera's topic as pictures."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CompressedImage, Image

from ik_node.devices.camera import Picture, from_compressed, from_pixels
from ik_node.errors import InputError, SettingsError

_KINDS = {f"sensor_msgs/msg/{kind.__name__}": kind for kind in (Image, CompressedImage)}
_LOOK_PERIOD, _QUIET_LOOKS = 0.5, 6  # seconds between looks, and looks without a picture before that is reported


class CameraTopic:
    """Takes an `Image` or a `CompressedImage`, whichever is published. `problem` says why no picture comes."""

    def __init__(self, node: Node, topic: str, on_picture: Callable[[Callable[[], Picture]], None]) -> None:
        """`on_picture` gets a function that makes the picture, so that it costs nothing unless it is wanted."""
        try:
            self._topic = node.resolve_topic_name(topic)
        except RuntimeError:
            raise SettingsError(f"the camera's topic {topic!r} is not a valid name") from None
        self._node, self._on_picture, self.problem = node, on_picture, ""
        self._subscription: Any = None
        self._last, self._fault, self._is_checked, self._quiet_looks = b"", "", False, 0
        node.create_timer(_LOOK_PERIOD, self._look, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _look(self) -> None:
        self._quiet_looks += 1
        is_quiet = self._quiet_looks >= _QUIET_LOOKS
        silence = self._subscribe() if is_quiet or not self._subscription else ""
        cause = self._fault or silence * is_quiet
        problem = cause and f"No picture from {self._topic}: {cause}"
        if problem and problem != self.problem:
            self._node.get_logger().warning(problem)
        self.problem = problem

    def _subscribe(self) -> str:
        """As its publishers allow: a large image seldom arrives whole by best effort. Gives why there is silence."""
        if not (publishers := self._node.get_publishers_info_by_topic(self._topic)):
            others = [name for name, kinds in self._node.get_topic_names_and_types() if kinds[0] in _KINDS]
            others = [name for name in others if name != self._topic][:3]
            return "nothing publishes it" + f". There are images on {', '.join(others)}" * bool(others)
        if (kind := _KINDS.get(publishers[0].topic_type)) is None:
            return f"it is a {publishers[0].topic_type}, and must be an Image or a CompressedImage"
        is_reliable = all(each.qos_profile.reliability == ReliabilityPolicy.RELIABLE for each in publishers)
        reliability, old = (
            ReliabilityPolicy.RELIABLE if is_reliable else ReliabilityPolicy.BEST_EFFORT,
            self._subscription,
        )
        if not (old and old.msg_type is kind and old.qos_profile.reliability == reliability):
            if old:
                self._node.destroy_subscription(old)
            qos, take = QoSProfile(depth=1, reliability=reliability), partial(self._on_message, kind)
            self._subscription = self._node.create_subscription(kind, self._topic, take, qos, raw=True)
        return "it is silent, or repeats one message"

    def _on_message(self, kind: type, data: bytes) -> None:
        if data == self._last:  # with the same stamp too, as from a driver that has lost its camera
            return
        self._last, self._quiet_looks = data, 0
        try:
            if not self._is_checked:
                _to_picture(kind, data)
            self._on_picture(partial(_to_picture, kind, data))
            self._is_checked, self._fault = True, ""
        except InputError as error:
            self._is_checked, self._fault = False, str(error)


def _to_picture(kind: type, data: bytes) -> Picture:
    message = deserialize_message(data, kind)
    stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
    if kind is CompressedImage:
        return Picture(from_compressed(bytes(message.data), message.format), stamp)
    return Picture(from_pixels(message.data, message.encoding, message.width, message.height, message.step), stamp)
