"""What is known about the operator: their size, and how each device sits on them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import from_heading, from_roll_pitch_yaw
from ik_node.model.proportions import SKULL_BASE_SHARE, Proportions
from ik_node.model.roles import FEET, KNEES, OUTWARD, ROLES, SIDES

# Radians by which a controller's x leans from the thumb's side toward the fingers. In OpenXR's grip pose it runs
# through the fist. Older runtimes, many games and the aim pose have it pointing ahead.
GRIP_TILT, POINTING_TILT = 0.35, 1.4
_REACHES = (0.078, 0.105)  # metres from the wrist, in each


def standard_devices(pointing: float = 0.0) -> dict[str, Pose]:
    """Where a headset and controllers are, from their joint centres in a T-pose. A headset is between the eyes."""
    devices = {"head": Pose(np.array([0.095, 0, 0.07]))}
    tilt, reach = (ends[0] + pointing * (ends[1] - ends[0]) for ends in ((GRIP_TILT, POINTING_TILT), _REACHES))
    for side, outward in zip(SIDES, OUTWARD, strict=True):
        rotation = from_roll_pitch_yaw(outward * np.pi / 2, 0, outward * tilt)
        devices[f"{side}_hand"] = Pose(np.array([0, outward * reach, -0.028]), rotation)
    return devices


STANDARD_DEVICES = standard_devices()
AT_JOINT = Pose()
LEG_ROLES = frozenset(ROLES[role] for role in FEET + KNEES)


@dataclass(frozen=True)
class Setup:
    """What the settings say of the operator, as opposed to what is measured."""

    controllers: str = "auto"  # grip, pointing or auto
    seated: bool = False
    unoriented: frozenset[str] = frozenset()  # the roles that have only a position, which is their joint centre's

    def as_usual_devices(self, devices: Mapping[str, Pose]) -> dict[str, Pose]:
        """With the unoriented roles as a level headset, controllers and trackers that face square to the hands."""
        if not self.unoriented:
            return dict(devices)
        left, right = (devices.get(f"{side}_hand") for side in SIDES)
        x, y, _ = left.position - right.position if left and right else (0, 1, 0)
        facing = from_heading(np.arctan2(-x, y))
        joints = {role: Pose(devices[role].position, facing) for role in self.unoriented & devices.keys()}
        return {**devices, **{role: pose @ STANDARD_DEVICES.get(role, AT_JOINT) for role, pose in joints.items()}}


@dataclass(frozen=True)
class Mount:
    """Which body part a device is on, and how it sits there."""

    role: str
    joint: Pose  # the joint centre's T-pose frame, as seen from the device
    on_shin: bool = False  # a foot tracker above the ankle, which knows where the foot is but not its tilt


@dataclass(frozen=True)
class Calibration:
    """The operator's size, and where each device is worn. Lengths are in metres."""

    operator: Proportions
    mounts: dict[str, Mount]  # by device name
    floor: float = 0.0  # the floor's height in the trackers' frame
    trusted: bool = False  # the poses need no filtering
    exact: bool = False  # and the operator has the model's size, so they need no scaling either

    @property
    def height(self) -> float:
        """The operator's stature in metres."""
        return self.operator.head_height / SKULL_BASE_SHARE


def exact_calibration(operator: Proportions) -> Calibration:
    """For poses that are those of the joint centres already, as from motion capture. They are not filtered."""
    return Calibration(operator, {role: Mount(role, AT_JOINT) for role in ROLES}, trusted=True, exact=True)


def standard_mounts(pointing: float) -> dict[str, Mount]:
    """A headset and controllers as runtimes report them. Other trackers are taken to be at their joints."""
    devices = standard_devices(pointing)
    return {role: Mount(role, devices[role].inverse() if role in devices else AT_JOINT) for role in ROLES}
