"""Brings poses from any TF frame into another."""

from rclpy.node import Node
from rclpy.time import Time
from tf2_ros import Buffer, TransformException, TransformListener

from ik_node.geometry.pose import Pose
from ik_node.ros.messages import from_parts


class Frames:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._buffer = Buffer()
        self._listener: TransformListener | None = None

    def resolve(self, pose: Pose, frame: str, into: str) -> Pose | None:
        """By the newest transform, because devices stamp poses by their own clocks. None until TF has one."""
        frame = frame.lstrip("/")
        if frame in ("", into):
            return pose
        # Listening to /tf costs more than solving does, so it starts only when a pose needs it.
        self._listener = self._listener or TransformListener(self._buffer, self._node)
        try:
            transform = self._buffer.lookup_transform(into, frame, Time()).transform
        except TransformException:
            self._node.get_logger().warning(
                f"poses in frame {frame!r} wait for a transform to {into!r}",
                skip_first=True,
                throttle_duration_sec=5,
            )
            return None
        origin = from_parts(transform.translation, transform.rotation)
        return origin and origin @ pose

    def forget(self) -> None:
        """After the clock has gone back, TF would refuse every new transform as too old."""
        self._buffer.clear()
