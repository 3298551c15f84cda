"""The operator's buttons and sticks."""

import math

from ik_node.operator.gamepad import BUTTON_TIMEOUT, ControlSettings, Gamepad
from ik_node.teleop.driving import Driving

_ACTIONS = ("calibrate", "engage", "home", "recentre", "fine", "clutch")  # each is a setting that names a button


class OperatorControls:
    """Turns the states of a gamepad into presses, grips and a velocity. A gamepad that goes silent is let go."""

    def __init__(self, settings: ControlSettings) -> None:
        self._settings, self._driving = settings, Driving(settings)
        self._gamepad: Gamepad | None = None
        self._heard = -math.inf
        self._driven: tuple[tuple[float, ...], float] = (), -math.inf

    @property
    def is_clutched(self) -> bool:
        """Whether the clutch button is down."""
        return bool(self._gamepad and self._gamepad.is_down(self._settings.clutch))

    def presses(self, gamepad: Gamepad, now: float) -> list[str]:
        """The actions whose buttons have just gone down. One that was down from the first does nothing."""
        before, self._gamepad, self._heard = self._gamepad or gamepad, gamepad, now
        buttons = {action: getattr(self._settings, action) for action in _ACTIONS}
        return [action for action, button in buttons.items() if gamepad.is_down(button) and not before.is_down(button)]

    def grips(self, now: float) -> dict[str, float]:
        """By side, from 0 for open to 1 for closed."""
        gamepad = self._fresh(now)
        return gamepad.grips() if gamepad else {}

    def velocity(self, now: float, may_drive: bool) -> tuple[float, ...] | None:
        """Forward and leftward in m/s and turning in rad/s, or None to say nothing. Call it on a steady tick."""
        sticks = self._driving.velocity(now, self._fresh(now) if may_drive and self._settings.enabled else None)
        is_driven = may_drive and abs(now - self._driven[1]) < BUTTON_TIMEOUT and not any(sticks or ())
        return self._driven[0] if is_driven else sticks

    def drive(self, velocity: tuple[float, ...], now: float) -> None:
        """Takes a velocity from elsewhere, which lapses as a gamepad does. One that is not finite means: stop."""
        self._driven = velocity if all(map(math.isfinite, velocity)) else (0.0, 0.0, 0.0), now

    def _fresh(self, now: float) -> Gamepad | None:
        return self._gamepad if abs(now - self._heard) < BUTTON_TIMEOUT else None
