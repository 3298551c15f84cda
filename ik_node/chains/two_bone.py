"""A limb of two bones and a hinge."""

import math

import numpy as np

from ik_node.geometry.rotations import Rotation, Vector, axes_from_x_and_z
from ik_node.geometry.smoothing import clamp


def soft_reach(distance: float, full: float, softness: float) -> float:
    """`distance`, eased over the last `softness` share of `full` so that it never quite gets there."""
    zone = softness * full
    excess = distance - (full - zone)
    return min(distance, full) if excess <= 0 or not zone else full - zone * math.exp(-excess / zone)


def upper_bone(reach: Vector, axis: Vector, upper: float, lower: float, softness: float = 0.0) -> Rotation:
    """Span `reach` by the law of cosines, with the hinge as near to `axis` as it can be.

    The result's z is along the upper bone and its x is the hinge, about which a positive turn bends the limb.
    """
    way = reach.tolist()
    distance = max(soft_reach(math.hypot(*way), upper + lower, softness), abs(upper - lower), 1e-9)
    cos = clamp((upper * upper + distance * distance - lower * lower) / (2 * upper * distance), -1, 1)
    sin = math.sqrt(1 - cos * cos)
    a, b, c, d, e, f, g, h, i = axes_from_x_and_z(axis.tolist(), way)
    rows = (
        a,
        b * cos - c * sin,
        c * cos + b * sin,
        d,
        e * cos - f * sin,
        f * cos + e * sin,
        g,
        h * cos - i * sin,
        i * cos + h * sin,
    )
    return np.array(rows).reshape(3, 3)
