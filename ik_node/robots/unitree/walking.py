"""From `cmd_vel` to requests for Unitree's own walking controller. It reads no clock: time is passed in."""

import json
import math
from collections.abc import Sequence

from ik_node.geometry.smoothing import clamp
from ik_node.operator.gamepad import ControlSettings

SERVICES = {"G1": ("/api/sport", 7105), "H1-2": ("/api/loco", 8105)}  # the topics, and SetVelocity's `api_id`
_DURATION = 0.5  # seconds for which a request holds, so that the robot stops by itself if no other follows
_PERIOD, _STALE = 0.1, 0.2  # seconds between requests, and after which a velocity is dropped
_PATIENCE = 1.0  # seconds of requests without an answer, after which nothing is taken to listen
_STOPPED = (0.0, 0.0, 0.0)


class WalkRequests:
    """It walks only while the solver is engaged. At other times it is silent, and leaves the robot to its remote."""

    def __init__(self, settings: ControlSettings) -> None:
        self.is_engaged = False
        self._speeds = settings.drive_speed, settings.drive_speed, settings.turn_speed
        self._wanted, self._heard = tuple[float, ...](_STOPPED), -math.inf
        self._sent = self._moved = -math.inf  # the times of the last request, and of the last that was not a stop
        self._unanswered_since = math.inf

    @property
    def is_unanswered(self) -> bool:
        """Whether requests have been going out for a while, and none has been answered."""
        return self._sent - self._unanswered_since > _PATIENCE

    def note_answer(self) -> None:
        """To any of the requests."""
        self._unanswered_since = math.inf

    def drive(self, velocity: Sequence[float], now: float) -> None:
        """Forward and leftward in m/s and turning in rad/s. It is kept within the sticks' speeds."""
        limited = tuple(clamp(each, -top, top) for each, top in zip(velocity, self._speeds, strict=True))
        self._wanted, self._heard = limited if all(map(math.isfinite, velocity)) else _STOPPED, now

    def parameter(self, now: float) -> str | None:
        """Of the request that is due, if one is. A stop is due at once, and is repeated in case it is lost."""
        velocity = self._wanted if self.is_engaged and now - self._heard < _STALE else _STOPPED
        is_stopping = not any(velocity) and self._sent == self._moved
        if not (any(velocity) or now - self._moved < _DURATION) or (now - self._sent < _PERIOD and not is_stopping):
            return None
        is_new_walk = now - self._sent > _DURATION
        self._unanswered_since = now if is_new_walk else min(self._unanswered_since, now)
        self._sent, self._moved = now, now if any(velocity) else self._moved
        return json.dumps({"velocity": velocity, "duration": _DURATION})
