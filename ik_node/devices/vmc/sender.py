"""Sends VMC."""

import socket
from contextlib import suppress

from ik_node.devices.source import Reading
from ik_node.devices.vmc import protocol
from ik_node.devices.vmc.protocol import Message
from ik_node.errors import InputError

_ADDRESSES = {"head": protocol.HEADSET, "left_hand": protocol.CONTROLLER, "right_hand": protocol.CONTROLLER}


class VmcSender:
    """A UDP socket that sends VMC to `destination`, which is HOST or HOST:PORT."""

    def __init__(self, destination: str) -> None:
        host, _, port = destination.partition(":")
        try:
            self._destination = socket.gethostbyname(host), int(port or protocol.PORT)
            if not 0 < self._destination[1] < 2**16:
                raise ValueError
        except (OSError, ValueError):
            raise InputError(f"cannot send to {destination!r}: it should be a known HOST, or HOST:PORT") from None
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)

    def send(self, messages: list[Message]) -> None:
        """Sends the messages as one packet, which may be lost."""
        with suppress(OSError):  # a network that is down for a moment loses packets, as any may
            self._socket.sendto(protocol.packed(messages), self._destination)

    def send_reading(self, reading: Reading) -> None:
        """Each pose under its name as the serial, which a `vmc` source takes as its role."""
        poses = reading.poses.items()
        messages = [protocol.pose_message(_ADDRESSES.get(name, protocol.TRACKER), name, pose) for name, pose in poses]
        if pad := reading.gamepad:
            buttons = [protocol.LOST if pad.is_lost(index) else down for index, down in enumerate(pad.buttons)]
            messages.append((protocol.GAMEPAD, [*map(float, [*pad.axes, *buttons])]))
        self.send(messages + protocol.face_messages(reading.face))

    def close(self) -> None:
        """Releases the socket."""
        self._socket.close()
