"""Trackers in a ROS 2 bag, read as the node would take them from their topics. It needs no ROS."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_typestore

from ik_node.errors import IkError, InputError
from ik_node.formats.read.recording import Recording
from ik_node.frame import LINK_PREFIX, RIG_PREFIX, TARGET_PREFIXES, Frame
from ik_node.geometry.axes import from_ros, to_ros
from ik_node.geometry.messages import POSE, TF, TRANSFORM, stamped_pose
from ik_node.geometry.pose import Pose
from ik_node.operator.gamepad import Gamepad
from ik_node.operator.tracking.drivers import DriverSettings, TransformTree, axes_of

_SURVEYED = 5000  # messages, in which names and the first transforms are looked for
_LONGEST_FRAME = 0.02  # seconds within which poses on separate topics make one frame
_JOY = "sensor_msgs/msg/Joy"
_FOLDERS = {"trackers": "", "targets": LINK_PREFIX, "rig": RIG_PREFIX}


class TrackerBag(Recording):
    """Poses in the TF frame `world` and in `axes`, at their times of arrival. `drivers` names other topics to read."""

    def __init__(self, path: str | Path, drivers: Mapping[str, DriverSettings], axes: str, world: str) -> None:
        self.path = Path(path)
        self._drivers = drivers
        self._axes = axes
        self._world = world
        self._types = get_typestore(Stores.ROS2_JAZZY)  # these messages are the same in every distribution
        self._first_edges: dict[str, tuple[str, Pose]] = {}
        with self._reader() as reader:
            with_poses = [each.topic for each in reader.connections if each.msgtype in (POSE, TRANSFORM, TF)]
            topics = sorted({each.topic for each in reader.connections})
        self._topics = {topic: self._name_of(topic) for topic in with_poses}
        ours = [topic for topic, name in self._topics.items() if name is not None]
        folders = {topic.partition("/trackers")[0] for topic in ours if "/trackers" in topic}
        if len(folders) > 1 and not self._drivers:
            raise InputError(f"{path} has the trackers of several operators: {', '.join(sorted(folders))}")
        self._joy = f"{min(folders, default='')}/joy"  # the same operator's
        tree, names = TransformTree(), dict.fromkeys(filter(None, self._topics.values()))
        for _, poses, _ in islice(self._messages(tree), _SURVEYED):
            self._first_edges = tree.edges | self._first_edges
            names |= dict.fromkeys(poses)
        self.names = list(names)
        if not names:
            remedy = f"Name their topics or frames in the settings; it has {', '.join(topics[:12])}"
            raise InputError(f"{path} has no trackers. {remedy}")

    def __iter__(self) -> Iterator[Frame]:
        tree, targets, trackers = TransformTree(), dict[str, Pose](), dict[str, Pose]()
        tree.edges = dict(self._first_edges)
        fresh: set[str] = set()
        first = began = last = 0
        grips: dict[str, float] = {}
        for arrival, poses, gamepad in self._messages(tree):
            grips = gamepad.grips() if gamepad else grips
            if not poses:
                continue
            if fresh and (arrival - began > _LONGEST_FRAME * 1e9 or not fresh.isdisjoint(poses)):
                yield Frame((last - first) / 1e9, trackers | targets, grips)
                trackers, fresh = {}, set()
            first, began, last = first if last else arrival, began if fresh else arrival, arrival or 1
            for name, (pose, frame) in poses.items():
                fresh.add(name)
                resolved = tree.resolve(to_ros(pose, axes_of(name, self._drivers, self._axes)), frame, self._world)
                if resolved is None:
                    cause = f"no transform leads from {frame!r} to {self._world!r}"
                    raise InputError(f"{self.path}: {cause}: set node.world_frame")
                (targets if name.startswith(TARGET_PREFIXES) else trackers)[name] = from_ros(resolved, self._axes)
        if fresh:
            yield Frame((last - first) / 1e9, trackers | targets, grips)

    def _name_of(self, topic: str) -> str | None:
        """The pose that a topic carries. It is empty for whole frames, and None for a topic that is not ours."""
        for name, driver in self._drivers.items():
            if driver.topic and topic.endswith("/" + driver.topic.lstrip("/")):
                return name
        *_, folder, name = f"/{topic}".split("/")
        return _FOLDERS[folder] + name if folder in _FOLDERS else "" if name == "trackers" else None

    def _is_wanted(self, topic: str, kind: str) -> bool:
        return self._topics.get(topic) is not None or kind == TF or (kind == _JOY and topic == self._joy)

    def _messages(self, tree: TransformTree) -> Iterator[tuple[int, dict[str, tuple[Pose, str]], Gamepad | None]]:
        """Each message's nanosecond of arrival, and its poses with their frames, or its gamepad."""
        with self._reader() as reader:
            ours = [each for each in reader.connections if self._is_wanted(each.topic, each.msgtype)]
            for connection, arrival, data in reader.messages(ours) if ours else ():
                message: Any = self._types.deserialize_cdr(data, connection.msgtype)
                if connection.msgtype == _JOY:
                    yield arrival, {}, Gamepad(tuple(message.axes.tolist()))
                elif (name := self._topics[connection.topic]) is None:
                    is_static = connection.topic.endswith("_static")
                    yield arrival, tree.devices(message.transforms, is_static, self._drivers), None
                else:
                    is_tf = connection.msgtype == TF
                    parts = [(each.child_frame_id, each) for each in message.transforms] if is_tf else [(name, message)]
                    poses = {name: (pose, each.header.frame_id) for name, each in parts if (pose := stamped_pose(each))}
                    yield arrival, poses, None

    @contextmanager
    def _reader(self) -> Iterator[Reader]:
        try:
            with Reader(self.path) as reader:
                yield reader
        except IkError:
            raise
        except Exception as error:  # each storage and compression library has errors of its own
            raise InputError(f"{self.path} is not a readable ROS 2 bag: {' '.join(str(error).split())[:200]}") from None
