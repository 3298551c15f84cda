"""Trackers in a ROS 2 bag, read as the node would take them from their topics. It needs no ROS."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_typestore

from ik_node.errors import IkError, InputError
from ik_node.frame import LINK_PREFIX, RIG_PREFIX, TARGET_PREFIXES, Frame
from ik_node.geometry.axes import from_ros, to_ros
from ik_node.geometry.messages import POSE, TF, TRANSFORM, stamped_pose
from ik_node.geometry.pose import Pose
from ik_node.io.read.recording import Recording
from ik_node.operator.gamepad import Gamepad
from ik_node.operator.tracking.drivers import DriverSettings, TransformTree, axes_of

_SURVEYED = 5000  # messages, in which names and the first transforms are looked for
_LONGEST_FRAME = 0.02  # seconds within which poses on separate topics make one frame
_JOY = "sensor_msgs/msg/Joy"
_FOLDERS = {"trackers": "", "targets": LINK_PREFIX, "rig": RIG_PREFIX}


class TrackerBag(Recording):
    def __init__(
        self,
        path: str | Path,
        drivers: Mapping[str, DriverSettings] | None = None,
        axes: str = "ros",
        world: str = "world",
    ) -> None:
        """Frames come out in `axes`, like those of any other recording."""
        self.path, self._drivers, self._axes, self._world = Path(path), drivers or {}, axes, world
        self._types = get_typestore(Stores.ROS2_JAZZY)  # these messages are the same in every distribution
        self._first_edges: dict[str, tuple[str, Pose]] = {}
        with self._reader() as reader:
            self._topics = {
                each.topic: self._name_of(each.topic)
                for each in reader.connections
                if each.msgtype in (POSE, TRANSFORM, TF)
            }
            topics = sorted({each.topic for each in reader.connections})
        folders = {
            topic.partition("/trackers")[0]
            for topic in self._topics
            if "/trackers" in topic and self._topics[topic] is not None
        }
        if len(folders) > 1 and not self._drivers:
            raise InputError(f"{path} has the trackers of several operators: {', '.join(sorted(folders))}")
        self._joy = f"{min(folders, default='')}/joy"  # the same operator's
        tree, names = TransformTree(), dict.fromkeys(filter(None, self._topics.values()))
        for _, poses, _ in islice(self._messages(tree), _SURVEYED):
            self._first_edges = tree.edges | self._first_edges
            names |= dict.fromkeys(poses)
        self.names = list(names)
        if not names:
            raise InputError(
                f"{path} has no trackers. Name their topics or frames in the settings; it has {', '.join(topics[:12])}"
            )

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
                    raise InputError(
                        f"{self.path}: no transform leads from {frame!r} to {self._world!r}: set node.world_frame"
                    )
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

    def _messages(self, tree: TransformTree) -> Iterator[tuple[int, dict[str, tuple[Pose, str]], Gamepad | None]]:
        """Each message's nanosecond of arrival, and its poses with their frames, or its gamepad."""
        with self._reader() as reader:
            ours = [
                each
                for each in reader.connections
                if self._topics.get(each.topic) is not None
                or each.msgtype == TF
                or (each.msgtype == _JOY and each.topic == self._joy)
            ]
            for connection, arrival, data in reader.messages(ours) if ours else ():
                message: Any = self._types.deserialize_cdr(data, connection.msgtype)
                if connection.msgtype == _JOY:
                    yield arrival, {}, Gamepad(tuple(message.axes.tolist()))
                elif (name := self._topics[connection.topic]) is None:
                    is_static = connection.topic.endswith("_static")
                    yield arrival, tree.devices(message.transforms, is_static, self._drivers), None
                else:
                    parts = (
                        [(each.child_frame_id, each) for each in message.transforms]
                        if connection.msgtype == TF
                        else [(name, message)]
                    )
                    yield (
                        arrival,
                        {name: (pose, each.header.frame_id) for name, each in parts if (pose := stamped_pose(each))},
                        None,
                    )

    @contextmanager
    def _reader(self) -> Iterator[Reader]:
        try:
            with Reader(self.path) as reader:
                yield reader
        except IkError:
            raise
        except Exception as error:  # each storage and compression library has errors of its own
            raise InputError(f"{self.path} is not a readable ROS 2 bag: {' '.join(str(error).split())[:200]}") from None
