"""A limb of two bones and a hinge."""

import math
from dataclasses import replace

import numpy as np

from ik_node.chains.chain import RIGID, Chain, ChainSolution, Hinge, Stretch, checked
from ik_node.errors import InputError
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import (
    Rotation,
    Vector,
    any_normal,
    axes_from_x_and_z,
    cross,
    from_rotation_vector,
    from_x_and_z,
    length,
    swing,
    unit,
)
from ik_node.geometry.smoothing import clamp

_TINY = 1e-9


def soft_reach(distance: float, full: float, softness: float) -> float:
    """Soft IK: full - z exp(-(distance - full + z) / z) over the last z = softness * full, and else `distance`."""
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
    first = a, b * cos - c * sin, c * cos + b * sin
    second = d, e * cos - f * sin, f * cos + e * sin
    third = g, h * cos - i * sin, i * cos + h * sin
    return np.array(first + second + third).reshape(3, 3)


def solve_two_bone(
    chain: Chain,
    target: Vector | Pose,
    pole: Vector | None = None,
    *,
    pole_angle: float = 0.0,
    bend: float = 1.0,
    softness: float = 0.0,
    stretch: Stretch = RIGID,
) -> ChainSolution:
    """The middle joint bends toward `pole`, or away from it if `bend` is negative.

    `pole_angle` turns that plane about the line from the root to the target. Without a pole, or with one on that
    line, the limb keeps its plane. `softness` is the share of the reach over which it eases straight. A `Pose` as
    the target also orients the end. The chain's limits are not used.
    """
    if len(chain.bones) != 2 or chain.lengths.min() <= 0:
        raise InputError("two-bone IK needs three distinct points")
    goal, (root, middle, end) = checked(target.position if isinstance(target, Pose) else target), chain.points
    if length(reach := goal - root) <= _TINY:
        reach = _TINY * unit(end - root if length(end - root) else middle - root)
    hinge = cross(*chain.bones)
    if length(hinge) < _TINY * chain.lengths.prod():
        hinge = chain.limits[1].axis if isinstance(chain.limits[1], Hinge) else any_normal(chain.bones[0])
    axis = swing(end - root, reach).dot(hinge)
    if pole is not None and length(toward := cross(checked(pole) - root, unit(reach))) > _TINY:
        axis = toward * math.copysign(1, bend)
    axis = from_rotation_vector(unit(reach) * pole_angle).dot(unit(axis))
    # Stretch makes up what softness holds back, so the end stays on the target.
    scales = stretch.scales(chain.lengths, length(reach) / (1 - softness))
    upper, lower = chain.lengths * scales
    span = max(soft_reach(length(reach), upper + lower, softness), abs(upper - lower))
    first = upper_bone(reach, axis, upper, lower, softness)
    second = from_x_and_z(first[:, 0].tolist(), (unit(reach) * span - first[:, 2] * upper).tolist())
    turns = [
        now @ from_x_and_z(unit(hinge).tolist(), bone.tolist()).T
        for now, bone in zip((first, second), chain.bones, strict=True)
    ]
    solution = chain.solution(np.array(turns), scales, stretch, {2: goal})
    return replace(solution, end=Pose(solution.end.position, target.rotation)) if isinstance(target, Pose) else solution
