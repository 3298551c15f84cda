"""Compares a link's measured position with its solved one: it closes a steady error, and notices what blocks it."""

import math
from collections import deque
from enum import Enum
from typing import NamedTuple

from ik_node.geometry.rotations import ORIGIN, Vector, clamp_length, length
from ik_node.geometry.smoothing import clamp, decay_factor

_NOISE = 0.04  # seconds, the half-life with which positions are smoothed
_WINDOW = 0.15  # seconds over which motions are compared
_MOVED, _STILL = 0.01, 0.003  # metres in a window
_SETTLED, _PATIENCE = 0.3, 0.5  # seconds: for which it must have been still, and for which a probe may gain nothing
_GIVE, _LIFTING_GIVE = 0.015, 0.05  # metres that it may fall behind. A soft arm gives more as it takes up a load.
_FOLLOWS, _FOLLOWS_WELL = 0.35, 0.55  # shares of a commanded motion. A link that makes less than the first is not free.
_CLOSE, _FAR = 0.002, 0.005  # metres of error: that is not worth trimming, and that counts as a miss
_SAG = 0.03  # metres, by which a hand that has no target may be off before that is worth saying
_PROBE = 0.005  # metres by which a trim may be ahead of what the link has followed
_TRIM_SPEED, _LARGEST_TRIM = 0.03, 0.1  # m/s and metres


class Progress(Enum):
    """How a link is doing. The values are for people."""

    THERE = ""
    MOVING = "on its way"
    SAGGING = "it sags, or a load pulls it aside"
    BLOCKED = "blocked: something holds it back, or its motors are too weak"
    STOPPED = "the solver can get it no nearer"


class _Sample(NamedTuple):
    time: float
    asked: Vector
    solved: Vector
    measured: Vector
    trim: Vector

    @property
    def error(self) -> float:
        return length(self.asked - self.measured)


class LinkWatch:
    """`trim` is added to the link's target. It grows along the error only as far as the link follows, plus `_PROBE`.

    So a load is lifted, but whatever is in the way feels only that probe, once, and the probe is then taken back.
    """

    def __init__(self) -> None:
        self.tolerance = 0.0  # metres of error that a goal allows. Closing those would tighten a grip.
        self.trim = ORIGIN
        self.progress = Progress.MOVING
        self._window: deque[_Sample] = deque()
        self._still = 0.0  # seconds
        self._behind: _Sample | None = None  # from before it stopped following
        self._probe: _Sample | None = None  # at its start
        self._gained = self._gained_at = 0.0  # the most metres of trim along it, and when that was
        self._blocked: _Sample | None = None  # when that was noticed

    def pause(self) -> None:
        """For as long as the robot walks, or does not follow. The trim stays."""
        self._window.clear()
        self._behind = self._probe = self._blocked = None
        self._still = 0.0
        self.progress = Progress.MOVING

    def update(self, asked: Vector | None, solved: Vector, measured: Vector, dt: float) -> None:
        """Positions are in one frame. A link for which nothing is `asked` is watched, but not trimmed."""
        last = self._window[-1] if self._window else _Sample(0.0, solved, solved, measured, self.trim)
        solved = solved + (last.solved - solved) * (kept := decay_factor(_NOISE, dt))
        measured = measured + (last.measured - measured) * kept
        self._window.append(
            now := _Sample(last.time + dt, solved if asked is None else asked, solved, measured, self.trim)
        )
        while len(self._window) > 2 and now.time - self._window[1].time >= _WINDOW:
            self._window.popleft()
        is_moving = any(length(new - old) > _STILL for new, old in zip(now[1:], self._window[0][1:], strict=True))
        self._still = 0.0 if is_moving else self._still + dt
        if self._is_stuck():
            self._blocked = now
        error, miss = now.error, length(now.asked + self.trim - solved)
        if self._blocked and (error < self._blocked.error - _FAR or length(now.asked - self._blocked.asked) > _SAG):
            self._blocked = None
        is_still = self._still >= _SETTLED
        is_off = asked is not None and error > max(self.tolerance - _CLOSE, _CLOSE)
        if self._probe and length(now.asked - self._probe.asked) > _FAR:
            self._probe = None
        if self._probe:
            self._go_on_probing(self._probe, now, dt)
        elif is_still and is_off and not self._blocked and miss < _MOVED:
            self._probe = now
            self._gained = -math.inf
        if error < (_SAG if asked is None else max(self.tolerance - _CLOSE, _FAR)):
            self.progress = Progress.THERE
        elif self._blocked:
            self.progress = Progress.BLOCKED
        elif self._probe or (is_still and miss < _MOVED):
            self.progress = Progress.SAGGING
        else:
            self.progress = Progress.STOPPED if is_still else Progress.MOVING

    def _is_stuck(self) -> bool:
        """Whether it was told to move all through the window, and hardly did. A late start is not that."""
        was, middle, now = self._window[0], self._window[len(self._window) // 2], self._window[-1]
        told, made = now.solved - was.solved, now.measured - was.measured
        is_steady = length(middle.solved - was.solved) > _FOLLOWS * length(told)
        has_stopped = made.dot(told) < _FOLLOWS * told.dot(told)
        if not (self._behind and is_steady and has_stopped and length(told) > _MOVED):
            self._behind = middle
            return False
        before, behind = (float((each.solved - each.measured).dot(told)) / length(told) for each in (self._behind, now))
        # A hand that lets go of what it has pressed on does not move at first either, but it is then ahead.
        return bool(behind - max(before, 0) > (_LIFTING_GIVE if told[2] > length(told) / 2 else _GIVE))

    def _go_on_probing(self, start: _Sample, now: _Sample, dt: float) -> None:
        error = start.asked - start.measured
        way = error / length(error)
        told, made = float((now.solved - start.solved).dot(way)), float((now.measured - start.measured).dot(way))
        wanted = clamp_length(start.trim + way * clamp(made + _PROBE, 0, length(error)), _LARGEST_TRIM)
        self.trim = self.trim + clamp_length(wanted - self.trim, _TRIM_SPEED * dt)
        if (gained := float(self.trim.dot(way))) > self._gained + _CLOSE / 2:
            self._gained = gained
            self._gained_at = now.time
        if made > max(_PROBE, _FOLLOWS_WELL * told) and now.error > _FAR:  # a soft limb would soon use up its probe
            self._probe = now
            self._gained = -math.inf
        if now.time - self._gained_at < _PATIENCE:
            return
        self._probe = None
        if (told > _CLOSE and made < _FOLLOWS * told) or length(self.trim) > _LARGEST_TRIM - _CLOSE:
            self.trim = start.trim + way * clamp(made, 0, max(told, 0))
            self._blocked = now
