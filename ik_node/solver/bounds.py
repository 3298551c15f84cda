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
Rooms: TypeAlias = tuple[Array, Array]  # how far down and up each entry of a step is from the end of its range

APPROACH = 0.5  # the fraction-to-boundary rule: how much of its distance to a limit a step may cover
# Radians short of a limit that a joint stops. An elbow that became exactly straight would be singular, and twitch.
_LIMIT_MARGIN = 3e-4
UNBOUNDED = 1e20


def by_range(rooms: Rooms) -> Bounds:
    """A share of the room on each side. A joint outside its range goes straight back."""
    below, above = rooms
    down = np.minimum(np.maximum(APPROACH * (below - _LIMIT_MARGIN), 0), below)
    up = np.minimum(np.maximum(APPROACH * (above - _LIMIT_MARGIN), 0), above)
    lower = np.minimum(-down, above)
    return lower, np.maximum(up, lower)


class StepBounds:
    """A model's limits, for each entry of a step, in radians or metres."""

    def __init__(self, model: Model) -> None:
        self._model = model
        # The base has no range. Its entries read a quaternion component, which is always inside infinity.
        self._indices = np.concatenate((np.full(model.base_size, 6), model.limits.free + 7))
        self._speed = self._with_base(model.limits.speed, np.inf)
        self._acceleration = self._with_base(model.limits.acceleration, UNBOUNDED)
        self._lower, self._upper = self._with_base(0.0, -np.inf), self._with_base(0.0, np.inf)
        self._narrow(None)

    def _narrow(self, ranges: Ranges | None) -> None:
        self._ranges = ranges
        limits = self._model.limits
        narrowed = clip(np.array(ranges or (limits.lower, limits.upper)), limits.lower, limits.upper)
        self._lower[self._model.base_size :], self._upper[self._model.base_size :] = narrowed.take(limits.free, 1)

    def rooms(self, configuration: Configuration, ranges: Ranges | None) -> Rooms:
        """`ranges` count where they are narrower than the model's."""
        if ranges is not self._ranges:
            self._narrow(ranges)
        positions = configuration.q[self._indices]
        return positions - self._lower, self._upper - positions

    def by_speed(self, bounds: Bounds, dt: float) -> Bounds:
        """`bounds`, cut down to what the joints' speeds cover in `dt` seconds."""
        up = self._speed * dt
        down = -up
        return clip(bounds[0], down, up), clip(bounds[1], down, up)

    def by_acceleration(self, bounds: Bounds, dt: float, rooms: Rooms, velocity: Array) -> Bounds:
        """Within `bounds`, and with room left to brake before the end of each range."""
        lowest, highest = velocity_bounds(rooms, velocity, self._speed, self._acceleration, dt)
        return clip(lowest * dt, *bounds), clip(highest * dt, *bounds)

    def _with_base(self, joints: Array | float, base: float) -> Array:
        free = np.broadcast_to(joints, len(self._model.joint_names))[self._model.limits.free]
        return np.concatenate((np.full(self._model.base_size, base), free))
