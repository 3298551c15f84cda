"""One `/clock` for several simulators."""

import time

from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import TimeReference

_TOPIC = "/ik_node_simulators"
_MEETING, _SILENCE = 2.0, 3.0  # real seconds: for which a new one listens, and after which one is taken to have gone


class SharedClock:
    """No simulator steps ahead of another, and the one that started first publishes the time that all have reached."""

    def __init__(self, node: Node) -> None:
        self._own = TimeReference(
            source=node.get_fully_qualified_name(), time_ref=Time(nanoseconds=time.time_ns()).to_msg()
        )
        self._started = time.monotonic()
        self._others: dict[str, tuple[TimeReference, float]] = {}  # with the real time of its arrival
        self._published = 0
        self.nanoseconds = 0  # that this one has reached
        self._clock = node.create_publisher(Clock, "/clock", 1)
        self._progress = node.create_publisher(TimeReference, _TOPIC, 1)
        node.create_subscription(TimeReference, _TOPIC, self._on_progress, 20)

    def may_step(self) -> bool:
        """Call it on a steady tick. It also tells the others that this one is still there."""
        now = time.monotonic()
        self._others = {name: each for name, each in self._others.items() if now - each[1] < _SILENCE}
        if is_meeting := now - self._started < _MEETING:  # it takes up their time, so that no clock goes back
            self.nanoseconds = max([self.nanoseconds, *self._times()])
        is_behind = not is_meeting and all(self.nanoseconds <= other for other in self._times())
        if not is_behind:
            self._announce()
        return is_behind

    def advance(self, nanoseconds: int) -> None:
        """Call it after the sensors' messages, as the clock starts the controllers' ticks."""
        self.nanoseconds = nanoseconds
        self._announce()
        self._publish()

    def _times(self) -> list[int]:
        """Of those that run. One that has not heard the time yet says zero."""
        return [stamp for other, _ in self._others.values() if (stamp := Time.from_msg(other.header.stamp).nanoseconds)]

    def _announce(self) -> None:
        if self._progress.get_subscription_count() > 1:
            self._own.header.stamp = Time(nanoseconds=self.nanoseconds).to_msg()
            self._progress.publish(self._own)

    def _publish(self) -> None:
        is_first = all(_rank(self._own) < _rank(other) for other, _ in self._others.values())
        if is_first and (reached := min([self.nanoseconds, *self._times()])) > self._published:
            self._published = reached
            self._clock.publish(Clock(clock=Time(nanoseconds=reached).to_msg()))

    def _on_progress(self, message: TimeReference) -> None:
        if message.source != self._own.source:
            self._others[message.source] = message, time.monotonic()
            self._publish()


def _rank(simulator: TimeReference) -> tuple[int, int, str]:
    return simulator.time_ref.sec, simulator.time_ref.nanosec, simulator.source
