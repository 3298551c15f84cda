"""What the page sends: JSON, with poses in WebXR's axes."""

import json
from typing import Any

from ik_node.devices.headset import Controller, bare_hand, gamepad_of
from ik_node.devices.source import Reading
from ik_node.geometry.axes import to_ros
from ik_node.geometry.pose import Pose
from ik_node.model.roles import SIDES

_BUTTONS = (0, 1, 3, 4, 5)  # the trigger, the grip, the stick and the face's two, in WebXR's standard mapping


def parse(text: str) -> tuple[Reading, int]:
    """One message as a reading in ROS axes, and how often its origin has been reset.

    Raises a ValueError for anything that the page would not send.
    """
    try:
        content = json.loads(text)
        poses, hands = {"head": _pose(content.get("head"))}, [content.get(side, {}) for side in SIDES]
        for side, hand in zip(SIDES, hands, strict=True):
            poses |= bare_hand(side, _pose(hand.get("wrist")), map(_pose, hand.get("tips", ())))
            poses[f"{side}_hand"] = poses[f"{side}_hand"] or _pose(hand.get("grip"))
        seen = {name: pose for name, pose in poses.items() if pose}
        gamepad = gamepad_of(list(map(_controller, hands)))
        return Reading(seen, gamepad, bool(content.get("isViewFrozen"))), int(content.get("resets", 0))
    except (AttributeError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(error) from None


def _pose(values: Any) -> Pose | None:
    if values is None:
        return None
    x, y, z, qx, qy, qz, qw = map(float, values)
    pose = Pose.from_values((x, y, z, qx, qy, qz, qw))
    return pose and to_ros(pose, "openxr")


def _controller(hand: dict[str, Any]) -> Controller | None:
    if "buttons" not in hand:
        return None
    values = [*map(float, hand["buttons"]), *[0.0] * 6]
    *_, rightward, backward = 0.0, 0.0, *map(float, hand.get("axes", ()))
    return Controller(rightward, -backward, *(values[index] for index in _BUTTONS))
