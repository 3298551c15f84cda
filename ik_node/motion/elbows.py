"""Keeps a human avatar's estimated elbow, and its forearm, out of its trunk."""

import math

import numpy as np
from scipy.optimize import brentq

from ik_node.chains.two_bone import upper_bone
from ik_node.geometry.rotations import Vector, across, angle_about, from_rotation_vector, length, unit
from ik_node.geometry.smoothing import clamp, smoothstep, spring
from ik_node.model.limb import Limb

_BENT = (0.2, 0.4)  # upper arm lengths from the elbow to the line of the reach. A straighter arm gains nothing by it.
_HALF_LIFE = 0.06  # seconds


class ElbowSwivel:
    """Turns the elbow about the line from the shoulder to the wrist. People touch themselves, so the hand stays."""

    def __init__(self, arm: Limb, radius: float) -> None:
        """`radius` is the metres to keep from the spine."""
        self._arm = arm
        self._radius = radius
        self._angle = self._rate = 0.0

    def cleared(self, axis: Vector, reach: Vector, trunk: tuple[Vector, Vector], dt: float) -> Vector:
        """The bend `axis`, swivelled. `reach` and the spine's two ends in `trunk` are from the shoulder."""
        wanted = self._least_angle(axis, reach, trunk)
        offset, self._rate = spring(self._angle - wanted, self._rate, _HALF_LIFE, dt)
        self._angle = wanted + offset
        return from_rotation_vector(unit(reach) * self._angle).dot(axis) if self._angle else axis

    def _least_angle(self, axis: Vector, reach: Vector, trunk: tuple[Vector, Vector]) -> float:
        elbow = upper_bone(reach, axis, self._arm.upper, self._arm.lower)[:, 2] * self._arm.upper
        (ox, oy, oz), (ex, ey, ez), (rx, ry, rz) = trunk[0].tolist(), trunk[1].tolist(), reach.tolist()
        dx, dy, dz = ex - ox, ey - oy, ez - oz

        def from_spine(x: float, y: float, z: float) -> tuple[float, float, float]:
            along = clamp(((x - ox) * dx + (y - oy) * dy + (z - oz) * dz) / (dx * dx + dy * dy + dz * dz), 0, 1)
            return x - ox - along * dx, y - oy - along * dy, z - oz - along * dz

        def clearance(angle: float) -> float:
            x, y, z = (from_rotation_vector(unit(reach) * angle).dot(elbow) if angle else elbow).tolist()
            forearm = from_spine((x + rx) / 2, (y + ry) / 2, (z + rz) / 2)
            return min(math.hypot(*from_spine(x, y, z)), math.hypot(*forearm)) - self._radius

        if clearance(0.0) >= 0:
            return 0.0
        line = unit(reach)
        outward = angle_about(line, elbow, np.array(from_spine(*reach / 2)))
        angle = float(brentq(clearance, 0.0, outward, xtol=1e-4)) if clearance(outward) > 0 else outward
        return angle * smoothstep(length(across(elbow, line)) / self._arm.upper, *_BENT)
