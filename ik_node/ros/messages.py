"""Poses as ROS messages. Fields are given plain floats: rclpy sends anything else as garbage."""

from collections.abc import Mapping
from typing import Any

from geometry_msgs.msg import Point, TransformStamped
from tf2_msgs.msg import TFMessage

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Vector


def write_pose(position: Any, orientation: Any, pose: Pose) -> None:
    """Writes a pose into a message's point or vector, and its quaternion."""
    position.x, position.y, position.z, orientation.x, orientation.y, orientation.z, orientation.w = pose.values()


def to_point(vector: Vector) -> Point:
    """A Point from a numpy vector, whose elements are not plain floats."""
    return Point(x=float(vector[0]), y=float(vector[1]), z=float(vector[2]))


def to_transform(pose: Pose, parent: str, child: str, stamp: Any) -> TransformStamped:
    """The pose of the frame `child` in the frame `parent`."""
    message = TransformStamped()
    message.header.stamp, message.header.frame_id, message.child_frame_id = stamp, parent, child
    write_pose(message.transform.translation, message.transform.rotation, pose)
    return message


def to_frame(poses: Mapping[str, Pose | None], parent: str, stamp: Any) -> TFMessage:
    """The valid poses as one message for `trackers`: each is a child frame of `parent`, under its own name."""
    return TFMessage(transforms=[to_transform(pose, parent, name, stamp) for name, pose in poses.items() if pose])
