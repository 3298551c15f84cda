"""Gathers poses from topics into frames. The newest pose of each name wins."""

import time
from collections.abc import Callable, Mapping
from functools import partial

from geometry_msgs.msg import PoseStamped, TransformStamped
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.validate_full_topic_name import validate_full_topic_name
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from ik_node.config.frames import Frames
from ik_node.errors import IkError, InputError, SettingsError
from ik_node.frame import LINK_PREFIX, RIG_PREFIX, TARGET_PREFIXES
from ik_node.geometry.axes import to_ros
from ik_node.geometry.messages import POSE, TRANSFORM, stamped_pose
from ik_node.geometry.pose import Pose
from ik_node.model.roles import ROLES
from ik_node.operator.tracking.drivers import TransformTree, axes_of
from ik_node.pipeline import Pipeline
from ik_node.ros.qos import SHARED, subscribe_to_all, subscribe_to_newest
from ik_node.solver.solution import Solution

TF_PATIENCE = 2.0  # real seconds for which a goal or an obstacle waits for its frame
_LIVE = 0.1  # seconds for which a tracker is waited for after its last pose
_DISCOVERY_PERIOD = 0.25  # seconds
_MOST_TOPICS = 256
_KINDS = {POSE: PoseStamped, TRANSFORM: TransformStamped}
_TF = {"/tf": SHARED, "/tf_static": QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)}
_MOST_POSES = 256  # in one message


class UnknownFrameError(InputError):
    """TF does not connect a frame to the solver's, or not yet."""


class Inputs:
    """Subscribes to trackers and targets. It calls `on_frame` as soon as every live tracker has a new pose."""

    def __init__(self, node: Node, pipeline: Pipeline, axes: str, on_frame: Callable[[], None]) -> None:
        self._node, self._pipeline, self._axes, self._on_frame = node, pipeline, axes, on_frame
        self._drivers, self._tree, self._hears_tf = pipeline.settings.trackers, TransformTree(), False
        self._fresh: dict[str, tuple[Pose, str]] = {}  # by name, with its TF frame
        self._held: dict[str, Pose] = {}  # link targets
        self._heard: dict[str, float] = {}  # when each tracker with a topic of its own last spoke
        self._last_tracker = -_LIVE
        self._topics: set[str] = set()
        self._frames = Frames(pipeline.profile)
        self.estimate: Solution | None = None  # of a commanded robot, whose own frames are found through it
        self.on_release: Callable[[str], None] = lambda link: None

        try:
            drivers = self._drivers.items()
            self._drivers_topics = {node.resolve_topic_name(each.topic): name for name, each in drivers if each.topic}
        except RuntimeError as error:
            raise SettingsError(f"a topic in `trackers` is not a valid name: {error}") from None
        subscribe_to_newest(node, TFMessage, "trackers", self._on_whole_frame)
        node.create_subscription(String, "~/release", self._on_release, 10)
        anatomy = pipeline.model.anatomy
        ends = [limb.end.link for limb in anatomy.arms + anatomy.legs] if anatomy else []
        for role in ROLES if anatomy else ():
            self._subscribe(f"trackers/{role}", role)
        for link in (*ends, *pipeline.settings.targets):
            self._subscribe(f"targets/{link}", LINK_PREFIX + link)
        if any(driver.frame for driver in self._drivers.values()):
            self._listen_to_tf()
        for name in (name for chain in pipeline.rig.chains.values() for name in chain.controls):
            self._subscribe(f"rig/{name}", RIG_PREFIX + name)
        # Each subscription slows every spin, so other links get theirs when a publisher appears.
        node.create_timer(_DISCOVERY_PERIOD, self._discover, clock=Clock(clock_type=ClockType.STEADY_TIME))

    @property
    def trackers_set_the_pace(self) -> bool:
        """Whether trackers are live and their poses trigger the steps, so that the timer need not."""
        return time.monotonic() - self._last_tracker < _LIVE and not self._fresh

    def take(self) -> dict[str, Pose]:
        """The trackers that are new since the last call, and every link target that is held."""
        fresh, self._fresh = self._fresh, {}
        trackers: dict[str, Pose] = {}
        for name, (pose, frame) in fresh.items():
            is_link = name.startswith(TARGET_PREFIXES)
            parent = self._pipeline.rig.parent_of(name.removeprefix(RIG_PREFIX)) if name.startswith(RIG_PREFIX) else ""
            try:
                if is_link and not parent:
                    self._held[name] = self.in_solved_frame(pose, frame)
                else:
                    into = self._frames.of(parent) if parent else self._frames.world
                    (self._held if is_link else trackers)[name] = self._resolved(pose, frame, into)
            except UnknownFrameError as error:
                self._node.get_logger().warning(f"poses wait, as {error}", skip_first=True, throttle_duration_sec=5)
                if is_link:  # it may never be sent again
                    self._fresh[name] = pose, frame
        return trackers | self._held

    def in_solved_frame(self, pose: Pose, frame: str) -> Pose:
        """Raises an UnknownFrameError. A frame on a commanded robot is found by its own sensors, and not by TF."""
        frames, frame = self._frames, frame.lstrip("/")
        if frame in ("", frames.solved):
            return pose
        if self._pipeline.settings.command.is_on:
            for above in self._tree.lineage(frame):
                if (link := frames.link(above)) and self.estimate:
                    on_robot = self.estimate.kinematics.pose(self._pipeline.model.site(link))
                    return on_robot @ self._resolved(pose, frame, above)
                if link:
                    raise UnknownFrameError(f"the robot has not said yet where {frame!r} is")
                if above == frames.solved:
                    return self._resolved(pose, frame, above)
        return self._resolved(pose, frame, frames.of(self._pipeline.frame))

    def release(self, link: str = "") -> None:
        """Let go of one link's or rig's target and its holds, or of all."""
        self._pipeline.rig.release(link)
        self.on_release(link)
        for poses in (self._held, self._fresh):
            for name in [name for name in poses if name in (LINK_PREFIX + link, RIG_PREFIX + link) or not link]:
                del poses[name]

    def _on_release(self, message: String) -> None:
        if message.data in ("", *self._pipeline.rig.names) or self._is_known(LINK_PREFIX + message.data):
            self.release(message.data)

    def _on_whole_frame(self, message: TFMessage) -> None:
        for each in message.transforms[:_MOST_POSES]:
            self._store(each.child_frame_id, stamped_pose(each), each.header.frame_id)
        self._on_frame()

    def _on_pose(self, name: str, message: PoseStamped | TransformStamped) -> None:
        self._gather({name: (stamped_pose(message), message.header.frame_id)})

    def _on_tf(self, is_static: bool, messages: list[TFMessage]) -> None:
        transforms = (each for message in messages for each in message.transforms)
        if moved := self._tree.devices(transforms, is_static, self._drivers):
            self._gather(moved)

    def _gather(self, poses: Mapping[str, tuple[Pose | None, str]]) -> None:
        is_lapping = not self._fresh.keys().isdisjoint(poses)  # another tracker is slower than this one, or has stopped
        now = time.monotonic()
        self._heard = {other: heard for other, heard in self._heard.items() if now - heard < _LIVE}
        for name, (pose, frame) in poses.items():
            self._store(name, pose, frame)
            if name in self._fresh and not name.startswith(TARGET_PREFIXES):
                self._heard[name] = now
        if is_lapping or self._heard.keys() <= self._fresh.keys():
            self._on_frame()

    def _store(self, name: str, pose: Pose | None, frame: str) -> None:
        if pose and self._is_known(name):
            self._fresh[name] = to_ros(pose, axes_of(name, self._drivers, self._axes)), frame
            if not name.startswith(TARGET_PREFIXES):
                self._last_tracker = time.monotonic()

    def _resolved(self, pose: Pose, frame: str, into: str) -> Pose:
        if (resolved := self._tree.resolve(pose, frame, into)) is None:
            self._listen_to_tf()
            raise UnknownFrameError(f"there is no transform from the frame {frame!r} to {into!r}")
        return resolved

    def _listen_to_tf(self) -> None:
        """It costs more than solving does, so it starts only when a pose needs it."""
        for topic, qos in () if self._hears_tf else _TF.items():
            subscribe_to_all(self._node, TFMessage, topic, partial(self._on_tf, topic != "/tf"), qos)
        self._hears_tf = True

    def _is_known(self, name: str) -> bool:
        try:
            self._pipeline.check_name(name)
        except IkError as error:
            self._node.get_logger().warning(str(error), throttle_duration_sec=5)
            return False
        return True

    def _discover(self) -> None:
        prefixes = {"targets": LINK_PREFIX, "trackers": "", "rig": RIG_PREFIX}
        folders = {self._node.resolve_topic_name(folder): prefix for folder, prefix in prefixes.items()}
        for topic, kinds in self._node.get_topic_names_and_types():
            folder, _, name = topic.rpartition("/")
            if topic in self._drivers_topics and (kind := _KINDS.get(kinds[0])):
                self._subscribe(topic, self._drivers_topics[topic], kind)
            elif folder in folders and POSE in kinds:
                self._subscribe(topic, folders[folder] + name)
            if folder in folders and kinds != [POSE] and topic not in self._drivers_topics:
                self._node.get_logger().warning(f"{topic} takes only {POSE}, not {kinds}", throttle_duration_sec=30)

    def _subscribe(self, topic: str, name: str, kind: type = PoseStamped) -> None:
        try:
            validate_full_topic_name("/" + topic.lstrip("/"))
        except InvalidTopicNameException:  # such a link can still be named in a whole frame
            return
        topic = self._node.resolve_topic_name(topic, only_expand=True)
        if topic not in self._topics and len(self._topics) < _MOST_TOPICS:
            self._topics.add(topic)
            subscribe_to_newest(self._node, kind, topic, partial(self._on_pose, name))
