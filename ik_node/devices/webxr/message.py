"""What the page sends: JSON, with poses in WebXR's axes."""

import json
import math
from typing import Any

from ik_node.devices.source import Reading
from ik_node.geometry.axes import to_ros
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import from_heading
from ik_node.model.roles import FINGERS, OUTWARD, SIDES
from ik_node.operator import gamepad
from ik_node.operator.gamepad import Gamepad
from ik_node.operator.tracking.calibration import STANDARD_DEVICES

# A tracked wrist's x is along the fingers. It is reported as the controller that the hand would hold, so that
# one calibration serves both.
_WRIST_TO_GRIP = [
    Pose(rotation=from_heading(-outward * math.pi / 2)) @ STANDARD_DEVICES[f"{side}_hand"]
    for side, outward in zip(SIDES, OUTWARD, strict=True)
]
_TRIGGER, _GRIP, _STICK_CLICK, _FACES = 0, 1, 3, (4, 5)  # in WebXR's standard mapping


def parse(text: str) -> tuple[Reading, int]:
    """One message as a reading in ROS axes, and how often its origin has been reset.

    Raises a ValueError for anything that the page would not send.
    """
    try:
        content = json.loads(text)
        poses, hands = {"head": _pose(content.get("head"))}, [content.get(side, {}) for side in SIDES]
        for side, hand, to_grip in zip(SIDES, hands, _WRIST_TO_GRIP, strict=True):
            wrist = _pose(hand.get("wrist"))
            poses[f"{side}_hand"] = wrist @ to_grip if wrist else _pose(hand.get("grip"))
            for finger, tip in zip(FINGERS, hand.get("tips", ()), strict=False):
                poses[f"{side}_{finger}_tip"] = _pose(tip)
        seen = {name: pose for name, pose in poses.items() if pose}
        return Reading(seen, _gamepad(hands), bool(content.get("isViewFrozen"))), int(content.get("resets", 0))
    except (AttributeError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(error) from None


def _pose(values: Any) -> Pose | None:
    if values is None:
        return None
    x, y, z, qx, qy, qz, qw = map(float, values)
    pose = Pose.from_values((x, y, z, qx, qy, qz, qw))
    return pose and to_ros(pose, "openxr")


def _gamepad(hands: list[dict[str, Any]]) -> Gamepad | None:
    """None without controllers, so that a pedal can have the Joy topic to itself."""
    lost = tuple(side for side, hand in zip(SIDES, hands, strict=True) if "buttons" not in hand)
    if len(lost) == len(SIDES):
        return None
    axes, buttons = list(Gamepad().axes), list(Gamepad().buttons)
    for side, (hand, faces) in enumerate(zip(hands, ((gamepad.X, gamepad.Y), (gamepad.A, gamepad.B)), strict=True)):
        values = [*map(float, hand.get("buttons", ())), *[0.0] * 6]
        stick = [0.0, 0.0, *map(float, hand.get("axes", ()))]
        leftward, forward = gamepad.STICKS[side]
        axes[leftward], axes[forward], axes[gamepad.TRIGGERS[side]] = -stick[-2], -stick[-1], -values[_TRIGGER]
        ours = (*faces, gamepad.STICK_CLICKS[side], gamepad.GRIPS[side])
        for button, index in zip(ours, (*_FACES, _STICK_CLICK, _GRIP), strict=True):
            buttons[button] = values[index] > 0.5
    return Gamepad(tuple(axes), tuple(buttons), lost)
