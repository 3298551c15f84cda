"""A robot on ROS topics."""

from collections.abc import Iterator
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ik_node.command.commander import Command
from ik_node.config.profile import Profile
from ik_node.model.commanded import commanded_joints, hand_joints
from ik_node.robots.twist2.link import check_link
from ik_node.ros.robot_state import RobotState

_KINDS = {"array": Float64MultiArray, "trajectory": JointTrajectory, "joint_state": JointState}
_PERIODS_AHEAD = 1.5  # at which a trajectory's one point is due


class RosRobot(RobotState):
    """A `Robot` that is read from its state's topics, and written to on the command topics."""

    def __init__(self, node: Node, profile: Profile) -> None:
        check_link(profile)
        self._settings = profile.settings.command
        self._commanded = commanded_joints(profile.model, self._settings)
        super().__init__(node, profile.model, self._commanded, profile.settings.node.frame_prefix)
        self._walks = profile.legs.are_driven
        self._publishers = list(self._new_publishers())

    def write(self, command: Command) -> None:
        """One message on each topic."""
        for publisher, kind, indices in self._publishers:
            publisher.publish(self._to_message(command, kind, indices))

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
        names, positions = [command.joint_names[index] for index in indices], command.positions[indices].tolist()
        if kind == "array":
            return Float64MultiArray(data=positions)
        if kind == "trajectory":  # no stamp and no velocity, which is what every distribution takes
            due = Duration(nanoseconds=round(1e9 * _PERIODS_AHEAD * self._settings.period)).to_msg()
            point = JointTrajectoryPoint(positions=positions, time_from_start=due)
            return JointTrajectory(joint_names=names, points=[point])
        message = JointState(name=[*names, *command.channels], position=[*positions, *command.channels.values()])
        if not self._walks:  # a walking robot's targets hold the velocity already
            message.velocity = command.velocities[indices].tolist()
        message.header.stamp = self._node.get_clock().now().to_msg()
        return message
