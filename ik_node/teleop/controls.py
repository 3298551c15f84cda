"""The operator's buttons and sticks."""

import math

from ik_node.operator.gamepad import BUTTON_NAMES, BUTTON_TIMEOUT, GRIPS, TRIGGERS, ControlSettings, Gamepad
from ik_node.teleop.driving import Driving

_ACTIONS = ("calibrate", "engage", "home", "recentre", "fine", "clutch")  # each is a setting that names a button
_DISCARD_TIME, _CLICK_TIME = 2.0, 0.8  # seconds for which the episode button is held


class OperatorControls:
    """Turns the states of a gamepad into presses, grips and a velocity. A gamepad that goes silent is let go."""

    def __init__(self, settings: ControlSettings, dead_man: int) -> None:
        self._settings, self._driving = settings, Driving(settings)
        buttons = {action: getattr(settings, action) for action in _ACTIONS} | {"dead_man": dead_man}
        is_taken = settings.episode in buttons.values()
        self._buttons = buttons | {"episode": -1 if is_taken else settings.episode}
        self._episode_down = math.inf  # since when that button has been held
        self._gamepad: Gamepad | None = None
        self._heard = -math.inf
        self._driven: tuple[tuple[float, ...], float] = (), -math.inf

    @property
    def is_clutched(self) -> bool:
        """Whether the clutch button is down."""
        return bool(self._gamepad and self._gamepad.is_down(self._settings.clutch))

    @property
    def is_for_controllers(self) -> bool:
        """Whether the dead-man is a VR controller's grip. Any other is on pedals or a gamepad."""
        return self._buttons["dead_man"] in (-1, *GRIPS)

    def can_press(self, action: str, now: float) -> bool:
        """Whether the operator has that action's button, or the `dead_man`, at hand."""
        gamepad, button = self._fresh(now), self._buttons[action]
        return bool(self.name(action) and gamepad and button < len(gamepad.buttons) and not gamepad.is_lost(button))

    def is_about_to_discard(self, now: float) -> bool:
        """Whether the episode button has been down for longer than a click."""
        return bool(self._fresh(now)) and self._heard - self._episode_down > _CLICK_TIME

    def name(self, action: str) -> str:
        """Of the button for an action, or for the `dead_man`. It is empty if there is none."""
        if (button := self._buttons[action]) < 0 or not (self._settings.enabled or action == "dead_man"):
            return ""
        is_pedal = self._gamepad is not None and len(self._gamepad.axes) <= TRIGGERS[0]
        return f"pedal {button + 1}" if is_pedal else BUTTON_NAMES.get(button, f"button {button}")

    def loses_a_held_button(self, gamepad: Gamepad) -> bool:
        """Whether the dead-man or the clutch was down, and its controller is away in this next state."""
        buttons, before = (self._buttons["dead_man"], self._buttons["clutch"]), self._gamepad or gamepad
        return any(before.is_down(button) and gamepad.is_lost(button) for button in buttons)

    def presses(self, gamepad: Gamepad, now: float) -> list[str]:
        """The actions whose buttons were seen to go down. One that is down as its controller appears does nothing.

        The episode button gives `episode` after a click, `long press` after more, and `discard` if it is held on.
        """
        before, is_after_silence = self._gamepad or gamepad, not self._fresh(now)
        self._gamepad, self._heard = gamepad, now
        down = [
            action
            for action, button in self._buttons.items()
            if gamepad.is_down(button) and not (before.is_down(button) or before.is_lost(button))
        ]
        actions, button = [action for action in down if action in _ACTIONS], self._buttons["episode"]
        if "episode" in down:
            self._episode_down = now
        elif is_after_silence or gamepad.is_lost(button):  # nobody saw it being let go
            self._episode_down = math.inf
        elif (held := now - self._episode_down) >= 0 and (held > _DISCARD_TIME or not gamepad.is_down(button)):
            self._episode_down = math.inf
            actions.append("discard" if held > _DISCARD_TIME else "long press" if held > _CLICK_TIME else "episode")
        return actions

    def grips(self, now: float) -> dict[str, float]:
        """By side, from 0 for open to 1 for closed. Pedals have none."""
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
