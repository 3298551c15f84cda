"""Ticks a session that commands a robot, and offers its state and its services."""

import math

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import String

from ik_node.control import Phase
from ik_node.ros.qos import LATCHED
from ik_node.ros.services import add_trigger, seconds
from ik_node.session import Session

_CLOCK_TIMEOUT = 1.0  # seconds


class Commanding:
    """The command timer, `~/state`, and the services that engage and hold."""

    def __init__(self, node: Node, session: Session) -> None:
        self._node = node
        self._session = session
        self._states = node.create_publisher(String, "~/state", LATCHED)
        self._state = ""
        self._clock_was = math.nan
        add_trigger(node, "~/engage", lambda: session.engage(seconds(node)))
        add_trigger(node, "~/home", lambda: session.engage(seconds(node), Phase.HOMING))
        add_trigger(node, "~/hold", lambda: session.hold("~/hold was called"))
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

    def _announce(self) -> None:
        if self._session.state != self._state:
            self._state = self._session.state
            self._states.publish(String(data=self._state))
            if self._session.phase is Phase.HOLDING:
                self._node.get_logger().warning(self._state)
            else:
                self._node.get_logger().info(self._state)
