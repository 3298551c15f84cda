"""A headset, controllers and Vive trackers, from a SteamVR that is running on this machine."""

import math
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from ik_node.devices.naming import RoleAssigner
from ik_node.devices.source import Reading, Source
from ik_node.errors import InputError
from ik_node.geometry.axes import to_ros
from ik_node.geometry.pose import Pose
from ik_node.model.roles import ROLES, SIDES
from ik_node.operator import gamepad
from ik_node.operator.gamepad import Gamepad

_PERIOD = 1 / 90  # seconds
_INDEX_CLICK_TRAVEL = 0.5  # SteamVR reports an Index's stick as pressed once it is pushed to 0.8, and until 0.7
_FACE_BUTTONS = (gamepad.X, gamepad.Y), (gamepad.A, gamepad.B)  # by side: the lower and the upper
_TRACKER_ROLES = {role: role for role in ROLES} | {"waist": "pelvis"}
_TRACKER_ROLES |= {f"{side}_ankle": f"{side}_foot" for side in SIDES}
_TRACKER_ROLES |= {f"{side}_wrist": f"{side}_hand" for side in SIDES}


class SteamVrSource(Source):
    """Polls OpenVR at 90 Hz, in the standing universe. `roles` has the user's roles by serial."""

    address = "SteamVR on this machine"

    def __init__(self, roles: Mapping[str, str]) -> None:
        try:
            import openvr
        except OSError:
            raise InputError("the openvr package has no library for this machine: it needs x86") from None
        try:
            self._system = openvr.init(openvr.VRApplication_Background)
        except openvr.OpenVRError as error:
            raise InputError(f"SteamVR is not running, or has no headset: {type(error).__name__}") from None
        self._openvr, self._roles, self._due = openvr, RoleAssigner(roles), 0.0

    @property
    def directions(self) -> str:
        return f"{super().directions}\nOn a Valve Index, hold the right grip and press the right B to engage."

    def read(self, timeout: float) -> Reading | None:
        time.sleep(min(max(self._due - time.perf_counter(), 0), timeout))
        self._due = time.perf_counter() + _PERIOD
        vr, event = self._openvr, self._openvr.VREvent_t()
        while self._system.pollNextEvent(event):
            if event.eventType == vr.VREvent_Quit:
                raise InputError("SteamVR has quit")
        states = self._system.getDeviceToAbsoluteTrackingPose(vr.TrackingUniverseStanding, 0, ())
        # A lost device keeps a valid pose, which is a guess.
        running = vr.TrackingResult_Running_OK
        tracked = [i for i, state in enumerate(states) if state.bPoseIsValid and state.eTrackingResult == running]
        devices = {found[0]: (index, found[1]) for index in tracked if (found := self._serial_and_role(index))}
        names = self._roles.names({serial: role for serial, (_, role) in devices.items()})
        indices = {name: devices[serial][0] for serial, name in names.items()}
        poses = {name: _pose(states[index].mDeviceToAbsoluteTracking) for name, index in indices.items()}
        return Reading(poses, self._gamepad([indices.get(f"{side}_hand") for side in SIDES])) if poses else None

    def close(self) -> None:
        self._openvr.shutdown()

    def _serial_and_role(self, index: int) -> tuple[str, str] | None:
        """None for a base station."""
        vr, system = self._openvr, self._system
        try:
            kind = system.getTrackedDeviceClass(index)
            if kind == vr.TrackedDeviceClass_HMD:
                role = "head"
            elif kind == vr.TrackedDeviceClass_Controller:
                left, right = vr.TrackedControllerRole_LeftHand, vr.TrackedControllerRole_RightHand
                hand = system.getControllerRoleForTrackedDeviceIndex(index)
                role = {left: "left_hand", right: "right_hand"}.get(hand, "")
            elif kind == vr.TrackedDeviceClass_GenericTracker:
                profile = system.getStringTrackedDeviceProperty(index, vr.Prop_ControllerType_String)
                role = _TRACKER_ROLES.get(profile.removeprefix("vive_tracker_"), "")
            else:
                return None
            return system.getStringTrackedDeviceProperty(index, vr.Prop_SerialNumber_String), role
        except vr.OpenVRError:  # it has just been switched off
            return None

    def _gamepad(self, hands: list[int | None]) -> Gamepad | None:
        """None without controllers: a gamepad with nothing pressed would override the operator's pedals."""
        vr, system, axes, buttons = self._openvr, self._system, list(Gamepad().axes), list(Gamepad().buttons)
        controller = vr.TrackedDeviceClass_Controller
        held = [index for index in hands if index is not None and system.getTrackedDeviceClass(index) == controller]
        states = {hands.index(i): (i, found[1]) for i in held if (found := system.getControllerState(i))[0]}
        for side, (index, state) in states.items():
            leftward, forward = gamepad.STICKS[side]
            axes[leftward], axes[forward] = -state.rAxis[0].x, state.rAxis[0].y
            axes[gamepad.TRIGGERS[side]] = -state.rAxis[1].x
            for button, bit in self._bits(side, index, states).items():
                buttons[button] = _is_set(state, bit)
        lost = tuple(name for side, name in enumerate(SIDES) if side not in states)
        return Gamepad(tuple(axes), tuple(buttons), lost) if states else None

    def _bits(self, side: int, index: int, states: dict[int, tuple[int, Any]]) -> dict[int, int]:
        """OpenVR's bit for each of our buttons on this controller."""
        vr, (lower, upper) = self._openvr, _FACE_BUTTONS[side]
        grip, click = {gamepad.GRIPS[side]: vr.k_EButton_Grip}, {gamepad.STICK_CLICKS[side]: vr.k_EButton_Axis0}
        if not self._is_index(index):
            return grip | click | {lower: vr.k_EButton_A, upper: vr.k_EButton_ApplicationMenu}
        # A Valve Index sets one bit for its grip and its A, so engaging by A would take only one press. Its B buttons
        # do the work of all four, by which grip is held.
        is_clutched, is_live = (each in states and _is_set(states[each][1], vr.k_EButton_Grip) for each in (0, 1))
        face = (gamepad.B if is_live else gamepad.Y, gamepad.X if is_clutched else gamepad.A)[side]
        stick = states[side][1].rAxis[0]
        is_pushed = math.hypot(stick.x, stick.y) > _INDEX_CLICK_TRAVEL
        return grip | ({} if is_pushed else click) | {face: vr.k_EButton_ApplicationMenu}

    def _is_index(self, index: int) -> bool:
        try:
            kind: str = self._system.getStringTrackedDeviceProperty(index, self._openvr.Prop_ControllerType_String)
            return kind == "knuckles"
        except self._openvr.OpenVRError:
            return True  # which needs two presses on any controller


def _is_set(state: Any, bit: int) -> bool:
    return bool(state.ulButtonPressed >> bit & 1)


def _pose(matrix: Any) -> Pose:
    rows = np.array([list(row) for row in matrix.m])
    return to_ros(Pose(rows[:, 3], rows[:, :3]), "openxr")
