"""The commander's topics and services: measured state in, commands out."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ik_node.command.commander import Command, Commander, Mode
from ik_node.command.watchdog import Measured
from ik_node.errors import ModelError
from ik_node.geometry.messages import from_parts
from ik_node.geometry.rotations import Rotation, Vector
from ik_node.model.commanded import hand_joints
from ik_node.pipeline import Pipeline
from ik_node.result import Result
from ik_node.ros.qos import LATCHED, NEWEST
from ik_node.ros.services import offer, seconds
from ik_node.tracking.gamepad import GRIPS, Gamepad

_KINDS = {"array": Float64MultiArray, "trajectory": JointTrajectory, "joint_state": JointState}
_PERIODS_AHEAD = 1.5  # at which a trajectory's one point is due
_CLOCK_PATIENCE = 1.0  # seconds


class Commanding:
    def __init__(self, node: Node, pipeline: Pipeline) -> None:
        self._node, self._model, self._settings = node, pipeline.model, pipeline.settings.command
        if missing := self._model.tree.description.missing_collision_meshes:
            raise ModelError(
                f"the collision mesh {missing[0]} was not found, so commands could not keep the robot clear of itself:"
                " install it, or put a plain shape in its place"
            )
        self.commander = Commander(pipeline)
        self.reference: Result | None = None
        self._indices = {name: index for index, name in enumerate(self._model.joint_names)}
        self._commanded = [self._indices[name] for name in self.commander.joint_names]
        self._positions, self._heard = np.full((2, len(self._indices)), math.nan)
        self._spin: Vector | None = None
        self._attitude: Rotation | None = None
        self._spin_time = self._dead_man_time = -math.inf
        self._state = ""

        self._outlets = list(self._new_outlets())
        self._states = node.create_publisher(String, "~/state", LATCHED)
        # Deeper than one, as arms and head may come from different publishers.
        node.create_subscription(JointState, "joint_states", self._on_joint_states, qos_profile_sensor_data)
        if self._model.floating:
            node.create_subscription(Imu, "imu", self._on_imu, NEWEST)
        offer(node, "~/hold", self._hold)
        node.create_timer(self._settings.period, self._tick)
        self._clock_was = math.nan
        node.create_timer(_CLOCK_PATIENCE, self._watch_clock, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._announce()

    def read_dead_man(self, gamepad: Gamepad) -> None:
        is_held = gamepad.is_down(self._settings.dead_man if self._settings.dead_man >= 0 else GRIPS[1])
        self._dead_man_time = seconds(self._node) if is_held else -math.inf
        if self.commander.needs_dead_man and not is_held:  # at once, so that a release between two ticks is not missed
            self.commander.hold("the dead-man button is released")

    def measured(self) -> Measured | None:
        if np.isnan(self._heard).all():
            return None
        oldest = float(self._heard[self._commanded].min())
        return Measured(
            oldest, self._positions.copy(), self._spin, self._spin_time, self._dead_man_time, self._attitude
        )

    def _tick(self) -> None:
        if command := self.commander.step(seconds(self._node), self.reference, self.measured()):
            for publisher, kind, places in self._outlets:
                publisher.publish(self._to_message(command, kind, places))
        self._announce()

    def _watch_clock(self) -> None:
        """A simulator that dies takes the clock with it, and with that every other timer."""
        if self._clock_was == (now := seconds(self._node)):
            self.commander.hold("the clock has stopped")
            self._announce()
        self._clock_was = now

    def _new_outlets(self) -> Iterator[tuple[Any, str, list[int]]]:
        """Each publisher, its kind of message, and its joints' places in a command."""
        hands, settings = hand_joints(self._model, self._settings), self._settings
        rest = [joint for joint in self._commanded if not any(joint in joints for joints in hands.values())]
        outlets = [(settings.topic, settings.message, rest)] if rest else []
        outlets += [
            (settings.hand_topics[side], settings.hands[side].message, joints) for side, joints in hands.items()
        ]
        for topic, kind, joints in outlets:
            names = ", ".join(self._model.joint_names[joint] for joint in joints)
            self._node.get_logger().info(f"once engaged, {topic} commands {names}")
            yield self._node.create_publisher(_KINDS[kind], topic, 1), kind, list(map(self._commanded.index, joints))

    def _to_message(
        self, command: Command, kind: str, places: list[int]
    ) -> Float64MultiArray | JointTrajectory | JointState:
        names, positions = [self.commander.joint_names[place] for place in places], command.positions[places].tolist()
        if kind == "array":
            return Float64MultiArray(data=positions)
        if kind == "trajectory":  # no stamp and no velocity, which is what every distribution takes
            due = Duration(nanoseconds=round(1e9 * _PERIODS_AHEAD * self._settings.period)).to_msg()
            return JointTrajectory(
                joint_names=names, points=[JointTrajectoryPoint(positions=positions, time_from_start=due)]
            )
        message = JointState(name=names, position=positions, velocity=command.velocities[places].tolist())
        message.header.stamp = self._node.get_clock().now().to_msg()
        return message

    def _announce(self) -> None:
        if self.commander.state != self._state:
            self._state = self.commander.state
            self._states.publish(String(data=self._state))
            if self.commander.mode is Mode.HOLDING:
                self._node.get_logger().warning(self._state)
            else:
                self._node.get_logger().info(self._state)

    def _on_joint_states(self, message: JointState) -> None:
        now = seconds(self._node)
        for name, position in zip(message.name, message.position, strict=False):
            if name in self._indices:
                self._positions[self._indices[name]], self._heard[self._indices[name]] = position, now

    def _on_imu(self, message: Imu) -> None:
        """In the frame of any link. One that the URDF does not have is not used, as its axes are unknown."""
        link, spin = message.header.frame_id or self._model.tree.base_link, message.angular_velocity
        if link not in self._model.tree.description.links:
            self._node.get_logger().warning(f"the IMU's frame {link!r} is no link of the URDF", throttle_duration_sec=5)
        elif self.reference:
            to_base = self.reference.base.rotation.T @ self.reference.link_pose(link).rotation
            self._spin, self._spin_time = to_base @ [spin.x, spin.y, spin.z], seconds(self._node)
            pose = from_parts(Point(), message.orientation) if message.orientation_covariance[0] >= 0 else None
            self._attitude = pose.rotation @ to_base.T if pose else None

    def _hold(self) -> str:
        self.commander.hold("~/hold was called")
        return self.commander.state
