"""Calibration without a ritual: the operator's size, and the floor, from how high the headset stays."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import unit
from ik_node.geometry.smoothing import clamp, decay_factor, smoothstep
from ik_node.model.proportions import TYPICAL, Proportions
from ik_node.model.roles import HAND_ROLES
from ik_node.operator.tracking.calibration import Calibration, standard_mounts
from ik_node.operator.tracking.controllers import ControllerKind
from ik_node.operator.tracking.put_down import in_one_hand

_BIN = 0.01  # metres
_LOWEST, _HIGHEST = -3.0, 5.0  # metres; the heights that are counted
OVER_THE_FLOOR = (0.5, 2.1)  # metres; an upright head that stays outside these means that z = 0 is not the floor
_SHORTEST = 1.2  # metres; a skull base below this is not that of an adult who stands
UPRIGHT_HEAD = 0.7  # the cosine of the head's tilt
_STEADY = 0.25  # m/s up or down. The top of a jump is slower than this for only 0.05 s.
_DWELL = (0.3, 5.0)  # seconds spent at a height before it counts: at the start, and later
_REVIEW = 0.1  # seconds between looks at the counts
_HALF_LIFE = 0.15
_ALONG_THE_SPINE, _ON_TIPTOE = 0.35, 0.1  # cosines: of a trunk bone from the way to the head, and of a foot from level
_ANKLE_ON_FLOOR = 0.13  # metres


class AutoCalibration:
    """Assumes that devices are worn in the usual way, and learns the operator's size as they move."""

    def __init__(self, shape: Proportions, controllers: str, seated: bool = False) -> None:
        """A `seated` head's height says nothing of the operator's size, which then stays typical."""
        self._shape = shape
        self._is_seated = seated
        self._controllers = ControllerKind(controllers)
        self._mounts = standard_mounts(self._controllers.pointing)
        self._seconds = defaultdict[int, float](float)  # by bin of height
        self._weighted_heights = defaultdict[int, float](float)
        self._since_review = 0.0
        self._last_height: float | None = None
        self._has_dwelt = False
        self._goal = TYPICAL.head_height, 0.0
        self.calibration = self._calibration(*self._goal)

    def update(self, devices: Mapping[str, Pose], dt: float) -> Calibration:
        """The best calibration so far, given one more frame of devices in the world."""
        was_pointing = self._controllers.pointing
        self._controllers.update(devices, self.calibration.operator, dt)
        if self._controllers.pointing != was_pointing:
            self._mounts = standard_mounts(smoothstep(self._controllers.pointing))
            self.calibration = replace(self.calibration, mounts=self._mounts)
        if (headset := devices.get("head")) and not self._is_seated:
            self._observe(headset, in_one_hand([devices[role] for role in HAND_ROLES if role in devices]), dt)
        size, floor = self.calibration.operator.head_height, self.calibration.floor
        if abs(size - self._goal[0]) + abs(floor - self._goal[1]) > 1e-4:
            share = 1 - decay_factor(_HALF_LIFE, dt)
            size, floor = size + share * (self._goal[0] - size), floor + share * (self._goal[1] - floor)
            self.calibration = self._calibration(size, floor)
        return self.calibration

    def _observe(self, headset: Pose, is_handled: bool, dt: float) -> None:
        """Until a height has been dwelt at, standing is the greatest so far. A headset that `is_handled` has none."""
        up = headset.rotation[2]  # the world's, in the headset's axes, which are the head's too
        height = headset.position.item(2) + float(up.dot(self._mounts["head"].joint.position))
        is_upright = up.item(2) > UPRIGHT_HEAD
        is_steady = self._last_height is not None and abs(height - self._last_height) < _STEADY * dt
        is_first = self._last_height is None
        if is_upright and not self._has_dwelt and (is_first or height > sum(self._goal)):
            self._goal = _size_and_floor(height)
            self.calibration = self._calibration(*self._goal)
        if is_upright and is_steady and not is_handled and _LOWEST < height < _HIGHEST - _BIN:
            index = int((height - _LOWEST) / _BIN)
            self._seconds[index] += dt
            self._weighted_heights[index] += dt * height
        self._last_height = height
        self._since_review += dt
        if self._since_review >= _REVIEW:
            self._since_review = 0.0
            self._review()

    def _review(self) -> None:
        """Standing is the greatest height at which the head has dwelt."""
        needed, above = clamp(0.1 * sum(self._seconds.values()), *_DWELL), 0.0
        for index in sorted(self._seconds, reverse=True):
            if (above := above + self._seconds[index]) >= needed:
                seconds = self._seconds[index] + self._seconds[index + 1]
                self._goal = _size_and_floor(
                    (self._weighted_heights[index] + self._weighted_heights[index + 1]) / seconds
                )
                self._has_dwelt = True
                return

    def _calibration(self, head_height: float, floor: float) -> Calibration:
        return Calibration(self._shape.with_head_height(head_height), self._mounts, floor)


def strapped_on(devices: Mapping[str, Pose], floor: float) -> bool:
    """Whether a body tracker lies as no bone could, which shows that they were put on any way round."""
    for role in devices.keys() & {"pelvis", "chest"} if "head" in devices else ():
        if unit(devices["head"].position - devices[role].position).dot(devices[role].rotation[:, 2]) < _ALONG_THE_SPINE:
            return True
    feet = [devices[role] for role in devices.keys() & {"left_foot", "right_foot"}]
    is_standing = "head" in devices and devices["head"].position[2] - floor > _SHORTEST
    is_down = [foot for foot in feet if foot.position[2] - floor < _ANKLE_ON_FLOOR]
    return is_standing and any(foot.rotation[2, 2] < _ON_TIPTOE for foot in is_down)


def _size_and_floor(height: float) -> tuple[float, float]:
    if not OVER_THE_FLOOR[0] < height < OVER_THE_FLOOR[1]:
        return TYPICAL.head_height, height - TYPICAL.head_height
    return (height if height > _SHORTEST else TYPICAL.head_height), 0.0
