"""Easing and decay, set in seconds so that they mean the same at any frame rate."""

import math
from typing import TypeVar

from ik_node.geometry.rotations import Array

Value = TypeVar("Value", float, complex, Array)
Amount = TypeVar("Amount", float, Array)


def decay_factor(half_life: float, dt: float) -> float:
    """The share of a decaying quantity that is left after `dt`."""
    return math.pow(0.5, dt / half_life)


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def smoothstep(value: float, start: float = 0.0, end: float = 1.0) -> float:
    """0 at `start`, 1 at `end`, and level at both. `end` may be the smaller."""
    share = clamp((value - start) / (end - start), 0.0, 1.0)
    return share * share * (3 - 2 * share)


def move_toward(value: float, goal: float, most: float) -> float:
    return value + clamp(goal - value, -most, most)


def spring(offset: Value, velocity: Value, half_life: float, dt: float) -> tuple[Value, Value]:
    """One exact step of a critically damped spring that pulls `offset` to zero."""
    rate = 1.678 / half_life  # (1 + x) exp(-x) is one half at x = 1.678
    push = velocity + offset * rate
    decay = math.exp(-rate * dt)
    return (offset + push * dt) * decay, (velocity - push * (rate * dt)) * decay


class TrackingFilter:
    """The memory of a filter that follows a moving value. It has no lag at a steady speed.

    Its user predicts by `rate`, and corrects the prediction by `correction`. All three poles are at the
    bandwidth, and the error is smoothed before it is used, which keeps noise out of the acceleration.
    """

    def __init__(self, zero: Array) -> None:
        self.rate = self.error = zero

    def correction(self, surprise: Array, bandwidth: float, dt: float) -> Array:
        pole = math.exp(-bandwidth * dt)
        self.error = surprise + (self.error - surprise) * pole**3
        spread = 1 + pole + pole * pole
        self.rate = self.rate + self.error * ((1 - pole) ** 2 / (spread * dt))
        correction: Array = self.error * ((1 - pole) * (1 + 2 * pole) / spread)
        return correction


def stoppable_speed(room: Amount, acceleration: Amount | float, dt: float) -> Amount:
    """The highest speed that can be kept for `dt`, and then still be braked within `room`."""
    change = acceleration * dt
    speed: Amount = (change * change + 2 * acceleration * room) ** 0.5 - change
    return speed
