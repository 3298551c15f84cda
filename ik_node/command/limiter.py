"""The last word on every command: each joint's range, speed and acceleration, and each hand's speed."""

import math
from collections.abc import Callable

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.geometry.smoothing import clamp, stoppable_speed

_CLOSING_TIME = 0.01  # seconds in which the last of a gap is closed, unless the tick is longer


class Limiter:
    """A joint that starts outside its range can only move toward it."""

    def __init__(
        self,
        lower: Array,
        upper: Array,
        speed: Array,
        acceleration: Array,
        hands: Callable[[Array], Array] | None = None,
    ) -> None:
        """`hands` gives, for any positions, each hand's Jacobian over its top speed: (hands, 3, joints)."""
        self._hands = hands
        self._lower, self._upper, self._speed, self._acceleration = lower, upper, speed, acceleration
        self.start_at(np.zeros(len(lower)))

    def start_at(self, positions: Array) -> None:
        self.positions: Array = positions.copy()
        self.velocities: Array = np.zeros(len(positions))

    def follow(self, goal: Array, goal_velocities: Array, dt: float, leisure: float = 0.0) -> None:
        """As closely as the limits allow, and without overshooting. What is not finite means: stop.

        `leisure` is the seconds over which a gap may be closed.
        """
        goal, goal_velocities = (
            np.where(np.isfinite(goal), goal, self.positions),
            np.where(np.isfinite(goal_velocities), goal_velocities, 0),
        )
        gap = goal - self.positions - goal_velocities * dt
        closing = np.minimum(
            np.abs(gap) / max(dt, _CLOSING_TIME, leisure), stoppable_speed(np.abs(gap), self._acceleration, dt)
        )
        self._advance(goal_velocities + np.sign(gap) * closing, dt)

    def brake(self, dt: float) -> None:
        self._advance(0 * self.velocities, dt)

    def _advance(self, wanted: Array, dt: float) -> None:
        # Never faster than can still stop at the end of the range, so the three limits never conflict.
        forth, back = (
            np.minimum(stoppable_speed(np.maximum(room, 0), self._acceleration, dt), self._speed)
            for room in (self._upper - self.positions, self.positions - self._lower)
        )
        change = self._acceleration * dt
        wanted = np.clip(wanted, self.velocities - change, self.velocities + change)
        wanted = np.clip(wanted, -back, forth)
        if self._hands:
            # Braking all joints in proportion slows the hands too, and any mix of the two keeps the joints' limits.
            braked = np.clip(self.velocities * (1 - 1 / max((np.abs(self.velocities) / change).max(), 1)), -back, forth)
            share = min(_share_within(each, braked, wanted) for each in self._hands(self.positions + wanted * dt / 2))
            wanted = wanted if share == 1 else braked + share * (wanted - braked)
        self.velocities = wanted
        lower, upper = np.minimum(self._lower, self.positions), np.maximum(self._upper, self.positions)
        self.positions = np.clip(self.positions + self.velocities * dt, lower, upper)


def _share_within(jacobian: Array, safe: Array, wanted: Array) -> float:
    """The largest s from 0 to 1 with |J (safe + s (wanted - safe))| <= 1, or else the s for which that is least."""
    start, end = jacobian.dot(safe), jacobian.dot(wanted)
    if end.dot(end) <= 1:
        return 1.0
    way = end - start
    a, b, c = way.dot(way) + 1e-12, start.dot(way), start.dot(start) - 1
    return clamp(float((math.sqrt(max(b * b - a * c, 0)) - b) / a), 0, 1)
