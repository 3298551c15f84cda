"""Poses to and from ROS messages. Fields are given plain floats: rclpy sends anything else as garbage."""

from typing import Any

from geometry_msgs.msg import Point, TransformStamped

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Vector


def from_parts(position: Any, orientation: Any) -> Pose | None:
    """From the two halves of a Pose or a Transform message."""
    return Pose.from_values(
        (position.x, position.y, position.z, orientation.x, orientation.y, orientation.z, orientation.w)
    )


def fill(position: Any, orientation: Any, pose: Pose) -> None:
    position.x, position.y, position.z, orientation.x, orientation.y, orientation.z, orientation.w = pose.values()


def to_point(vector: Vector) -> Point:
    return Point(x=float(vector[0]), y=float(vector[1]), z=float(vector[2]))


def to_transform(pose: Pose, parent: str, child: str, stamp: Any) -> TransformStamped:
    message = TransformStamped()
    message.header.stamp, message.header.frame_id, message.child_frame_id = stamp, parent, child
    fill(message.transform.translation, message.transform.rotation, pose)
    return message
