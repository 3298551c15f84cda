"""Easing and decay, set in seconds so that they mean the same at any frame rate."""

import math

from ik_node.geometry.rotations import Array


def remaining(half_life: float, dt: float) -> float:
    """The share of a decaying quantity that is left after `dt`."""
    return math.pow(0.5, dt / half_life)


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def ease(value: float, start: float = 0.0, end: float = 1.0) -> float:
    """0 at `start`, 1 at `end`, and level at both. `end` may be the smaller."""
    share = clamp((value - start) / (end - start), 0.0, 1.0)
    return share * share * (3 - 2 * share)


def approach(value: float, goal: float, most: float) -> float:
    return value + clamp(goal - value, -most, most)


def spring(offset: Array, velocity: Array, half_life: float, dt: float) -> tuple[Array, Array]:
    """One exact step of a critically damped spring that pulls `offset` to zero."""
    rate = 1.678 / half_life  # (1 + x) exp(-x) is one half at x = 1.678
    push = velocity + offset * rate
    decay = math.exp(-rate * dt)
    return (offset + push * dt) * decay, (velocity - push * (rate * dt)) * decay
