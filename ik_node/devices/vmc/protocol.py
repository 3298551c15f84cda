"""VMC's addresses, and its packets as messages."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.osc_message_builder import build_msg

from ik_node.geometry.axes import from_ros, to_ros
from ik_node.geometry.pose import Pose

PORT = 39539
HEADSET, CONTROLLER, TRACKER, ROOT, BONE = (f"/VMC/Ext/{kind}/Pos" for kind in ("Hmd", "Con", "Tra", "Root", "Bone"))
# VMC sends buttons as events, and a lost one could leave a dead-man held. This has their whole state.
GAMEPAD = "/ik_node/gamepad"
LOST = -1.0  # in that message, a button whose controller is away
_BUNDLE, _BUNDLE_HEADER = b"#bundle\0", 16
_LONGEST_NAME = 100

Message = tuple[str, list[Any]]


def unpacked(packet: bytes) -> Iterator[Message]:
    """A packet's readable messages. Bundles are opened here, as python-osc loops without end on a negative size."""
    pending = [packet]
    while pending:
        content = pending.pop()
        if content.startswith(_BUNDLE):
            parts, index = [], _BUNDLE_HEADER
            while index + 4 < len(content):
                start, index = index + 4, index + 4 + int.from_bytes(content[index : index + 4], "big")
                parts.append(content[start:index])
            pending += reversed(parts)
        elif content.startswith((b"/VMC/Ext/", GAMEPAD.encode())):
            with suppress(ParseError, ValueError, OverflowError):
                message = OscMessage(content)
                yield message.address, message.params


def packed(messages: Iterable[Message]) -> bytes:
    """The messages as one OSC bundle, for one UDP packet."""
    bundle = OscBundleBuilder(IMMEDIATELY)
    for address, arguments in messages:
        bundle.add_content(build_msg(address, arguments))
    return bundle.build().dgram


def named_pose(arguments: Sequence[Any]) -> tuple[str, Pose] | None:
    """A pose message's name and its pose in ROS axes, or None if it is invalid. Surplus arguments are ignored."""
    if len(arguments) < 8 or not all(isinstance(value, float | int) for value in arguments[1:8]):
        return None
    name, pose = arguments[0], Pose.from_values(arguments[1:8])
    return (name, to_ros(pose, "unity")) if pose and isinstance(name, str) and 0 < len(name) <= _LONGEST_NAME else None


def pose_message(address: str, name: str, pose: Pose) -> Message:
    """A message for a pose in ROS axes, which VMC sends in Unity's."""
    return address, [name, *from_ros(pose, "unity").values()]
