"""Listens for XRoboToolkit's app, in place of its PC service."""

import logging
import math
import select
import socket
import time
from collections.abc import Mapping
from contextlib import suppress

from ik_node.devices.naming import RoleAssigner
from ik_node.devices.pico.floor import Floor
from ik_node.devices.pico.message import Tracking, parse
from ik_node.devices.pico.packets import Packets
from ik_node.devices.room import Room
from ik_node.devices.source import Reading, Source
from ik_node.model.roles import SIDES
from ik_node.operator.gamepad import Gamepad

PORT = 63901  # the app knows no other
_MOST_CONNECTIONS = 8
_LONGEST_READ = 0.02  # seconds, after which a flood is left for the next read
_TIMEOUT = 3.0  # seconds for which a silent operator keeps their place
_LET_GO = Gamepad(lost=SIDES)
_log = logging.getLogger(__name__)


class PicoSource(Source):
    """It follows one headset at a time. `roles` has the user's roles by a tracker's serial."""

    def __init__(self, host: str, port: int, roles: Mapping[str, str]) -> None:
        self._listener = socket.create_server((host, port or PORT))
        self._listener.setblocking(False)
        self.address = "TCP {}:{}".format(*self._listener.getsockname())
        self._connections: dict[socket.socket, Packets] = {}
        self._operator: socket.socket | None = None
        self._heard = -math.inf
        self._origins = 0  # each connection may have its own
        self._roles = RoleAssigner(roles)
        self._floor = Floor()
        self._room = Room()
        self._unread: list[Tracking] = []
        self._has_controllers = False
        self._has_warned = False

    @property
    def directions(self) -> str:
        return f"{super().directions}\nIn XRoboToolkit's app, stand up, connect to this machine, and turn Send on."

    def read(self, timeout: float) -> Reading | None:
        deadline = time.monotonic() + timeout
        while ready := select.select([self._listener, *self._connections], [], [], timeout)[0]:
            for each in ready:
                if each is self._listener:
                    self._accept()
                elif each in self._connections:
                    self._receive(each)
            now = time.monotonic()
            deadline = min(deadline, now) if self._unread else deadline
            timeout = max(deadline - now, 0)
            if now > deadline + _LONGEST_READ:
                break
        unread, self._unread = self._unread, []
        return self._reading(unread) if unread else None

    def close(self) -> None:
        for each in (self._listener, *self._connections):
            each.close()

    def _accept(self) -> None:
        with suppress(OSError):  # it has gone again
            connection = self._listener.accept()[0]
            connection.setblocking(False)
            self._connections[connection] = Packets()
        if len(self._connections) > _MOST_CONNECTIONS:
            self._drop(next(each for each in self._connections if each is not self._operator))

    def _drop(self, connection: socket.socket) -> None:
        del self._connections[connection]
        connection.close()
        if connection is self._operator:
            self._operator = None
            self._heard = -math.inf
            self._unread.append(Tracking({}, {}, None))

    def _receive(self, connection: socket.socket) -> None:
        try:
            received = connection.recv(1 << 16)
        except BlockingIOError:
            return
        except OSError:
            received = b""
        if not received:
            self._drop(connection)
        elif connection is self._operator or time.monotonic() - self._heard > _TIMEOUT:
            for content in self._connections[connection].feed(received):
                self._take(connection, content)

    def _take(self, connection: socket.socket, content: bytes) -> None:
        try:
            tracking = parse(content)
        except ValueError as error:
            if not self._has_warned:
                _log.warning("messages from the headset cannot be read, and are dropped: %.200r", str(error))
            self._has_warned = True
            return
        if tracking is None:
            return
        if connection is not self._operator:
            if self._operator:
                self._drop(self._operator)
            self._operator = connection
            self._origins += 1
            self._floor.reconsider(tracking.roles)
        self._heard = time.monotonic()
        self._unread.append(tracking)

    def _reading(self, unread: list[Tracking]) -> Reading:
        """The newest poses. A button is down only if it was throughout, so that no release is missed."""
        roles, trackers, gamepad = unread[-1]
        pads = [each.gamepad or _LET_GO for each in unread]
        had_controllers, self._has_controllers = self._has_controllers, gamepad is not None
        if gamepad or had_controllers:
            buttons = tuple(map(all, zip(*(pad.buttons for pad in pads), strict=True)))
            lost = tuple(side for side in SIDES if any(side in pad.lost for pad in pads))
            gamepad = pads[-1]._replace(buttons=buttons, lost=lost)
        if (origin := self._floor.origin(roles, time.monotonic())) is None:
            return Reading({}, gamepad)
        named = {name: trackers[serial] for serial, name in self._roles.names(dict.fromkeys(trackers, "")).items()}
        poses = {name: origin @ pose for name, pose in (roles | named).items()}
        return self._room.placed(Reading(poses, gamepad), self._origins)
