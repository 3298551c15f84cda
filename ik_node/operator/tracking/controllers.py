"""Tells which of the two usual poses a runtime gives for its controllers, from how they lie along the forearm."""

import math
from collections.abc import Mapping

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import distance
from ik_node.geometry.smoothing import move_toward, smoothstep
from ik_node.model.proportions import Proportions
from ik_node.model.roles import HAND_ROLES
from ik_node.operator.tracking.calibration import GRIP_TILT, POINTING_TILT

_HELD = 0.1  # m/s; a slower controller may be lying on a desk
_ENOUGH = 5.0  # seconds of moving controllers, both counted, after which the choice is final
_FIRST_SIGHT = 0.05  # seconds that the first pose is worth
_MIDDLE = (GRIP_TILT + POINTING_TILT) / 2 - 0.15  # a bent elbow reads low
_MARGIN = 0.1  # radians past the middle before the choice changes
_CHANGE_TIME = 1.0  # seconds


class ControllerKind:
    """Decides between a grip pose and a pointing pose in the first seconds, and blends to its choice."""

    def __init__(self, kind: str) -> None:
        """`kind` is grip, pointing or auto."""
        self.pointing = self._choice = float(kind == "pointing")  # from 0 to 1, as it blends
        self._seconds = 0.0 if kind == "auto" else _ENOUGH
        self._evidence = 0.0
        self._last: dict[str, Pose] = {}

    def update(self, devices: Mapping[str, Pose], operator: Proportions, dt: float) -> None:
        """Adds the evidence of one frame's devices, which are in the world."""
        if self._seconds < _ENOUGH and "head" in devices:
            is_first = not self._seconds
            for name in devices.keys() & HAND_ROLES:
                hand, last = devices[name], self._last.get(name)
                worth = _FIRST_SIGHT if last is None else dt * (distance(hand.position, last.position) > _HELD * dt)
                if worth:
                    tilt, sureness = _tilt(devices["head"], hand, operator)
                    self._seconds += worth * sureness
                    self._evidence += worth * sureness * math.sin(tilt - _MIDDLE)
                self._last[name] = hand
            if abs(self._evidence) > _MARGIN * self._seconds:
                self._choice = float(self._evidence > 0)
                self.pointing = self._choice if is_first else self.pointing
        if self.pointing != self._choice:
            self.pointing = move_toward(self.pointing, self._choice, dt / _CHANGE_TIME)


def _tilt(headset: Pose, hand: Pose, operator: Proportions) -> tuple[float, float]:
    """From the device's -z toward its x, of a forearm whose elbow hangs down. Only a long, low reach is sure."""
    x, y, z = (hand.position - headset.position + headset.rotation[:, 0] * 0.1).tolist()
    z += operator.neck + 0.07
    reach = math.hypot(x, y, z)  # from between the shoulders
    along_x, _, along_z = hand.rotation.T.dot((x, y, z + max(1.3 * operator.arm - reach, 0))).tolist()
    return math.atan2(along_x, -along_z), smoothstep(reach / operator.arm, 0.5, 1.2) * smoothstep(z, 0.1, -0.1)
