"""Whether a foot bears weight."""

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, length
from ik_node.geometry.smoothing import remaining

# Each pair is what it takes to make contact, and then to break it.
_SPEEDS = (0.15, 0.3)  # m/s, of the slower of heel and ball
_LOG_ODDS = (0.3, -0.3)  # the network's
_SPEED_HALF_LIFE = 0.01


class Contact:
    def __init__(self) -> None:
        self._is_down = True
        self._points: Array | None = None
        self._velocities = np.zeros((2, 3))

    def from_tracker(self, foot: Pose, sole: Array, dt: float) -> bool:
        """Height is left out of it: a foot can rest on a step."""
        points = foot.apply(sole)
        if self._points is not None:
            velocities = (points - self._points) / dt
            self._velocities = velocities + (self._velocities - velocities) * remaining(_SPEED_HALF_LIFE, dt)
        self._points = points
        self._is_down = min(map(length, self._velocities)) < _SPEEDS[self._is_down]
        return self._is_down

    def from_estimate(self, log_odds: float) -> bool:
        self._points = None
        self._is_down = log_odds > _LOG_ODDS[self._is_down]
        return self._is_down
