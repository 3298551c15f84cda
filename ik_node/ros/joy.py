"""A gamepad as a `sensor_msgs/Joy`."""

from typing import Any

from sensor_msgs.msg import Joy
from std_msgs.msg import Header

from ik_node.model.roles import SIDES
from ik_node.operator.gamepad import Gamepad


def to_joy(gamepad: Gamepad, stamp: Any) -> Joy:
    """A lost controller is named in `frame_id`, as other nodes would take any third value of a button for a press."""
    header = Header(stamp=stamp, frame_id=" ".join(f"{side}_lost" for side in gamepad.lost))
    axes = list(map(gamepad.axis, range(len(gamepad.axes))))
    return Joy(header=header, axes=axes, buttons=list(map(int, gamepad.buttons)))


def from_joy(message: Joy) -> Gamepad:
    """From the bridge, or from any joystick's driver."""
    lost = tuple(side for side in SIDES if f"{side}_lost" in message.header.frame_id.split())
    return Gamepad(tuple(message.axes), tuple(map(bool, message.buttons)), lost)
