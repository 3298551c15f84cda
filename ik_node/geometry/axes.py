"""Other systems' axes, turned into ROS's: x forward, y left, z up."""

import numpy as np

from ik_node.geometry.pose import Pose

AXES = {
    "ros": np.eye(3),
    "openxr": np.array([[0.0, 0, -1], [-1, 0, 0], [0, 1, 0]]),  # right-handed, y up, -z forward
    "unity": np.array([[0.0, 0, 1], [-1, 0, 0], [0, 1, 0]]),  # left-handed, y up, z forward
}


def to_ros(pose: Pose, axes: str) -> Pose:
    """A pose in the convention `axes`, with both the world's and the device's axes changed to ROS's."""
    if axes == "ros":
        return pose
    change = AXES[axes]
    return Pose(change @ pose.position, change @ pose.rotation @ change.T)


def from_ros(pose: Pose, axes: str) -> Pose:
    """The inverse of `to_ros`: a pose in ROS's axes, expressed in the convention `axes`."""
    change = AXES[axes]
    return Pose(pose.position @ change, change.T @ pose.rotation @ change)
