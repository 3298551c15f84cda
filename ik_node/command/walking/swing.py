"""The path of a foot through the air."""

import math

import numpy as np

from ik_node.command.walking.estimator import State
from ik_node.geometry.place import Place
from ik_node.geometry.rotations import (
    Array,
    from_heading,
    from_rotation_vector,
    to_rotation_vector,
    wrap_angle,
)
from ik_node.geometry.smoothing import smoothstep
from ik_node.geometry.units import GRAVITY
from ik_node.motion.feet.biped import Biped

_STEERED, _LOW = 0.8, 0.7  # shares of the swing: until which its landing may move, and from which it may touch
_HARDEST = 5 * GRAVITY
_DESCENT = 1.5  # lifts for each swing's time. A foot that crept down would land at an uncertain time.
_BLOCKED = 0.003  # leg lengths above its path
_FEWEST_TICKS = 5  # in which to arrive


class Swing:
    """Along the floor, a cubic that is planned again in each tick. Upward, an arch that ends on the floor's slope."""

    def __init__(self, biped: Biped, side: int, state: State) -> None:
        self._biped, self._side, ankle = biped, side, state.ankles[side]
        self.place = self._end = Place.below(ankle)  # of the ankle: where it is told to be now, and at the end
        self._velocity = Place()
        self._first_height, self._first_slope = float(ankle.position[2]), complex(*ankle.rotation[:2, 2])
        self.landing, self.has_landed = ankle.position, False

    def task(self, state: State, footstep: Place, progress: float, duration: float, dt: float) -> Array:
        """(6, 3): the ankle's error, velocity and acceleration, along the world's axes and then about them."""
        side, ankle, slope = self._side, state.ankles[self._side], complex(*state.normal.tolist()[:2])
        if progress < _STEERED:
            self._end = footstep.moved(-self._biped.sole_centres[side])
        (x, y, height), end = state.ankles[1 - side].position.tolist(), self._end.point
        self.landing = np.array([end.real, end.imag, height - ((end - complex(x, y)) * slope.conjugate()).real])

        push, twist = self._advance(max((1 - progress) * duration + dt, _FEWEST_TICKS * dt), dt)
        (point, facing), (speed, turning) = self.place, self._velocity
        (height, rising, lifting), (x, y, z) = self._height(progress, duration), ankle.position.tolist()
        slope += (self._first_slope - slope) * smoothstep(progress, 0.5, 0)
        rotation = from_rotation_vector(np.array([-slope.imag, slope.real, 0])).dot(from_heading(facing))
        errors = [point.real - x, point.imag - y, height - z, *to_rotation_vector(rotation.dot(ankle.rotation.T))]
        # There is no force sensor, but a foot that the floor has stopped stays above its path and slows down.
        if progress > _LOW and z - height > _BLOCKED * self._biped.leg:
            self.has_landed = bool(state.jacobian[6 * side + 2].dot(state.velocity) > rising / 3)
        rates = [speed.real, speed.imag, rising, 0, 0, turning], [push.real, push.imag, lifting, 0, 0, twist]
        return np.array([errors, *rates]).T

    def _advance(self, left: float, dt: float) -> Place:
        """Along the cubic that ends at rest in `left` seconds. Gives its acceleration: 6 gap / t^2 - 4 v / t."""
        (point, facing), (speed, turning) = self.place, self._velocity
        push = 6 * (self._end.point - point) / left**2 - 4 * speed / left
        push *= _HARDEST / max(abs(push), _HARDEST)
        twist = 6 * wrap_angle(self._end.heading - facing) / left**2 - 4 * turning / left
        self.place = Place(point + (speed + push * dt / 2) * dt, facing + (turning + twist * dt / 2) * dt)
        self._velocity = Place(speed + push * dt, turning + twist * dt)
        return Place(push, twist)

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
