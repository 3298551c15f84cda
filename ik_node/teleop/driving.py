"""Thumbsticks as a velocity, for a robot that walks or rolls by itself."""

import math

from ik_node.operator.gamepad import STICKS, ControlSettings, Gamepad

_DEAD_ZONE = 0.15  # of a stick's travel
_STOP_TIME = 0.5  # seconds for which zero is repeated. After that, something else may drive.


class Driving:
    """Turns the sticks into m/s and rad/s in the robot's own frame, and says zero for a moment when they stop."""

    def __init__(self, settings: ControlSettings) -> None:
        self._speeds = settings.drive_speed, settings.drive_speed, settings.turn_speed
        self._is_armed = self._was_allowed = False
        self._stop_until = -math.inf

    def velocity(self, now: float, gamepad: Gamepad | None) -> tuple[float, ...] | None:
        """Forward, leftward and turning; or None to say nothing. Without a `gamepad`, the robot must stand."""
        axes = [gamepad.axis(axis) for axis in (STICKS[0][1], STICKS[0][0], STICKS[1][0])] if gamepad else [0.0] * 3
        pushes = [math.copysign(max(abs(axis) - _DEAD_ZONE, 0), axis) / (1 - _DEAD_ZONE) for axis in axes]
        # A stick that is already pushed when driving becomes allowed must be let go first.
        self._is_armed = gamepad is not None and (self._is_armed or not any(pushes))
        is_moving = self._is_armed and any(pushes)
        if is_moving or (self._was_allowed and gamepad is None):
            self._stop_until = now + _STOP_TIME
        self._was_allowed = gamepad is not None
        if now > self._stop_until:
            return None
        return tuple(push * speed if is_moving else 0.0 for push, speed in zip(pushes, self._speeds, strict=True))
