"""The input of one step."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ik_node.geometry.pose import Pose

LINK_PREFIX = "link:"


@dataclass(frozen=True)
class Frame:
    """The poses of one instant, in the world.

    A name is a role, a fingertip, a device that a calibration gives a role, or `link:LINK`. None marks a lost
    sample. A link target that is left out altogether is released.
    """

    time: float  # seconds, from any start
    poses: Mapping[str, Pose | None]
    grips: Mapping[str, float] = field(default_factory=dict)  # by side, from 0 for open to 1 for closed
