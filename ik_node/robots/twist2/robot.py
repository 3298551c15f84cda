"""A G1 that TWIST2 keeps up, as a `Robot`."""

import json
import logging
import math
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ik_node.command.commander import LONGEST_TICK, Command
from ik_node.command.watchdog import Measured
from ik_node.config.profile import Profile
from ik_node.geometry.rotations import from_roll_pitch_yaw
from ik_node.robots.twist2 import adapter
from ik_node.robots.unitree.hands import DEX3_JOINTS
from ik_node.robots.unitree.motors import G1_JOINTS

_STALLED = 1.0  # seconds without a report, after which the adapter is given up
_LONGEST_EXIT = 10.0  # seconds
_GONE = "the TWIST2 adapter has stopped: start ik_node again"
_NO_STATE = "TWIST2 sends no state: start its low-level server"
_LAPSED = "commands were late, so the adapter has brought the robot to a stand"
_log = logging.getLogger(__name__)


class Twist2Robot:
    """Starts the adapter's process, and talks to that. Each stands the robot if the other dies."""

    def __init__(self, profile: Profile, now: Callable[[], float] = time.monotonic) -> None:
        """`now` is the session's clock."""
        self._model = model = profile.model
        self._now = now
        self._address = profile.settings.twist2.host, profile.settings.twist2.port
        parts = (G1_JOINTS, *DEX3_JOINTS.values())
        self._joints = [[model.joint_index(name) for name in names if name in model.joint_names] for names in parts]
        self._report = adapter.Report(adapter.STARTING)
        self._heard = math.inf
        self._measured = Measured(-math.inf, np.full(len(model.joint_names), math.nan))
        self._moving = 0  # the number of the engagement that is being followed, if any
        self._written = -math.inf
        self._rescue: threading.Thread | None = None
        self._link, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:  # in a session of its own, what kills our process group does not reach it
            words = [sys.executable, "-m", adapter.__name__, *map(str, (theirs.fileno(), *self._address))]
            self.process = subprocess.Popen(
                words, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], start_new_session=True
            )

    def read(self) -> Measured:
        """TWIST2's last state, and whatever is wrong between us and it."""
        if not self._rescue and self._link.fileno() >= 0:
            self._listen()
        report = self._report
        is_cut_off = 0 < self._moving <= report.lapsed and time.monotonic() - self._written < LONGEST_TICK
        fault = _GONE if self._rescue else report.fault or _LAPSED * is_cut_off or _NO_STATE * (not report.state)
        if fault != self._measured.fault and fault not in ("", adapter.STARTING):
            _log.warning("%s", fault)
        self._measured = replace(self._measured, fault=fault)
        return self._measured

    def write(self, command: Command) -> None:
        """It reaches Redis at once."""
        self._moving = 0 if command.is_braking else command.engagement
        self._written = time.monotonic()
        adapter.post(self._link, adapter.Order(self._written, command.engagement, command.by_name()))

    def close(self) -> None:
        """Waits until the robot has been left at a stand."""
        self._link.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_LONGEST_EXIT)
        if self.process.returncode not in (0, 1):  # it was killed, or it hangs
            self._take_over()
        self.process.wait()
        if self._rescue:
            self._rescue.join()

    def _listen(self) -> None:
        arrived = adapter.packets(self._link)
        if reports := list(filter(None, arrived)):
            last, self._report = self._report, adapter.Report(*json.loads(reports[-1]))
            self._heard = time.monotonic()
            if self._report.state and self._report.time != last.time:
                self._measured = replace(self._to_measured(self._report), fault=self._measured.fault)
        is_leaving = self._report.fault == adapter.STOPPING and not self.process.poll()  # with a stand of its own
        if not is_leaving and (b"" in arrived or time.monotonic() - self._heard > _STALLED):
            self._take_over()

    def _take_over(self) -> None:
        """Does the adapter's last job for it, in a thread, as a `Robot` may not wait."""
        if not self._rescue:
            self.process.kill()
            self._rescue = threading.Thread(target=self._leave_a_stand)
            self._rescue.start()

    def _leave_a_stand(self) -> None:
        """An adapter that was stopping, or had lost its server, may have left a stride too."""
        was_sending = self._report.fault not in (adapter.STARTING, adapter.OTHER_SENDER)
        if error := adapter.Adapter(*self._address, is_heir=was_sending).leave():
            _log.error("%s", error)

    def _to_measured(self, report: adapter.Report) -> Measured:
        """TWIST2 gives no heading, and no joint speeds."""
        body, *hands = report.state
        assert body
        positions = np.full(len(self._model.joint_names), math.nan)
        for joints, values in zip(self._joints, (body[5:], *hands), strict=True):
            if values and len(joints) == len(values):
                positions[joints] = values
        then = self._now() - (time.monotonic() - report.time)
        return Measured(then, positions, np.array(body[:3]), then, from_roll_pitch_yaw(body[3], body[4], 0.0))
