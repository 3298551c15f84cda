"""TWIST2 as the solver node's robot. It has no bringup of its own, so its state is published here."""

import math

from rclpy.node import Node
from sensor_msgs.msg import JointState

from ik_node.command.commander import Command
from ik_node.command.watchdog import Measured
from ik_node.config.profile import Profile
from ik_node.robots.twist2.link import open_twist2
from ik_node.ros.services import seconds


class RosTwist2:
    """A `Robot` that also puts each new state on `joint_states`."""

    def __init__(self, node: Node, profile: Profile) -> None:
        self._node = node
        self._names = profile.model.joint_names
        self._robot = open_twist2(profile, lambda: seconds(node))
        self._joint_states = node.create_publisher(JointState, "joint_states", 10)
        self._published = -math.inf

    def read(self) -> Measured:
        """TWIST2's last state."""
        measured = self._robot.read()
        if measured.time != self._published:
            self._published = measured.time
            pairs = zip(self._names, measured.positions.tolist(), strict=True)
            known = {name: position for name, position in pairs if math.isfinite(position)}
            message = JointState(name=list(known), position=list(known.values()))
            message.header.stamp = self._node.get_clock().now().to_msg()
            self._joint_states.publish(message)
        return measured

    def write(self, command: Command) -> None:
        """It goes to the adapter, and not over ROS."""
        self._robot.write(command)

    def close(self) -> None:
        """Waits until the robot has been left at a stand."""
        self._robot.close()
