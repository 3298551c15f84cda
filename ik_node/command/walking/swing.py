"""The path of a foot through the air."""

import math

import numpy as np

from ik_node.command.walking.estimator import State
from ik_node.geometry.place import Place
from ik_node.geometry.rotations import (
    Array,
    clamp_length,
    from_heading,
    from_rotation_vector,
    to_rotation_vector,
    wrap_angle,
)
from ik_node.geometry.smoothing import smoothstep
from ik_node.geometry.units import GRAVITY
from ik_node.motion.feet.biped import (
    Biped,
)

_STEERED, _LOW = 0.8, 0.7  # shares of the swing: until which its landing may move, and from which it may touch
_HARDEST = 5 * GRAVITY
_DESCENT = 1.5  # lifts for each swing's time. A foot that crept down would land at an uncertain time.
_BLOCKED = 0.003  # leg lengths above its path
_FEWEST_TICKS = 5  # in which to arrive


class Swing:
    """Along the floor, a cubic that is planned again in each tick. Upward, an arch that ends on the floor's slope."""

    def __init__(self, biped: Biped, side: int, state: State) -> None:
        self._biped, self._side, ankle = biped, side, state.ankles[side]
        self._position, self._velocity = np.append(ankle.position[:2], state.feet[side].heading), np.zeros(3)
        self._first_height, self._first_normal = float(ankle.position[2]), ankle.rotation[:, 2]
        self.landing, self.has_landed = ankle.position, False  # of the ankle
        self._end = self._position

    @property
    def heading(self) -> float:
        """That it is told now."""
        return float(self._position[2])

    def task(self, state: State, footstep: Place, progress: float, duration: float, dt: float) -> Array:
        """(6, 3): the ankle's error, velocity and acceleration, along the world's axes and then about them."""
        side, ankle, stance = self._side, state.ankles[self._side], state.ankles[1 - self._side].position
        if progress < _STEERED:
            point, facing = footstep.moved(-self._biped.sole_centres[side])
            self._end = np.array([point.real, point.imag, self.heading + wrap_angle(facing - self.heading)])
        self.landing = np.append(self._end[:2], stance[2] - (self._end[:2] - stance[:2]).dot(state.normal[:2]))

        left = max((1 - progress) * duration + dt, _FEWEST_TICKS * dt)
        acceleration = 6 * (self._end - self._position) / left**2 - 4 * self._velocity / left
        acceleration[:2] = clamp_length(acceleration[:2], _HARDEST)
        self._position = self._position + (self._velocity + acceleration * (dt / 2)) * dt
        self._velocity = self._velocity + acceleration * dt

        task = np.zeros((6, 3))
        task[[0, 1, 5]] = np.array([self._position, self._velocity, acceleration]).T
        task[2] = self._height(progress, duration)
        task[:3, 0] -= ankle.position
        x, y, _ = state.normal + (self._first_normal - state.normal) * smoothstep(progress, 0.5, 0)
        rotation = from_rotation_vector(np.array([-y, x, 0])).dot(from_heading(self.heading))
        task[3:, 0] = to_rotation_vector(rotation.dot(ankle.rotation.T))
        # There is no force sensor, but a foot that the floor has stopped stays above its path and slows down.
        is_slow = state.jacobian[6 * side + 2].dot(state.velocity) > task[2, 1] / 3
        self.has_landed = bool(progress > _LOW and task[2, 0] < -_BLOCKED * self._biped.leg and is_slow)
        return task

    def _height(self, s: float, duration: float) -> tuple[float, float, float]:
        """z = z0 + rise (3 s^2 - 2 s^3) + lift (sin^2(pi s) + descent (s^3 - s^4)), and its two derivatives in time."""
        rise, lift, angle = (
            float(self.landing[2]) - self._first_height,
            self._biped.lift * math.sqrt(duration / self._biped.swing_time),
            2 * math.pi * s,
        )
        height = rise * s * s * (3 - 2 * s) + lift * ((1 - math.cos(angle)) / 2 + _DESCENT * s**3 * (1 - s))
        slope = rise * 6 * s * (1 - s) + lift * (math.pi * math.sin(angle) + _DESCENT * s * s * (3 - 4 * s))
        curve = rise * (6 - 12 * s) + lift * (2 * math.pi**2 * math.cos(angle) + _DESCENT * s * (6 - 12 * s))
        return self._first_height + height, slope / duration, curve / duration**2
