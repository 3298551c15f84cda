"""The `ik_node_player` node: publishes a recording, or the built-in performer, on `trackers`."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage

from ik_node.errors import InputError
from ik_node.formats.read.recording import trimmed
from ik_node.frame import Frame
from ik_node.inputs import frames_for
from ik_node.model.model import Model
from ik_node.ros.messages import to_frame
from ik_node.ros.parameters import declare_settings
from ik_node.ros.qos import NEWEST
from ik_node.ros.running import run_node

_POLL_PERIOD = 0.002  # seconds
_LONGEST_PAUSE, _LOOP_PAUSE = 1.0, 1 / 60


class PlayerNode(Node):
    """Plays the file in the `input` parameter in real time, by the node's clock, and again if `loop` is set."""

    def __init__(self) -> None:
        super().__init__("ik_node_player", automatically_declare_parameters_from_overrides=True)
        own: dict[str, Any] = {"input": "", "frame": "", "loop": True}  # an empty frame means the solver's world
        path, self._world, loop = (
            self.get_parameter(name).value if self.has_parameter(name) else usual for name, usual in own.items()
        )
        settings = declare_settings(self, besides=tuple(own))
        recording = frames_for(path, settings, Model.load(settings.robot or "avatar", settings.model))
        frames = partial(trimmed, recording, settings.output, path or "the performer")
        if next(frames(), None) is None:
            raise InputError(f"{path} has no rows")
        self._frames = _paced(frames, loop)
        self._next = next(self._frames, None)
        self._position, self._last_poll = 0.0, 0.0  # seconds
        self._publisher = self.create_publisher(TFMessage, "trackers", NEWEST)
        self._layer = self.create_publisher(JointState, "layer", NEWEST)
        self.create_timer(_POLL_PERIOD, self._poll)

    def _poll(self) -> None:
        now, due = self.get_clock().now(), None
        seconds = now.nanoseconds / 1e9
        if 0 < seconds - self._last_poll < _LONGEST_PAUSE:
            self._position += seconds - self._last_poll
        self._last_poll = seconds
        while self._next and self._next[0] <= self._position:
            due, self._next = self._next[1], next(self._frames, None)
        if due and due.joints:
            self._layer.publish(JointState(name=list(due.joints), position=list(due.joints.values())))
        if due and due.poses:
            self._publisher.publish(to_frame(due.poses, self._world, now.to_msg()))


def _paced(frames: Callable[[], Iterable[Frame]], loop: bool) -> Iterator[tuple[float, Frame]]:
    """Each frame with the second at which it is due."""
    due = 0.0
    while True:
        last = None
        for frame in frames():
            due += _LOOP_PAUSE if last is None else min(max(frame.time - last, 0), _LONGEST_PAUSE)
            last = frame.time
            yield due, frame
        if not loop:
            return


def main() -> int:
    return run_node(PlayerNode)
