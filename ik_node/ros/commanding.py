"""Publishes a session's commands and its state, on a steady tick."""

import math
from collections.abc import Iterator
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ik_node.command.commander import Command
from ik_node.control import Phase
from ik_node.errors import ModelError
from ik_node.model.commanded import hand_joints
from ik_node.ros.qos import LATCHED
from ik_node.ros.services import add_trigger, seconds
from ik_node.teleop.session import Session

_KINDS = {"array": Float64MultiArray, "trajectory": JointTrajectory, "joint_state": JointState}
_PERIODS_AHEAD = 1.5  # at which a trajectory's one point is due
_CLOCK_TIMEOUT = 1.0  # seconds


class CommandPublisher:
    """The command topics, `~/state`, and the services that engage and hold."""

    def __init__(self, node: Node, session: Session) -> None:
        assert session.commander and session.supervisor
        self._node, self._session, self._supervisor = node, session, session.supervisor
        self._model, self._settings = session.pipeline.model, session.pipeline.settings.command
        if missing := self._model.tree.description.missing_collision_meshes:
            raise ModelError(
                f"the collision mesh {missing[0]} was not found, so commands could not keep the robot clear of itself:"
                " install it, or put a plain shape in its place"
            )
        self._commanded, self._names = session.commander.joints, session.commander.joint_names
        self._publishers, self._states = list(self._new_publishers()), node.create_publisher(String, "~/state", LATCHED)
        self._state, self._clock_was = "", math.nan
        add_trigger(node, "~/engage", lambda: session.engage(seconds(node)))
        add_trigger(node, "~/home", lambda: session.engage(seconds(node), Phase.HOMING))
        add_trigger(node, "~/hold", lambda: session.hold("~/hold was called"))
        node.create_timer(self._settings.period, self._tick)
        node.create_timer(_CLOCK_TIMEOUT, self._watch_clock, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._announce()

    def _tick(self) -> None:
        if command := self._session.tick(seconds(self._node)):
            for publisher, kind, indices in self._publishers:
                publisher.publish(self._to_message(command, kind, indices))
        self._announce()

    def _watch_clock(self) -> None:
        """A simulator that dies takes the clock with it, and with that every other timer."""
        if self._clock_was == (now := seconds(self._node)):
            self._session.hold("the clock has stopped")
            self._announce()
        self._clock_was = now

    def _new_publishers(self) -> Iterator[tuple[Any, str, list[int]]]:
        """Each publisher, its kind of message, and its joints' indices in a command."""
        hands, settings = hand_joints(self._model, self._settings), self._settings
        rest = [joint for joint in self._commanded if not any(joint in joints for joints in hands.values())]
        topics = [(settings.topic, settings.message, rest)] if rest else []
        topics += [(settings.hand_topics[side], settings.hands[side].message, hands[side]) for side in hands]
        for topic, kind, joints in topics:
            names = ", ".join(self._model.joint_names[joint] for joint in joints)
            self._node.get_logger().info(f"once engaged, {topic} commands {names}")
            yield self._node.create_publisher(_KINDS[kind], topic, 1), kind, list(map(self._commanded.index, joints))

    def _to_message(self, command: Command, kind: str, indices: list[int]) -> Any:
        names, positions = [self._names[index] for index in indices], command.positions[indices].tolist()
        if kind == "array":
            return Float64MultiArray(data=positions)
        if kind == "trajectory":  # no stamp and no velocity, which is what every distribution takes
            due = Duration(nanoseconds=round(1e9 * _PERIODS_AHEAD * self._settings.period)).to_msg()
            point = JointTrajectoryPoint(positions=positions, time_from_start=due)
            return JointTrajectory(joint_names=names, points=[point])
        message = JointState(name=names, position=positions)
        if not self._settings.steps:  # a walking robot's targets hold the velocity already
            message.velocity = command.velocities[indices].tolist()
        message.header.stamp = self._node.get_clock().now().to_msg()
        return message

    def _announce(self) -> None:
        if self._supervisor.state != self._state:
            self._state = self._supervisor.state
            self._states.publish(String(data=self._state))
            if self._supervisor.phase is Phase.HOLDING:
                self._node.get_logger().warning(self._state)
            else:
                self._node.get_logger().info(self._state)
