"""Easing and decay, set in seconds so that they mean the same at any frame rate."""

import math
from typing import Generic, TypeVar

import numpy as np

from ik_node.geometry.rotations import Array

Scalar = TypeVar("Scalar", float, complex)
Value = TypeVar("Value", float, complex, Array)
Amount = TypeVar("Amount", float, Array)


def decay_factor(half_life: float, dt: float) -> float:
    """2^(-dt / half_life): the fraction of a decaying quantity that is left after `dt`. Both are in seconds."""
    return math.pow(0.5, dt / half_life)


def clamp(value: float, low: float, high: float) -> float:
    """The number in [low, high] that is nearest to `value`."""
    return low if value < low else high if value > high else value


def smoothstep(value: float, start: float = 0.0, end: float = 1.0) -> float:
    """3 s^2 - 2 s^3, as s goes from 0 at `start` to 1 at `end`, and flat outside. `end` may be the smaller."""
    share = clamp((value - start) / (end - start), 0.0, 1.0)
    return share * share * (3 - 2 * share)


def move_toward(value: float, goal: float, most: float) -> float:
    """`value`, moved toward `goal` by no more than `most`."""
    return value + clamp(goal - value, -most, most)


def spring(offset: Value, velocity: Value, half_life: float, dt: float) -> tuple[Value, Value]:
    """One exact step of a critically damped spring that pulls `offset` to zero."""
    rate = 1.678 / half_life  # (1 + x) exp(-x) is one half at x = 1.678
    push = velocity + offset * rate
    decay = math.exp(-rate * dt)
    return (offset + push * dt) * decay, (velocity - push * (rate * dt)) * decay


class SmoothedRate(Generic[Scalar]):
    """The low-passed rate of change of a number, per second."""

    def __init__(self, half_life: float, zero: Scalar) -> None:
        self._half_life = half_life
        self._last: Scalar | None = None
        self.rate: Scalar = zero

    def update(self, value: Scalar, dt: float) -> Scalar:
        """Gives the rate, `dt` seconds after the last value."""
        if self._last is not None:
            rate = (value - self._last) / dt
            self.rate = rate + (self.rate - rate) * decay_factor(self._half_life, dt)
        self._last = value
        return self.rate


class TrackingFilter:
    """An alpha-beta filter with a low-passed innovation. It has no lag at a steady speed.

    Its user predicts by `rate`, per second, and adds `correction` to the prediction. All three poles are at the
    bandwidth. Low-passing the innovation keeps noise out of the acceleration.
    """

    def __init__(self, zero: Array) -> None:
        self.rate = self.error = zero

    def correction(self, innovation: Array, bandwidth: float, dt: float) -> Array:
        """What to add to the prediction. `innovation` is measured - predicted, and `bandwidth` is in rad/s."""
        pole = math.exp(-bandwidth * dt)
        self.error = innovation + (self.error - innovation) * pole**3
        spread = 1 + pole + pole * pole
        self.rate = self.rate + self.error * ((1 - pole) ** 2 / (spread * dt))
        correction: Array = self.error * ((1 - pole) * (1 + 2 * pole) / spread)
        return correction


def stoppable_speed(room: Amount, acceleration: Amount | float, dt: float) -> Amount:
    """The highest speed v that can be kept for `dt` seconds and still stop in time: v dt + v^2 / 2a = room."""
    change = acceleration * dt
    speed: Amount = (change * change + 2 * acceleration * room) ** 0.5 - change
    return speed


def clip(values: Array, low: Array | float, high: Array | float) -> Array:
    """`np.clip`, at half its cost on a short array."""
    clipped: Array = np.minimum(np.maximum(values, low), high)
    return clipped


def finite(values: Array) -> Array:
    """With zero for what is not finite, at a fifth of the cost of `np.nan_to_num`."""
    return np.where(np.isfinite(values), values, 0.0)
