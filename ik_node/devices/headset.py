"""A standalone headset's hands and controllers, which WebXR and PICO both give as OpenXR does."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import from_heading
from ik_node.model.roles import FINGERS, OUTWARD, SIDES
from ik_node.operator import gamepad
from ik_node.operator.gamepad import Gamepad
from ik_node.operator.tracking.calibration import STANDARD_DEVICES

# A tracked wrist's x is along the fingers. It is reported as the controller that the hand would hold, so that
# one calibration serves both.
_WRIST_TO_GRIP = {
    side: Pose(rotation=from_heading(-outward * math.pi / 2)) @ STANDARD_DEVICES[f"{side}_hand"]
    for side, outward in zip(SIDES, OUTWARD, strict=True)
}
_FACE_BUTTONS = (gamepad.X, gamepad.Y), (gamepad.A, gamepad.B)
_PRESSED = 0.5


class Controller(NamedTuple):
    """The stick goes from -1 to 1, and the others from 0 to 1."""

    rightward: float
    forward: float
    trigger: float
    grip: float
    stick_click: float
    lower_button: float
    upper_button: float


def bare_hand(side: str, wrist: Pose | None, tips: Iterable[Pose | None]) -> dict[str, Pose | None]:
    """A tracked hand's poses by name. They are in ROS axes, and the tips start with the thumb's."""
    poses = {f"{side}_{finger}_tip": tip for finger, tip in zip(FINGERS, tips, strict=False)}
    return {f"{side}_hand": wrist and wrist @ _WRIST_TO_GRIP[side]} | poses


def gamepad_of(controllers: Sequence[Controller | None]) -> Gamepad | None:
    """From the left and the right one. None without either, so that a pedal can have the Joy topic to itself."""
    if not any(controllers):
        return None
    axes, buttons = list(Gamepad().axes), list(Gamepad().buttons)
    for side, controller in enumerate(controllers):
        if controller:
            leftward, forward = gamepad.STICKS[side]
            axes[leftward], axes[forward] = -controller.rightward, controller.forward
            axes[gamepad.TRIGGERS[side]] = -controller.trigger
            ours = gamepad.GRIPS[side], gamepad.STICK_CLICKS[side], *_FACE_BUTTONS[side]
            values = controller.grip, controller.stick_click, controller.lower_button, controller.upper_button
            for button, value in zip(ours, values, strict=True):
                buttons[button] = _PRESSED < value < 1 + _PRESSED
    lost = tuple(side for side, controller in zip(SIDES, controllers, strict=True) if not controller)
    return Gamepad(tuple(map(Gamepad(tuple(axes)).axis, range(len(axes)))), tuple(buttons), lost)
