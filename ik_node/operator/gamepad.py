"""Buttons and sticks, numbered as ROS's game_controller_node numbers a gamepad's. VR controllers are mapped to it."""

from dataclasses import dataclass
from typing import NamedTuple

from ik_node.model.roles import SIDES
from ik_node.schema import setting

A, B, X, Y = range(4)
STICK_CLICKS, GRIPS = (7, 8), (9, 10)  # left and right; a VR controller's grip is a gamepad's shoulder button
STICKS = ((0, 1), (2, 3))  # each is leftward, then forward
TRIGGERS = (4, 5)  # from 0 to -1
AXIS_COUNT, BUTTON_COUNT = 6, 11
BUTTON_TIMEOUT = 0.5  # seconds; a silent gamepad counts as let go
BUTTON_NAMES = {A: "A", B: "B", X: "X", Y: "Y"}
BUTTON_NAMES |= {button: f"the {side} grip" for side, button in zip(SIDES, GRIPS, strict=True)}
BUTTON_NAMES |= {button: f"the {side} stick" for side, button in zip(SIDES, STICK_CLICKS, strict=True)}
OWN_BUTTONS = {"left": (X, Y, STICK_CLICKS[0], GRIPS[0]), "right": (A, B, STICK_CLICKS[1], GRIPS[1])}  # by controller
_BUTTONS = (-1, 63)


@dataclass(frozen=True)
class ControlSettings:
    """Which button or stick does what. Buttons are indices into a `sensor_msgs/Joy`."""

    enabled: bool = setting(False, "Whether `joy` works the controls. Starting a source turns this on.")
    calibrate: int = setting(Y, "The button that starts a T-pose. For any button, -1 is none.", within=_BUTTONS)
    engage: int = setting(A, "The button that engages, while the dead-man is held.", within=_BUTTONS)
    home: int = setting(B, "The button that brings the robot to its rest pose.", within=_BUTTONS)
    recentre: int = setting(X, "The button that makes the way that you look the robot's forward.", within=_BUTTONS)
    clutch: int = setting(GRIPS[0], "The button that freezes the robot while it is held.", within=_BUTTONS)
    fine: int = setting(STICK_CLICKS[1], "The button that turns fine motion on and off.", within=_BUTTONS)
    episode: int = setting(
        STICK_CLICKS[0], "The button that starts and saves an episode. Held down, it discards one.", within=_BUTTONS
    )
    fine_scale: float = setting(0.3, "The factor by which fine motion scales the operator's.", within=(0.01, 1))
    tool: tuple[float, ...] = setting(
        (),
        "The steered point, from the wrist: toward the thumb, the fingers and the hand's back. Default: the grasp.",
        within=(-1, 1),
        lengths=(3,),
    )
    drive_speed: float = setting(0.3, "The speed in m/s with the left stick pushed fully.", within=(0, 3))
    turn_speed: float = setting(0.5, "The rate of turn in rad/s with the right stick pushed fully.", within=(0, 3))
    stamped: bool = setting(False, "Whether `cmd_vel` is a `TwistStamped`, and not a `Twist`.")


class Gamepad(NamedTuple):
    """Both controllers' sticks, triggers and buttons, laid out as one `sensor_msgs/Joy`."""

    axes: tuple[float, ...] = (0.0,) * AXIS_COUNT
    buttons: tuple[bool, ...] = (False,) * BUTTON_COUNT
    lost: tuple[str, ...] = ()  # the sides whose controllers are away. Their buttons read as up, but are not known.

    def is_lost(self, button: int) -> bool:
        """Whether it is on a controller that is away."""
        return any(button in OWN_BUTTONS[side] for side in self.lost)

    def is_down(self, button: int) -> bool:
        """False for a button that it does not have, such as -1."""
        return 0 <= button < len(self.buttons) and self.buttons[button]

    def grips(self) -> dict[str, float]:
        """By side, from 0 to 1. A pedal or a lost controller says nothing of a hand, which so drops nothing."""
        return {
            side: max(-self.axis(axis), 0.0)
            for side, axis in zip(SIDES, TRIGGERS, strict=True)
            if axis < len(self.axes) and side not in self.lost
        }

    def axis(self, number: int) -> float:
        """Zero for one that is missing, or is not between -1 and 1."""
        return self.axes[number] if 0 <= number < len(self.axes) and abs(self.axes[number]) < 1.01 else 0.0
