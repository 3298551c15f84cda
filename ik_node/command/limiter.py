"""The last word on every command: each joint's range, speed and acceleration, and each hand's speed."""

import math

import numpy as np
from scipy.linalg.blas import dasum  # the sum of absolute values

from ik_node.geometry.pose import Pose
from ik_node.geometry.rate_limiter import RateLimiter, velocity_bounds
from ik_node.geometry.rotations import Array, length
from ik_node.geometry.smoothing import clamp, clip, decay_factor, finite
from ik_node.model.kinematics import Configuration
from ik_node.model.limits import Limits
from ik_node.model.model import Model
from ik_node.model.tree import BASE_BODY, Site
from ik_node.solver.bounds import Ranges
from ik_node.solver.lever_arms import lever_arms

_CLOSING_TIME = 0.01  # seconds over which the last of a gap is closed, at least
_INWARD = np.array([[-1.0], [1.0]])
_UNLIMITED = 1e6  # rad/s2
_HAND_MARGIN = 0.99  # of a hand's top speed; the rest is for the curve of its path within a tick
# These are shares of it too: by how much a hand on stiff servos strays from its command; and what is always left.
_USUAL_STRAY, _LEAST_SHARE = 0.5, 0.3
_STRAY_HALF_LIFE = 5.0  # seconds


class HandRates:
    """How fast commanded joints move the hands in the room, as shares of their top speed."""

    def __init__(self, model: Model, sites: list[Site], joints: list[int], speed: float) -> None:
        self._model, self._joints, self._speed = model, np.array(joints), speed * _HAND_MARGIN
        self._sites, self._kinematics = sites, model.kinematics(model.neutral())
        self._bodies = np.repeat([site.body for site in self._sites], 3)
        self._axes = np.tile(np.eye(3), (len(self._sites), 1))
        self.others = model.neutral().positions  # where the joints that are not commanded are
        self.fixed_body = BASE_BODY  # the one that stands still in the room: the base, a foot, or 0 for the world
        self.twist = np.zeros(6)  # of a base that walks, in its own frame
        self._reach = max(float(lever_arms(model, np.zeros(len(self.others) + 2)).max()), 1.0)
        self._columns = np.array([*range(6), *(6 + joint for joint in joints)])
        self._stray = 0.0  # the share of their top speed by which they have lately strayed from their commands
        self._known: tuple[int, Array, Array] | None = None  # a fixed body, the positions, and the Jacobians there

    def are_slow(self, commanded: Array, velocities: Array) -> bool:
        """Whether that is certain from the last Jacobians, which change by at most the reach for each radian."""
        if not (self._known and self._known[0] == self.fixed_body):
            return False
        rates, moved = np.concatenate((self.twist, velocities)), self._positions(commanded) - self._known[1]
        room = self._share - dasum(moved) * dasum(rates[3:]) * self._reach / self._speed
        return all(math.hypot(*each) < room for each in self._known[2].dot(rates).tolist())

    def shares(self, commanded: Array, *velocities: Array) -> list[Array]:
        """For each of these velocities of the commanded joints, at these positions: the hands' own, as (hands, 3)."""
        positions, fixed = self._positions(commanded), np.full_like(self._bodies, self.fixed_body)
        self._kinematics.update(Configuration.of(Pose(), self._model.limits.coupled(positions)))
        points = np.array([self._kinematics.placement(site).translation.tolist() for site in self._sites]).repeat(3, 0)
        rates = self._kinematics.rates_along(self._axes, points, self._bodies, fixed)[:, self._columns]
        self._known = self.fixed_body, positions, rates.reshape(len(self._sites), 3, -1) / self._speed
        return [self._known[2].dot(np.concatenate((self.twist, each))) / self._share for each in velocities]

    def allow_for(self, velocity_errors: Array, dt: float) -> None:
        """Soft servos ring, so the hands are commanded slower when they have lately strayed more than usual."""
        strays = self._known[2][..., 6:].dot(velocity_errors).tolist() if self._known else []
        self._stray = max([self._stray * decay_factor(_STRAY_HALF_LIFE, dt), *(math.hypot(*each) for each in strays)])

    @property
    def _share(self) -> float:
        return clamp(1 + _USUAL_STRAY - self._stray, _LEAST_SHARE, 1)

    def _positions(self, commanded: Array) -> Array:
        positions = self.others.copy()
        positions[self._joints] = commanded
        return positions


class JointLimiter(RateLimiter):
    """A rate limiter that also keeps ranges and hand speeds. A joint that starts outside its range only returns."""

    def __init__(self, limits: Limits, ranges: Ranges, joints: list[int], hands: HandRates | None = None) -> None:
        """For these `joints`. `ranges` are over all of the model's."""
        self._speeds, self._usual_acceleration, self._hands = limits.speed[joints], limits.acceleration[joints], hands
        self.is_spared: Array | bool = False  # joints that move no hand, and are not slowed for their sake
        self._ends = np.array(ranges)[:, joints]
        super().__init__(self._speeds, self._usual_acceleration, np.zeros(len(joints)))

    def follow(self, goal: Array, dt: float, goal_velocities: Array | float = 0.0, catch_up: float = 0.0) -> Array:
        """A goal that is not finite means: stop."""
        if not math.isfinite(length(goal + goal_velocities)):
            goal, goal_velocities = (
                np.where(np.isfinite(goal), goal, self.positions),
                finite(np.asarray(goal_velocities)),
            )
        return super().follow(goal, dt, goal_velocities, max(catch_up, _CLOSING_TIME))

    def leave_free(self, which: Array) -> None:
        """From now on, these joints alone may accelerate at any rate."""
        self._acceleration = np.where(which, _UNLIMITED, self._usual_acceleration)

    def brake(self, dt: float) -> None:
        """Slow down as fast as the limits allow."""
        self._advance(0 * self.velocities, dt)

    def _advance(self, wanted: Array, dt: float) -> None:
        rooms = (self._ends - self.positions) * _INWARD
        bounds = velocity_bounds(rooms, self.velocities, self._speeds, np.asarray(self._acceleration), dt)
        wanted = clip(wanted, *bounds)
        if self._hands and not self._hands.are_slow(halfway := self.positions + wanted * (dt / 2), wanted):
            # Braking all joints in proportion slows the hands too, and any mix of the two keeps the joints' limits.
            ticks_to_stop = max((np.abs(self.velocities) / (self._acceleration * dt)).max(), 1)
            braked = clip(self.velocities * (1 - 1 / ticks_to_stop), *bounds)
            starts, ends = self._hands.shares(halfway, braked, wanted)
            share = min(map(_share_within, starts, ends), default=1)
            wanted = np.where(self.is_spared, wanted, braked + share * (wanted - braked))
        ranges = np.minimum(self._ends[0], self.positions), np.maximum(self._ends[1], self.positions)
        self.velocities, self.positions = wanted, clip(self.positions + wanted * dt, *ranges)


def _share_within(start: Array, end: Array) -> float:
    """The largest s from 0 to 1 with |start + s (end - start)| <= 1, or else the s for which that is least."""
    if end.dot(end) <= 1:
        return 1.0
    way = end - start
    a, b, c = way.dot(way) + 1e-12, start.dot(way), start.dot(start) - 1
    return clamp(float((math.sqrt(max(b * b - a * c, 0)) - b) / a), 0, 1)
