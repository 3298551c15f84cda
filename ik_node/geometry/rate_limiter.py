"""Following a goal within a top speed and a top acceleration."""

import numpy as np

from ik_node.geometry.rotations import Array, clamp_length, length
from ik_node.geometry.smoothing import clip, stoppable_speed


class RateLimiter:
    """Follows a moving goal as closely as its limits allow, and does not overshoot one that stops.

        v' = v + cap(v_goal + cap(gap / max(dt, catch_up), sqrt(u^2 + 2 a |gap|) - u) - v, a dt),    |v'| <= speed

    Here u is an entry's goal's speed away from it. So it can always stop where the goal would, if that braked as hard.
    Limits that are numbers bound the length of a vector. Limits that are arrays bound each of its entries.
    """

    def __init__(self, speed: float | Array, acceleration: float | Array, start: Array | None = None) -> None:
        """Without a `start`, it starts at the first goal."""
        self._speed, self._acceleration = speed, acceleration
        self._is_per_entry = isinstance(speed, np.ndarray)
        self._has_started = False
        if start is not None:
            self.start_at(start)

    def start_at(self, positions: Array) -> None:
        """Go on from here, at rest."""
        self.positions: Array = positions.copy()
        self.velocities: Array = np.zeros(len(positions))
        self._has_started = True

    def follow(self, goal: Array, dt: float, goal_velocities: Array | float = 0.0, catch_up: float = 0.0) -> Array:
        """Gives the positions after `dt` seconds. A gap is closed over no less than `catch_up` seconds."""
        if not self._has_started:
            self.start_at(goal)
        gap, change = goal - self.positions - goal_velocities * dt, self._acceleration * dt
        if self._is_per_entry:
            away = np.maximum(np.sign(gap) * goal_velocities, 0) + change
            stoppable = np.sqrt(away * away + 2 * self._acceleration * np.abs(gap)) - away
        else:
            stoppable = stoppable_speed(length(gap), float(self._acceleration), dt)
        self._advance(goal_velocities + self._capped(gap / max(dt, catch_up), stoppable), dt)
        return self.positions

    def _advance(self, wanted: Array, dt: float) -> None:
        """A robot's `JointLimiter` overrides this, to keep the joints' ranges and the hands' speed too."""
        change = self._capped(self._capped(wanted, self._speed) - self.velocities, self._acceleration * dt)
        self.velocities = self.velocities + change
        self.positions = self.positions + self.velocities * dt

    def _capped(self, values: Array, limit: float | Array) -> Array:
        return clip(values, -limit, limit) if self._is_per_entry else clamp_length(values, float(limit))


def velocity_bounds(
    rooms: Array, velocities: Array, speed: Array, acceleration: Array, dt: float
) -> tuple[Array, Array]:
    """The lowest and highest velocity that each joint may have for the next `dt` seconds.

    `rooms` are the distances down and up to the ends of its range. It is never faster than can still stop there, so
    the range, the speed and the acceleration do not conflict.
    """
    fastest, change = np.minimum(stoppable_speed(np.maximum(rooms, 0.0), acceleration, dt), speed), acceleration * dt
    back, forth = -fastest[0], fastest[1]
    return clip(velocities - change, back, forth), clip(velocities + change, back, forth)
