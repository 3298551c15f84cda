"""The input of one step."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ik_node.geometry.axes import to_ros
from ik_node.geometry.pose import POSE_FIELDS, Pose
from ik_node.model.roles import FINGERTIPS

LINK_PREFIX, RIG_PREFIX = "link:", "rig:"
TARGET_PREFIXES = LINK_PREFIX, RIG_PREFIX
BASE_NAMES = tuple(f"base.{field}" for field in POSE_FIELDS)


@dataclass(frozen=True)
class Frame:
    """The poses of one instant, in the world.

    A name is a role, a fingertip, a device that a calibration gives a role, `link:LINK` or `rig:NAME`.
    None marks a lost sample. A target that is left out altogether is released.
    """

    time: float  # seconds, from any start
    poses: Mapping[str, Pose | None]
    grips: Mapping[str, float] = field(default_factory=dict)  # by side, from 0 for open to 1 for closed
    joints: Mapping[str, float] = field(default_factory=dict)  # an authored pose, with the base as in a joint table


class SortedPoses(NamedTuple):
    """In ROS axes, and without their prefixes."""

    devices: dict[str, Pose]
    tips: dict[str, Pose]
    links: dict[str, Pose | None]
    controls: dict[str, Pose | None]


def sorted_poses(frame: Frame, axes: str) -> SortedPoses:
    """The frame's poses in ROS axes, by what their names say that they are. One that is not finite counts as lost."""
    poses = SortedPoses({}, {}, {}, {})
    for name, given in frame.poses.items():
        pose = to_ros(given, axes) if given and given.is_valid() else None
        if name.startswith(TARGET_PREFIXES):
            (poses.links if name.startswith(LINK_PREFIX) else poses.controls)[name.partition(":")[2]] = pose
        elif pose:
            (poses.tips if name in FINGERTIPS else poses.devices)[name] = pose
    return poses
