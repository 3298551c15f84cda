"""A limb of two bones and a hinge."""

import math
from typing import NamedTuple

from ik_node.geometry.rotations import Vector, across, cross, length, unit
from ik_node.geometry.smoothing import clamp


class Bend(NamedTuple):
    upper: Vector  # the upper bone's direction
    axis: Vector  # the hinge's; a positive turn about it bends the limb
    angle: float  # radians from straight


def soft_reach(distance: float, full: float, softness: float) -> float:
    """`distance`, eased over the last `softness` share of `full` so that it never quite gets there."""
    zone = softness * full
    excess = distance - (full - zone)
    return min(distance, full) if excess <= 0 or not zone else full - zone * math.exp(-excess / zone)


def bend_toward(reach: Vector, axis: Vector, upper: float, lower: float, softness: float = 0.0) -> Bend:
    """Span `reach` by the law of cosines, with the hinge as near to `axis` as it can be."""
    direction = unit(reach)
    hinge = unit(across(axis, direction))
    distance = max(soft_reach(length(reach), upper + lower, softness), abs(upper - lower), 1e-9)
    at_root = clamp((upper**2 + distance**2 - lower**2) / (2 * upper * distance), -1, 1)
    at_hinge = clamp((distance**2 - upper**2 - lower**2) / (2 * upper * lower), -1, 1)
    return Bend(direction * at_root + cross(direction, hinge) * math.sqrt(1 - at_root**2), hinge, math.acos(at_hinge))
