"""The tracking stage: device poses in, clean poses at the operator's joint centres out."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ik_node.errors import InputError, unknown
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import IDENTITY, UP, from_heading, heading, length, slerp
from ik_node.geometry.smoothing import smoothstep
from ik_node.model.proportions import Proportions
from ik_node.model.roles import HAND_ROLES, ROLES
from ik_node.operator.tracking.auto import AutoCalibration, strapped_on
from ik_node.operator.tracking.calibration import AT_JOINT, LEG_ROLES, Calibration, Mount, Setup
from ik_node.operator.tracking.put_down import PutDown
from ik_node.operator.tracking.recalibration import Recalibration
from ik_node.operator.tracking.seat import Seat
from ik_node.operator.tracking.t_pose import TPoseCalibrator
from ik_node.operator.tracking.tracked import Tracked
from ik_node.operator.tracking.tracker import JUMP, QUICK, Handover, Tracker, TrackerState

_log = logging.getLogger(__name__)
_INDEX = {role: index for index, role in enumerate(ROLES)}
_LIFTED = (0.03, 0.2)  # metres that an ankle rises while its foot goes from flat to hanging off the shin


class Tracking:
    """Starts from a calibration, or else finds the operator's size as it goes."""

    def __init__(
        self, shape: Proportions, calibration: Calibration | None, setup: Setup, handover: Handover = QUICK
    ) -> None:
        self._shape, self.setup, self._handover = shape, setup, handover
        self._auto = None if calibration else self._new_auto()
        self.calibration = calibration or self._new_auto().calibration
        self._seat, self._headset = Seat(), PutDown()
        self._calibrator: TPoseCalibrator | None = None
        self._needs_t_pose = False  # there is no calibration to follow by until then
        self._recalibration: Recalibration | None = None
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

    @property
    def has_jumped(self) -> bool:
        """Whether any tracker's pose is on its way across a jump."""
        return any(tracker.has_jumped for tracker in self._trackers.values())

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
        self._trackers, self._ignored, self._seat, self._headset = {}, set(), Seat(), PutDown()
        self._recalibration = None

    def catch_up(self) -> None:
        """End the blends of all trackers that are being seen."""
        for tracker in self._trackers.values():
            tracker.catch_up()

    def await_t_pose(self, wanted: bool = True) -> None:
        """Start, or stop, watching for a T-pose. Meanwhile the operator is followed by the present calibration."""
        self._calibrator = TPoseCalibrator(self._shape, self.setup) if wanted or self._needs_t_pose else None

    def require_t_pose(self) -> None:
        """Follow nobody until a T-pose has been measured."""
        self._needs_t_pose = True
        self.await_t_pose()

    def update(self, time: float, devices: Mapping[str, Pose], dt: float) -> Tracked | None:
        """None while a T-pose is required, and until a tracker has been seen."""
        if unoriented := self.setup.unoriented:
            devices = {name: Pose(pose.position) if name in unoriented else pose for name, pose in devices.items()}
        devices = {name: pose for name, pose in devices.items() if self._counts(name, pose)}
        if self._calibrator and (found := self._calibrator.update(time, devices)):
            self._adopt(found, devices)
        if self._needs_t_pose:
            return None
        telling = devices
        if unoriented:
            telling = {name: pose for name, pose in devices.items() if name not in unoriented or name == "head"}
        self._watch_headset(devices, dt)
        if self._auto and not self._headset.is_down:
            self.calibration = self._auto.update(self.setup.as_usual_devices(telling), dt)
        if not (self._headset.is_down or devices.keys() <= self._trackers.keys()):
            self._admit(devices, telling)
        calibration = self.calibration
        for name, tracker in self._trackers.items():
            if self._headset.is_down:
                tracker.put_down(dt)
            else:
                tracker.update(devices.get(name), dt)
            if self.setup.seated and (head := self._mount(name)).role == "head":
                floor = self._seat.head_height(tracker.pose @ head.joint, dt) - calibration.operator.head_height
                self.calibration = replace(calibration, floor=floor)
        tracked = self._tracked()
        if self._recalibration and not self._recalibration.is_done:
            tracked = self._recalibration.blended(tracked, dt)
        return tracked if self._trackers else None

    def _admit(self, devices: Mapping[str, Pose], telling: Mapping[str, Pose]) -> None:
        """Starts to follow, or to ignore, each new device. `telling` are those whose poses show how they are worn."""
        calibration, is_first = self.calibration, not self._trackers
        for name in sorted(devices.keys() - self._trackers.keys() - self._ignored):
            mount = calibration.mounts.get(name)
            is_assumed = self._auto and mount and mount.joint is AT_JOINT and name not in self.setup.unoriented
            if is_assumed and strapped_on(telling, calibration.floor):
                self._ignored.add(name)
                _log.warning("%s is ignored until a T-pose has measured how it is strapped on", name)
            elif mount:
                self._trackers[name] = Tracker(
                    devices[name], trusted=calibration.trusted, fade_in=not is_first, handover=self._handover
                )
            elif not self._calibrator:
                self.check_name(name)
                self._ignored.add(name)
                _log.warning("%s was not there when the operator was calibrated, and is ignored", name)

    def _adopt(self, calibration: Calibration, devices: Mapping[str, Pose]) -> None:
        """Takes up a new calibration without a jump. A part that was not followed before fades in."""
        before = self._recalibration.blended(self._tracked(), 0) if self._recalibration else self._tracked()
        self.calibration, self._calibrator, self._auto, self._needs_t_pose = calibration, None, None, False
        self.reset()
        for name, mount in calibration.mounts.items():
            if name in devices and before.weights[_INDEX[mount.role]]:
                self._trackers[name] = Tracker(devices[name], trusted=False, fade_in=False, handover=self._handover)
        self._recalibration = Recalibration(before, self._tracked()) if self._trackers else None

    def _tracked(self) -> Tracked:
        poses, weights = [AT_JOINT] * len(ROLES), [0.0] * len(ROLES)
        for name, tracker in self._trackers.items():
            mount = self._mount(name)
            role = _INDEX[mount.role]
            poses[role], weights[role] = self._at_joint(tracker.pose, mount), tracker.weight
        return Tracked(self.calibration, poses, weights, not self._headset.is_down)

    def _new_auto(self) -> AutoCalibration:
        return AutoCalibration(self._shape, self.setup.controllers, self.setup.seated)

    def _mount(self, name: str) -> Mount:
        mount = self.calibration.mounts[name]
        return Mount(mount.role, AT_JOINT) if name in self.setup.unoriented else mount

    def _counts(self, name: str, pose: Pose) -> bool:
        """False for a seated operator's legs, and for the identity pose, which drivers send when they have none.

        Poses may be given from the trunk or the head, so the identity is real for those, unless the head jumps to it.
        """
        role = mount.role if (mount := self.calibration.mounts.get(name)) else name
        if self.setup.seated and role in LEG_ROLES:
            return False
        if any(pose.position.tolist()) or role in ("pelvis", "chest") or not np.allclose(pose.rotation, IDENTITY):
            return True
        return role == "head" and (name not in self._trackers or length(self._trackers[name].pose.position) < JUMP)

    def _watch_headset(self, devices: Mapping[str, Pose], dt: float) -> None:
        calibration = self.calibration
        if calibration.trusted or "head" in self.setup.unoriented:  # such a head is no headset
            return
        roles = {calibration.mounts[name].role: pose for name, pose in devices.items() if name in calibration.mounts}
        if headset := roles.get("head"):
            hands = [roles[role] for role in HAND_ROLES if role in roles]
            self._headset.update(headset, hands, 0.0 if self.setup.seated else calibration.floor, dt)

    def _at_joint(self, device: Pose, mount: Mount) -> Pose:
        pose = device if mount.joint is AT_JOINT else device @ mount.joint
        if self.calibration.floor:
            pose = Pose(pose.position - UP * self.calibration.floor, pose.rotation)
        if mount.on_shin:
            lifted = smoothstep(pose.position[2] - self.calibration.operator.ankle, *_LIFTED)
            pose = Pose(pose.position, slerp(from_heading(heading(pose.rotation)), pose.rotation, lifted))
        return pose
