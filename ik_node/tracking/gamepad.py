"""Buttons and sticks, numbered as ROS's game_controller_node numbers a gamepad's. VR controllers are mapped to it."""

from dataclasses import dataclass
from typing import NamedTuple

from ik_node.schema import setting

A, B, X, Y = range(4)
STICK_CLICKS, GRIPS = (7, 8), (9, 10)  # left and right; a VR controller's grip is a gamepad's shoulder button
STICKS = ((0, 1), (2, 3))  # each is leftward, then forward
TRIGGERS = (4, 5)  # from 0 to -1
AXIS_COUNT, BUTTON_COUNT = 6, 11


_BUTTONS = (-1, 63)


@dataclass(frozen=True)
class ControlSettings:
    enabled: bool = setting(False, "Whether `joy` works the controls. Starting a source turns this on.")
    calibrate: int = setting(Y, "The button that starts a T-pose. For any button, -1 is none.", within=_BUTTONS)


class Gamepad(NamedTuple):
    axes: tuple[float, ...] = (0.0,) * AXIS_COUNT
    buttons: tuple[bool, ...] = (False,) * BUTTON_COUNT

    def is_down(self, button: int) -> bool:
        return 0 <= button < len(self.buttons) and self.buttons[button]

    def axis(self, number: int) -> float:
        """Zero for one that is missing, or is not between -1 and 1."""
        return self.axes[number] if 0 <= number < len(self.axes) and abs(self.axes[number]) < 1.01 else 0.0
