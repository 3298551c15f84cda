"""Whether a foot bears weight."""

import math

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array
from ik_node.geometry.smoothing import decay_factor

_SPEEDS = (0.15, 0.3)  # m/s of the slower of heel and ball: to make contact, and to break it
_SPEED_HALF_LIFE = 0.01


class Contact:
    """One foot's contact with the floor, with hysteresis."""

    def __init__(self) -> None:
        self._is_down = True
        self._points: list[float] = []  # of the heel, and then the ball
        self._velocities = [0.0] * 6

    def from_tracker(self, foot: Pose, sole: Array, dt: float) -> bool:
        """Height is left out of it: a foot can rest on a step."""
        points = foot.apply(sole).ravel().tolist()
        if self._points:
            kept = decay_factor(_SPEED_HALF_LIFE, dt)
            moves = zip(points, self._points, self._velocities, strict=True)
            self._velocities = [kept * velocity + (1 - kept) * (now - was) / dt for now, was, velocity in moves]
        self._points = points
        self._is_down = (
            min(math.hypot(*self._velocities[:3]), math.hypot(*self._velocities[3:])) < _SPEEDS[self._is_down]
        )
        return self._is_down

    def from_estimate(self, log_odds: float) -> bool:
        """For a foot with no tracker, from the network's log odds that it is down."""
        self._points = []
        self._is_down = log_odds > 0
        return self._is_down
