"""A robot's measured state, from its topics."""

import math
from itertools import chain, repeat
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from rclpy.node import Node
from sensor_msgs.msg import Imu, JointState

from ik_node.command.watchdog import Measured
from ik_node.geometry.messages import from_parts
from ik_node.geometry.pose import Pose
from ik_node.model.commanded import balancing_joints
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.ros.qos import NEWEST, subscribe_to_all
from ik_node.ros.services import seconds

_LAPSED = 0.1  # seconds behind the legs, after which another joint has no reading


class RobotState:
    """Listens to `joint_states`, and to `imu` if the base floats. Times are those of arrival."""

    def __init__(self, node: Node, model: Model, commanded: list[int], prefix: str = "") -> None:
        self._prefix = prefix  # of its TF frames
        self._node = node
        self._model = model
        self._is_commanded = np.isin(range(len(model.joint_names)), commanded)
        self._timed = balancing_joints(model) or commanded
        self._indices = {name: index for index, name in enumerate(model.joint_names)}
        self._positions, self._velocities, self._heard = np.full((3, len(self._indices)), math.nan)
        self._imu: dict[str, Any] = {}
        subscribe_to_all(node, JointState, "joint_states", self._on_joint_states)
        if model.floating:
            self._kinematics = model.kinematics(model.neutral())
            node.create_subscription(Imu, "imu", self._on_imu, NEWEST)

    def read(self) -> Measured | None:
        """The newest joint positions and IMU reading, in the base's frame. None until joint states have come."""
        if np.isnan(self._heard).all():
            return None
        time = float(np.fmin.reduce(self._heard[self._timed], initial=np.nanmax(self._heard)))
        # An arm whose own publisher has stopped is reported as lacking, so that the legs' state stays fresh.
        positions = np.where(self._is_commanded & (self._heard < time - _LAPSED), math.nan, self._positions)
        return Measured(time, positions, velocities=self._velocities.copy(), **self._imu)

    def _on_joint_states(self, messages: list[JointState]) -> None:
        """Arms, hands and head may come from different publishers."""
        now = seconds(self._node)
        for message in messages:
            velocities = chain(message.velocity, repeat(math.nan))
            for name, position, velocity in zip(message.name, message.position, velocities, strict=False):
                if (index := self._indices.get(name)) is not None:
                    self._positions[index] = position
                    self._velocities[index] = velocity
                    self._heard[index] = now

    def _on_imu(self, message: Imu) -> None:
        """In the frame of any link. One that the URDF does not have is not used, as its axes are unknown."""
        link, rate = (
            message.header.frame_id.removeprefix(self._prefix) or self._model.tree.base_link,
            message.angular_velocity,
        )
        if link not in self._model.tree.description.links:
            self._node.get_logger().warning(f"the IMU's frame {link!r} is no link of the URDF", throttle_duration_sec=5)
            return
        self._kinematics.update(Configuration.of(Pose(), np.nan_to_num(self._positions)))
        to_base = self._kinematics.pose(self._model.site(link)).rotation
        pose = from_parts(Point(), message.orientation) if message.orientation_covariance[0] >= 0 else None
        force, has_force = message.linear_acceleration, message.linear_acceleration_covariance[0] >= 0
        self._imu = {
            "gyroscope": to_base @ [rate.x, rate.y, rate.z] if message.angular_velocity_covariance[0] >= 0 else None,
            "imu_time": seconds(self._node),
            "attitude": pose.rotation @ to_base.T if pose else None,
            "accelerometer": to_base @ [force.x, force.y, force.z] if has_force else None,
            "imu_link": link,
        }
