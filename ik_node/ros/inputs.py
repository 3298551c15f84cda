"""Gathers poses from topics into frames. The newest pose of each name wins."""

import time
from collections.abc import Callable
from functools import partial

from geometry_msgs.msg import PoseStamped
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.validate_full_topic_name import validate_full_topic_name
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from ik_node.errors import IkError
from ik_node.geometry.axes import to_ros
from ik_node.geometry.pose import Pose
from ik_node.model.roles import ROLES
from ik_node.pipeline import Pipeline
from ik_node.ros.frames import Frames
from ik_node.ros.messages import from_parts
from ik_node.ros.qos import NEWEST
from ik_node.tracking.frame import LINK_PREFIX

_LIVE = 0.1  # seconds for which a tracker is waited for after its last pose
_DISCOVERY_PERIOD = 0.25  # seconds
_MOST_TOPICS = 256
_MOST_POSES = 256  # in one message


class Inputs:
    def __init__(self, node: Node, pipeline: Pipeline, axes: str, on_frame: Callable[[], None]) -> None:
        """`on_frame` is called as soon as every live tracker has a new pose."""
        self._node, self._pipeline, self._axes, self._on_frame = node, pipeline, axes, on_frame
        self.frames = Frames(node)
        self._fresh: dict[str, tuple[Pose, str]] = {}  # by name, with its TF frame
        self._held: dict[str, Pose] = {}  # link targets
        self._heard: dict[str, float] = {}  # when each tracker with a topic of its own last spoke
        self._last_tracker = -_LIVE
        self._topics: set[str] = set()

        node.create_subscription(TFMessage, "trackers", self._on_whole_frame, NEWEST)
        node.create_subscription(String, "~/release", self._on_release, 10)
        anatomy = pipeline.model.anatomy
        ends = [limb.end.link for limb in anatomy.arms + anatomy.legs] if anatomy else []
        for role in ROLES if anatomy else ():
            self._subscribe(f"trackers/{role}", role)
        for link in (*ends, *pipeline.settings.targets):
            self._subscribe(f"targets/{link}", LINK_PREFIX + link)
        # Each subscription slows every spin, so other links get theirs when a publisher appears.
        node.create_timer(_DISCOVERY_PERIOD, self._discover, clock=Clock(clock_type=ClockType.STEADY_TIME))

    @property
    def trackers_set_the_pace(self) -> bool:
        return time.monotonic() - self._last_tracker < _LIVE and not self._fresh

    def take(self) -> dict[str, Pose]:
        """The trackers that are new since the last call, and every link target that is held."""
        fresh, self._fresh = self._fresh, {}
        trackers: dict[str, Pose] = {}
        for name, (pose, frame) in fresh.items():
            is_link = name.startswith(LINK_PREFIX)
            resolved = self.frames.resolve(
                pose, frame, self._pipeline.frame if is_link else self._pipeline.settings.node.world_frame
            )
            if resolved:
                (self._held if is_link else trackers)[name] = resolved
            elif is_link:  # it may never be sent again
                self._fresh[name] = pose, frame
        return trackers | self._held

    def release(self, link: str = "") -> None:
        """Let go of one link's target, or of all."""
        for poses in (self._held, self._fresh):
            for name in [name for name in poses if name == LINK_PREFIX + link or not link]:
                del poses[name]

    def _on_release(self, message: String) -> None:
        if not message.data or self._is_known(LINK_PREFIX + message.data):
            self.release(message.data)

    def _on_whole_frame(self, message: TFMessage) -> None:
        for each in message.transforms[:_MOST_POSES]:
            pose = from_parts(each.transform.translation, each.transform.rotation)
            self._store(each.child_frame_id, pose, each.header.frame_id)
        self._on_frame()

    def _on_pose(self, name: str, message: PoseStamped) -> None:
        is_lapping = name in self._fresh  # another tracker is slower than this one, or has stopped
        self._store(name, from_parts(message.pose.position, message.pose.orientation), message.header.frame_id)
        now = time.monotonic()
        self._heard = {other: heard for other, heard in self._heard.items() if now - heard < _LIVE}
        if not name.startswith(LINK_PREFIX):
            self._heard[name] = now
        if is_lapping or self._heard.keys() <= self._fresh.keys():
            self._on_frame()

    def _store(self, name: str, pose: Pose | None, frame: str) -> None:
        if pose and self._is_known(name):
            self._fresh[name] = to_ros(pose, self._axes), frame
            if not name.startswith(LINK_PREFIX):
                self._last_tracker = time.monotonic()

    def _is_known(self, name: str) -> bool:
        try:
            self._pipeline.check_name(name)
        except IkError as error:
            self._node.get_logger().warning(str(error), throttle_duration_sec=5)
            return False
        return True

    def _discover(self) -> None:
        folders = {self._node.resolve_topic_name("targets"): LINK_PREFIX, self._node.resolve_topic_name("trackers"): ""}
        for topic, kinds in self._node.get_topic_names_and_types():
            folder, _, name = topic.rpartition("/")
            if folder in folders and "geometry_msgs/msg/PoseStamped" in kinds:
                self._subscribe(topic, folders[folder] + name)

    def _subscribe(self, topic: str, name: str) -> None:
        try:
            validate_full_topic_name("/" + topic.lstrip("/"))
        except InvalidTopicNameException:  # such a link can still be named in a whole frame
            return
        if name not in self._topics and len(self._topics) < _MOST_TOPICS:
            self._topics.add(name)
            self._node.create_subscription(PoseStamped, topic, partial(self._on_pose, name), NEWEST)
