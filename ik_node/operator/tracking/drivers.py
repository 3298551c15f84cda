"""Poses as ROS drivers give them: on topics or TF frames of their own, and relative to any frame."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ik_node.errors import SettingsError, unknown
from ik_node.geometry.axes import AXES
from ik_node.geometry.messages import stamped_pose
from ik_node.geometry.pose import Pose
from ik_node.model.roles import ROLES
from ik_node.schema import setting

_MOST_FRAMES, _DEEPEST = 10_000, 200


@dataclass(frozen=True)
class DriverSettings:
    """What a tracker gives, and where in ROS it comes from, if not from `trackers/NAME`."""

    topic: str = setting("", "A `PoseStamped` or `TransformStamped` topic that has the tracker NAME.")
    frame: str = setting("", "The TF frame of the tracker NAME, in place of a topic.")
    axes: str = setting("same", "That tracker's axes, if they differ from `axes`.", choices=("same", *AXES))
    position_only: bool = setting(False, "Whether the role NAME has only a position. Its orientation is estimated.")


def check_drivers(drivers: Mapping[str, DriverSettings]) -> None:
    """Raises a SettingsError if a tracker has two sources, two trackers have one, or an unoriented one has no role."""
    owners: dict[tuple[str, str], str] = {}
    for name, driver in drivers.items():
        if driver.position_only and name not in ROLES:
            raise SettingsError(f"trackers.{name}.position_only: {unknown('role', name, ROLES)}")
        if driver.topic and driver.frame:
            raise SettingsError(f"trackers.{name} has both the topic {driver.topic} and the frame {driver.frame}")
        if (driver.topic or driver.frame) and (other := owners.setdefault((driver.topic, driver.frame), name)) != name:
            raise SettingsError(f"trackers.{other} and trackers.{name} are both {driver.topic or driver.frame}")


def axes_of(name: str, drivers: Mapping[str, DriverSettings], usual: str) -> str:
    """The name of the axes that this tracker's poses come in."""
    return drivers[name].axes if name in drivers and drivers[name].axes != "same" else usual


class TransformTree:
    """TF by arrival: the newest transform wins, whatever its stamp.

    tf2 orders them by stamp, so it would refuse a driver with a clock of its own, and a bag that loops.
    """

    def __init__(self) -> None:
        self.edges: dict[str, tuple[str, Pose]] = {}  # by child: its parent, and its pose there
        self._static: set[str] = set()

    def devices(
        self, transforms: Iterable[Any], is_static: bool, drivers: Mapping[str, DriverSettings]
    ) -> dict[str, tuple[Pose, str]]:
        """Takes in TransformStamped messages. Gives the trackers that they have moved, each in its parent frame."""
        moved: set[str] = set()
        for each in transforms:
            child = each.child_frame_id.lstrip("/")
            if (len(self.edges) < _MOST_FRAMES or child in self.edges) and (pose := stamped_pose(each)):
                self.edges[child] = each.header.frame_id.lstrip("/"), pose
                (self._static if is_static else moved).add(child)
        frames = {name: driver.frame.lstrip("/") for name, driver in drivers.items()}
        return {
            name: self.edges[frame][::-1]
            for name, frame in frames.items()
            if frame in self.edges and self._mover(frame) in moved
        }

    def _mover(self, frame: str) -> str:
        """A frame that is fixed to a device moves when the device does. A world that moves makes no device fresh."""
        return next((each for each in self.lineage(frame) if each not in self._static), frame)

    def lineage(self, frame: str) -> Iterator[str]:
        """The frame and those above it."""
        for _ in range(_DEEPEST):
            yield frame
            if frame not in self.edges:
                return
            frame = self.edges[frame][0]

    def resolve(self, pose: Pose, frame: str, into: str) -> Pose | None:
        """None while the two frames are not connected. An empty frame is `into`."""
        frame = frame.lstrip("/")
        if frame in ("", into):
            return pose
        theirs = set(self.lineage(into))
        common = next((each for each in self.lineage(frame) if each in theirs), None)
        return None if common is None else self._in(into, common).inverse() @ self._in(frame, common) @ pose

    def _in(self, frame: str, ancestor: str) -> Pose:
        pose = Pose()
        while frame != ancestor:
            frame, edge = self.edges[frame]
            pose = edge @ pose
        return pose
