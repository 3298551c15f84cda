"""Ticks a session that commands a robot, and offers its state and its services."""

import math
from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Header, String

from ik_node.control import Phase
from ik_node.ros.qos import LATCHED
from ik_node.ros.services import add_trigger, seconds
from ik_node.session import Session

_CLOCK_TIMEOUT = 1.0  # seconds


class Commanding:
    """The command timer, `~/state`, and the services that engage and hold."""

    def __init__(self, node: Node, session: Session, release: Callable[[], None]) -> None:
        """`release` lets go of the targets that the node holds."""
        self._release = release
        self._node = node
        self._session = session
        self._states = node.create_publisher(String, "~/state", LATCHED)
        self._state = ""
        self._clock_was = math.nan
        add_trigger(node, "~/engage", lambda: session.engage(seconds(node)))
        add_trigger(node, "~/home", lambda: session.engage(seconds(node), Phase.HOMING))
        add_trigger(node, "~/hold", lambda: session.hold("~/hold was called"))
        self._restarts = 0
        if session.pipeline.settings.command.simulated:
            self._restarted = node.create_publisher(Header, "~/restarted", 1)
            add_trigger(node, "~/restart", self._restart)
        node.create_timer(session.pipeline.settings.command.period, self._tick)
        node.create_timer(_CLOCK_TIMEOUT, self._watch_clock, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._announce()

    def _tick(self) -> None:
        self._session.tick(seconds(self._node))
        self._announce()

    def _watch_clock(self) -> None:
        """A simulator that dies takes the clock with it, and with that every other timer."""
        if self._clock_was == (now := seconds(self._node)):
            self._session.hold("the clock has stopped")
            self._announce()
        self._clock_was = now

    def _restart(self) -> str:
        answer = self._session.restart()
        self._announce()
        return answer

    def _announce(self) -> None:
        if self._restarts != self._session.restarts:  # by the service, or by the operator's button
            self._restarts = self._session.restarts
            self._release()
            self._restarted.publish(Header(stamp=self._node.get_clock().now().to_msg()))
        if self._session.state != self._state:
            self._state = self._session.state
            self._states.publish(String(data=self._state))
            if self._session.phase is Phase.HOLDING:
                self._node.get_logger().warning(self._state)
            else:
                self._node.get_logger().info(self._state)
