"""How far each joint may move in one step."""

from typing import TypeAlias

import numpy as np

from ik_node.geometry.rate_limiter import velocity_bounds
from ik_node.geometry.rotations import Array
from ik_node.geometry.smoothing import clip
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model

Ranges: TypeAlias = tuple[Array, Array]  # the lower and upper ends, over all joints
Bounds: TypeAlias = tuple[Array, Array]  # the least and the most that each entry of a step may be

APPROACH = 0.5  # the fraction-to-boundary rule: how much of its distance to a limit a step may cover
# Radians short of a limit that a joint stops. An elbow that became exactly straight would be singular, and twitch.
_LIMIT_MARGIN = 3e-4
UNBOUNDED = 1e20


class StepBounds:
    """A model's limits, for each entry of a step, in radians or metres. It works on both directions at once."""

    def __init__(self, model: Model) -> None:
        self._model = model
        # The base has no range. Its entries read a quaternion component, which is always inside infinity.
        self._indices = np.tile(np.concatenate((np.full(model.base_size, 6), model.limits.free + 7)), (2, 1))
        self._outward = np.repeat([[-1.0], [1.0]], model.step_size, 1)
        self._speed = self._with_base(model.limits.speed, np.inf)
        self._acceleration = self._with_base(model.limits.acceleration, UNBOUNDED)
        self._ends = self._outward * np.inf
        self._narrow(None)

    def _narrow(self, ranges: Ranges | None) -> None:
        self._ranges = ranges
        limits = self._model.limits
        narrowed = clip(np.array(ranges or (limits.lower, limits.upper)), limits.lower, limits.upper)
        self._ends[:, self._model.base_size :] = narrowed.take(limits.free, 1)

    def rooms(self, configuration: Configuration, ranges: Ranges | None) -> Array:
        """(2, n): how far down and up each entry is from the end of its range. `ranges` narrow the model's."""
        if ranges is not self._ranges:
            self._narrow(ranges)
        rooms: Array = (self._ends - configuration.q[self._indices]) * self._outward
        return rooms

    def by_range(self, rooms: Array) -> Bounds:
        """A share of the room on each side. A joint outside its range goes straight back."""
        shares = clip(APPROACH * (rooms - _LIMIT_MARGIN), 0.0, rooms)
        lower = np.minimum(-shares[0], rooms[1])
        return lower, np.maximum(shares[1], lower)

    def by_speed(self, bounds: Bounds, dt: float) -> Bounds:
        """`bounds`, cut down to what the joints' speeds cover in `dt` seconds."""
        up = self._speed * dt
        down = -up
        return clip(bounds[0], down, up), clip(bounds[1], down, up)

    def by_acceleration(self, bounds: Bounds, dt: float, rooms: Array, velocity: Array) -> Bounds:
        """Within `bounds`, and with room left to brake before the end of each range."""
        lowest, highest = velocity_bounds(rooms, velocity, self._speed, self._acceleration, dt)
        return clip(lowest * dt, *bounds), clip(highest * dt, *bounds)

    def _with_base(self, joints: Array, base: float) -> Array:
        return np.concatenate((np.full(self._model.base_size, base), joints[self._model.limits.free]))
