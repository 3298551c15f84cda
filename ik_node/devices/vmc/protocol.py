"""VMC's addresses, and its packets as messages."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.osc_message_builder import build_msg

from ik_node.geometry.axes import from_ros, to_ros
from ik_node.geometry.pose import Pose
from ik_node.geometry.units import LARGEST_NUMBER

PORT = 39539
HEADSET, CONTROLLER, TRACKER, ROOT, BONE = (f"/VMC/Ext/{kind}/Pos" for kind in ("Hmd", "Con", "Tra", "Root", "Bone"))
BLEND_SHAPE, APPLY_FACE = "/VMC/Ext/Blend/Val", "/VMC/Ext/Blend/Apply"
MOST_BLEND_SHAPES = 256  # so that a frame fits in one packet; ARKit has 52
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


def blend_shape(arguments: Sequence[Any]) -> tuple[str, float] | None:
    """A blend shape's name and weight, or None if they are invalid."""
    name, weight, *_ = (*arguments, None, None)
    is_named = isinstance(name, str) and 0 < len(name.encode()) <= _LONGEST_NAME and name.isprintable()
    return (
        (name, float(weight)) if is_named and isinstance(weight, float | int) and abs(weight) < LARGEST_NUMBER else None
    )


def face_messages(face: Mapping[str, float]) -> list[Message]:
    """A message for each valid blend shape, and then the one that makes a receiver show them."""
    shapes = islice(filter(None, map(blend_shape, face.items())), MOST_BLEND_SHAPES)
    return [*((BLEND_SHAPE, list(shape)) for shape in shapes), (APPLY_FACE, [])] if face else []


def pose_message(address: str, name: str, pose: Pose) -> Message:
    """A message for a pose in ROS axes, which VMC sends in Unity's."""
    return address, [name, *from_ros(pose, "unity").values()]
