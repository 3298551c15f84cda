"""Poses in ROS messages, whether rclpy or a bag's reader made them."""

from typing import Any

from ik_node.geometry.pose import Pose

POSE, TRANSFORM, TF = "geometry_msgs/msg/PoseStamped", "geometry_msgs/msg/TransformStamped", "tf2_msgs/msg/TFMessage"


def from_parts(position: Any, orientation: Any) -> Pose | None:
    """From the two halves of a Pose or a Transform message."""
    return Pose.from_values(
        (position.x, position.y, position.z, orientation.x, orientation.y, orientation.z, orientation.w)
    )


def stamped_pose(message: Any) -> Pose | None:
    """From a PoseStamped or a TransformStamped."""
    if hasattr(message, "transform"):
        return from_parts(message.transform.translation, message.transform.rotation)
    return from_parts(message.pose.position, message.pose.orientation)
