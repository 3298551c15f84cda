"""The tracking stage: device poses in, clean poses at the operator's joint centres out."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ik_node.errors import InputError, unknown
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import UP, from_heading, heading, slerp
from ik_node.geometry.smoothing import smoothstep
from ik_node.model.proportions import Proportions
from ik_node.model.roles import ROLES
from ik_node.operator.tracking.auto import AutoCalibration, strapped_on
from ik_node.operator.tracking.calibration import AT_JOINT, LEG_ROLES, Calibration, Mount, Setup
from ik_node.operator.tracking.seat import Seat
from ik_node.operator.tracking.t_pose import TPoseCalibrator
from ik_node.operator.tracking.tracker import QUICK, Handover, Tracker, TrackerState

_log = logging.getLogger(__name__)
_INDEX = {role: index for index, role in enumerate(ROLES)}
_LIFTED = (0.03, 0.2)  # metres that an ankle rises while its foot goes from flat to hanging off the shin


@dataclass(frozen=True)
class Tracked:
    """Lists are by role. A pose means nothing where its weight is zero."""

    calibration: Calibration
    poses: list[Pose] = field(default_factory=lambda: [Pose()] * len(ROLES))
    weights: list[float] = field(default_factory=lambda: [0.0] * len(ROLES))


class Tracking:
    """Starts from a calibration, or else finds the operator's size as it goes."""

    def __init__(
        self, shape: Proportions, calibration: Calibration | None, setup: Setup, handover: Handover = QUICK
    ) -> None:
        self._shape, self.setup, self._handover = shape, setup, handover
        self._auto = None if calibration else self._new_auto()
        self.calibration = calibration or self._new_auto().calibration
        self._seat = Seat()
        self._calibrator: TPoseCalibrator | None = None
        self._trackers: dict[str, Tracker] = {}  # by device
        self._ignored: set[str] = set()

    @property
    def calibration_problem(self) -> str | None:
        """Why the T-pose that is awaited has not been accepted; None when none is awaited."""
        return self._calibrator.problem if self._calibrator else None

    def states(self) -> dict[str, TrackerState]:
        """By role, for every device that has been seen."""
        states = {self.calibration.mounts[name].role: tracker.state for name, tracker in self._trackers.items()}
        return dict.fromkeys(self._ignored, TrackerState.UNCALIBRATED) | states

    def unseen(self) -> dict[str, float]:
        """By role, the seconds since its last good sample."""
        return {self.calibration.mounts[name].role: tracker.unseen for name, tracker in self._trackers.items()}

    def check_name(self, name: str) -> None:
        """Any name will do in a T-pose, which gives devices their roles. A seated one gives none to those on legs."""
        if not (
            self._calibrator
            or (self.setup.seated and not self._auto)
            or name in ROLES
            or name in self.calibration.mounts
        ):
            raise InputError(unknown("tracker", name, (*ROLES, *self.calibration.mounts)))

    def reset(self) -> None:
        """Forget the devices, and a calibration that was automatic."""
        self._auto = self._auto and self._new_auto()
        self._trackers, self._ignored, self._seat = {}, set(), Seat()

    def catch_up(self) -> None:
        """End the blends of all trackers that are being seen."""
        for tracker in self._trackers.values():
            tracker.catch_up()

    def await_t_pose(self, wanted: bool = True) -> None:
        """Start, or stop, watching for a T-pose to calibrate from."""
        self._calibrator = TPoseCalibrator(self._shape, self.setup) if wanted else None

    def update(self, time: float, devices: Mapping[str, Pose], dt: float) -> Tracked | None:
        """None while a T-pose is awaited, and until a tracker has been seen."""
        devices = {name: pose for name, pose in devices.items() if self._counts(name, pose)}
        if self._calibrator:
            if not (found := self._calibrator.update(time, devices)):
                return None
            self.calibration, self._calibrator, self._auto = found, None, None
            self.reset()
        if self._auto:
            self.calibration = self._auto.update(devices, dt)
        calibration, is_first = self.calibration, not self._trackers
        for name in sorted(devices.keys() - self._trackers.keys() - self._ignored):
            mount = calibration.mounts.get(name)
            if self._auto and mount and mount.joint is AT_JOINT and strapped_on(devices, calibration.floor):
                self._ignored.add(name)
                _log.warning("%s is ignored until a T-pose has measured how it is strapped on", name)
            elif mount:
                self._trackers[name] = Tracker(
                    devices[name], trusted=calibration.trusted, fade_in=not is_first, handover=self._handover
                )
            else:
                self.check_name(name)
                self._ignored.add(name)
                _log.warning("%s was not there when the operator was calibrated, and is ignored", name)

        for name, tracker in self._trackers.items():
            tracker.update(devices.get(name), dt)
            if self.setup.seated and (mount := calibration.mounts[name]).role == "head":
                floor = self._seat.head_height(tracker.pose @ mount.joint, dt) - calibration.operator.head_height
                self.calibration = replace(calibration, floor=floor)
        tracked = Tracked(self.calibration)
        for name, tracker in self._trackers.items():
            mount = calibration.mounts[name]
            tracked.poses[_INDEX[mount.role]] = self._at_joint(tracker.pose, mount)
            tracked.weights[_INDEX[mount.role]] = tracker.weight
        return tracked if self._trackers else None

    def _new_auto(self) -> AutoCalibration:
        return AutoCalibration(self._shape, self.setup.controllers, self.setup.seated)

    def _counts(self, name: str, pose: Pose) -> bool:
        role = mount.role if (mount := self.calibration.mounts.get(name)) else name
        return not (self.setup.seated and role in LEG_ROLES)

    def _at_joint(self, device: Pose, mount: Mount) -> Pose:
        position, rotation = device if mount.joint is AT_JOINT else device @ mount.joint
        if self.calibration.floor:
            position = position - UP * self.calibration.floor
        if mount.on_shin:
            lifted = smoothstep(position[2] - self.calibration.operator.ankle, *_LIFTED)
            rotation = slerp(from_heading(heading(rotation)), rotation, lifted)
        return Pose(position, rotation)
