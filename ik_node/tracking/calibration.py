"""What is known about the operator: their size, and how each device sits on them."""

from dataclasses import dataclass

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.model.proportions import SKULL_BASE_SHARE, Proportions
from ik_node.model.roles import ROLES

# Where standard devices are, from their joint centre in a T-pose. A headset's pose is between the eyes.
# A controller's is in the fist, with x toward the thumb and z back along the hand (OpenXR's grip pose).
STANDARD_DEVICES = {
    "head": Pose(np.array([0.095, 0, 0.07])),
    "left_hand": Pose(np.array([0, 0.078, -0.028]), np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])),
    "right_hand": Pose(np.array([0, -0.078, -0.028]), np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])),
}


@dataclass(frozen=True)
class Mount:
    role: str
    joint: Pose  # the joint centre's T-pose frame, as seen from the device
    on_shin: bool = False  # a foot tracker above the ankle, which knows where the foot is but not its tilt


@dataclass(frozen=True)
class Calibration:
    operator: Proportions
    mounts: dict[str, Mount]  # by device name
    floor: float = 0.0  # the floor's height in the trackers' frame
    trusted: bool = False  # the poses need no filtering

    @property
    def height(self) -> float:
        return self.operator.head_height / SKULL_BASE_SHARE


def exact_calibration(operator: Proportions) -> Calibration:
    return Calibration(operator, {role: Mount(role, Pose()) for role in ROLES}, trusted=True)


def standard_mounts() -> dict[str, Mount]:
    """A headset and controllers as runtimes report them. Other trackers are taken to be at their joints."""
    return {role: Mount(role, STANDARD_DEVICES.get(role, Pose()).inverse()) for role in ROLES}
