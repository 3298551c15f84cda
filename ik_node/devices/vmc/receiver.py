"""Listens to SlimeVR, and to other VMC senders."""

import math
import select
import socket
import time
from collections.abc import Mapping
from typing import Any

from ik_node.devices.naming import RoleAssigner
from ik_node.devices.source import MOST_DEVICES, Reading, Source
from ik_node.devices.vmc import protocol
from ik_node.devices.vmc.bones import BONES, trackers_on
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import FORWARD, UP, from_rotation_vector
from ik_node.model.proportions import TYPICAL
from ik_node.model.roles import OUTWARD, ROLES, SIDES
from ik_node.operator.gamepad import AXIS_COUNT, BUTTON_COUNT, GRIPS, Gamepad
from ik_node.operator.tracking.calibration import STANDARD_DEVICES

_LONGEST_READ = 0.02  # seconds, after which a flood is left for the next read, or for the kernel to drop
_TIMEOUT = 1.0  # seconds for which a silent device, or sender, keeps its place

# SlimeVR's roles, and the offset from each of its points to ours: its head is at the neck, its feet are on the
# floor, and its elbows are unturned when the arms hang.
_SLIMEVR = {f"human://{role.upper()}": (role, Pose()) for role in ROLES} | {"human://WAIST": ("pelvis", Pose())}
_SLIMEVR["human://HEAD"] = "head", Pose(0.1 * (FORWARD + UP))
for _side, _outward in zip(SIDES, OUTWARD, strict=True):
    _hanging = from_rotation_vector(-_outward * math.pi / 2 * FORWARD)
    _SLIMEVR[f"human://{_side.upper()}_ELBOW"] = f"{_side}_elbow", Pose(rotation=_hanging)
    _SLIMEVR[f"human://{_side.upper()}_FOOT"] = f"{_side}_foot", Pose(UP * TYPICAL.ankle)
    # Unless it passes on a controller, its hand hangs likewise, and is 13 cm ahead of the wrist and 3.5 cm below it.
    _wrist = Pose(0.035 * UP - 0.13 * FORWARD, _hanging)
    _SLIMEVR[f"human://{_side.upper()}_HAND"] = f"{_side}_hand", _wrist @ STANDARD_DEVICES[f"{_side}_hand"]


class VmcSource(Source):
    """Receives devices over UDP, or else derives them from an avatar's bones. It follows one sender at a time."""

    def __init__(self, host: str, port: int, roles: Mapping[str, str]) -> None:
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._socket.bind((host, port or protocol.PORT))
        except OSError:
            self._socket.close()
            raise
        self.address = "UDP {}:{}".format(*self._socket.getsockname())
        self._roles = RoleAssigner(roles)
        self._sender, self._sender_heard = "", -math.inf
        self._devices: dict[str, tuple[str, Pose, float]] = {}  # by serial: the address, the pose, and when
        self._hands: dict[str, str] = {}
        self._root, self._bones = Pose(), dict[str, Pose]()
        self._bones_heard: dict[str, float] = {}
        self._fresh: set[str] = set()  # serials, and "" for any bone
        self._gamepad: Gamepad | None = None
        self._face: dict[str, float] = {}

    def read(self, timeout: float) -> Reading | None:
        self._fresh, self._gamepad, deadline = set(), None, math.inf
        while time.monotonic() < deadline and select.select([self._socket], [], [], timeout)[0]:
            packet, (sender, _) = self._socket.recvfrom(65535)
            now, timeout = time.monotonic(), 0
            deadline = min(deadline, now + _LONGEST_READ)
            is_followed = sender == self._sender or now - self._sender_heard > _TIMEOUT  # one operator at a time
            for address, arguments in protocol.unpacked(packet):
                if address in (protocol.BLEND_SHAPE, protocol.APPLY_FACE):  # these may come from the operator's phone
                    self._take_blend_shape(arguments)
                elif is_followed:
                    self._sender, self._sender_heard = sender, now
                    self._take(address, arguments, now)
        now = time.monotonic()
        self._devices = {serial: device for serial, device in self._devices.items() if now - device[2] < _TIMEOUT}
        poses = self._poses()
        return Reading(poses, self._gamepad, face=dict(self._face)) if poses or self._gamepad else None

    def close(self) -> None:
        self._socket.close()

    def _take_blend_shape(self, arguments: list[Any]) -> None:
        shape = protocol.blend_shape(arguments)
        if shape and (shape[0] in self._face or len(self._face) < protocol.MOST_BLEND_SHAPES):
            self._face[shape[0]] = shape[1]

    def _take(self, address: str, arguments: list[Any], now: float) -> None:
        if address == protocol.GAMEPAD:
            if len(arguments) == AXIS_COUNT + BUTTON_COUNT and all(isinstance(each, float) for each in arguments):
                axes, buttons = tuple(arguments[:AXIS_COUNT]), arguments[AXIS_COUNT:]
                lost = tuple(side for side, grip in zip(SIDES, GRIPS, strict=True) if buttons[grip] == protocol.LOST)
                self._gamepad = Gamepad(axes, tuple(each == 1 for each in buttons), lost)
            return
        if (found := protocol.named_pose(arguments)) is None:
            return
        name, pose = found
        if address == protocol.ROOT:
            self._root = pose
        elif address == protocol.BONE and name in BONES:
            self._bones[name], self._bones_heard[name] = pose, now
            self._fresh.add("")
        elif address.removesuffix("/Local") in (protocol.HEADSET, protocol.CONTROLLER, protocol.TRACKER):
            known = self._devices.get(name)
            # The /Local form is at the operator's scale, so it wins over the avatar's.
            if len(address) >= len(known[0]) if known else len(self._devices) < MOST_DEVICES:
                self._devices[name] = address, pose, now
                self._fresh.add(name)

    def _poses(self) -> dict[str, Pose]:
        names = self._roles.names({serial: self._claim(serial) for serial in self._devices})
        if "" in self._fresh and set(names.values()).isdisjoint(ROLES):
            return trackers_on(self._root, self._bones)
        fresh = [(name, self._devices[serial][1], serial) for serial, name in names.items() if serial in self._fresh]
        return {name: pose @ _SLIMEVR[serial][1] if self._is_computed(serial) else pose for name, pose, serial in fresh}

    def _is_computed(self, serial: str) -> bool:
        """Whether it is a point of SlimeVR's skeleton. That has no hand bone where a controller gives the hand."""
        if serial not in _SLIMEVR or not serial.endswith("_HAND"):
            return serial in _SLIMEVR
        hand, heard = _SLIMEVR[serial][0].title().replace("_", ""), self._bones_heard
        return heard.get(hand, -math.inf) >= heard.get("Hips", -math.inf) - _TIMEOUT

    def _claim(self, serial: str) -> str:
        if serial in _SLIMEVR:
            return _SLIMEVR[serial][0]
        address = self._devices[serial][0]
        if serial in STANDARD_DEVICES or not address.startswith((protocol.HEADSET, protocol.CONTROLLER)):
            return ""
        if serial not in self._hands:
            self._sort_controllers()
        return "head" if address.startswith(protocol.HEADSET) else self._hands.get(serial, "")

    def _sort_controllers(self) -> None:
        """VMC does not say which hand a controller is in. When they are first seen, the left one is on the left."""
        heads, hands = (
            {serial: pose for serial, (address, pose, _) in self._devices.items() if address.startswith(kind)}
            for kind in (protocol.HEADSET, protocol.CONTROLLER)
        )
        if len(heads) == 1 and len(hands) == 2:
            (head,) = heads.values()
            right, left = sorted(hands, key=lambda serial: float(hands[serial].position @ head.rotation[:, 1]))
            self._hands = {left: "left_hand", right: "right_hand"}
