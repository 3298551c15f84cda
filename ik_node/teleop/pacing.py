"""Keeps a steady command tick between a source's frames, where there are no ROS timers to do it."""

import math
import time
from collections.abc import Callable
from typing import Protocol

from ik_node.command.commander import LONGEST_TICK
from ik_node.errors import InputError
from ik_node.geometry.smoothing import clamp

_LONGEST_GAP = 1.0  # seconds of a recording's silence that are sat through


class Clock(Protocol):
    """A robot's time, in seconds. It never goes back."""

    def now(self) -> float: ...

    def wait_until(self, due: float) -> float:
        """Gives the time that it then is."""


class WallClock:
    """A real robot's: `time.monotonic`."""

    def now(self) -> float:
        return time.monotonic()

    def wait_until(self, due: float) -> float:
        time.sleep(max(due - self.now(), 0))
        return self.now()


WALL_CLOCK = WallClock()


class Pacer:
    """Frames are as far apart on the clock as their own times say. A missed tick is skipped, never made up."""

    def __init__(self, clock: Clock, period: float) -> None:
        self.clock = clock
        self._period = period
        self._ticked = self._due = clock.now()  # the times of the last tick and the last frame
        self._frame_time: float | None = None  # of the last frame, by its source

    def wait_for(self, frame_time: float, tick: Callable[[float], object]) -> float:
        """Ticks until a frame of this time is due, and gives the clock's time."""
        if not math.isfinite(frame_time):
            raise InputError(f"a frame's time must be a finite number of seconds, not {frame_time}")
        now = self.clock.now()
        if self._frame_time is None:
            self._ticked = self._due = now
        else:  # after a stall a recording goes on from where it was, and does not race to catch up
            self._due = max(self._due + clamp(frame_time - self._frame_time, 0, _LONGEST_GAP), now - LONGEST_TICK)
        self._frame_time = frame_time
        while self._ticked + self._period <= max(self._due, now):
            tick(self.wait_for_tick())
        return self.clock.wait_until(self._due)

    def wait_for_tick(self) -> float:
        """Gives its time."""
        self._ticked = self.clock.wait_until(self._ticked + self._period)
        return self._ticked
