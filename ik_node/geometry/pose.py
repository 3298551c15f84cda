"""The one pose type."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ik_node.geometry.rotations import (
    IDENTITY,
    ORIGIN,
    Array,
    Rotation,
    Vector,
    from_quaternion,
    slerp,
    to_quaternion,
)

POSE_FIELDS = ("x", "y", "z", "qx", "qy", "qz", "qw")  # the names of `Pose.values`
FARTHEST = 1e5  # metres; a coordinate beyond this is garbage, and would overflow the solver


class Pose(NamedTuple):
    """A position in metres and a rotation matrix. `a @ b` is `b`, given in `a`'s frame."""

    position: Vector = ORIGIN
    rotation: Rotation = IDENTITY

    @staticmethod
    def from_values(values: Sequence[float]) -> "Pose | None":
        """From x, y, z, qx, qy, qz, qw. None for what devices send in place of a pose: NaN or zeros."""
        if not (math.hypot(*values[:3]) < FARTHEST and 0.5 < math.hypot(*values[3:]) < 2):
            return None
        return Pose(np.array(values[:3], float), from_quaternion(values[3:]))

    def values(self) -> list[float]:
        """x, y, z, qx, qy, qz, qw."""
        return [*map(float, self.position), *to_quaternion(self.rotation).tolist()]

    def is_valid(self) -> bool:
        """Whether the position is finite and within `FARTHEST`, and the matrix has the norm of a rotation."""
        size = math.hypot(*self.rotation.ravel().tolist())  # the root of 3, for a rotation
        return math.hypot(*self.position.tolist()) < FARTHEST and 1.7 < size < 1.76

    def __matmul__(self, other: "Pose") -> "Pose":
        position, rotation = self
        return Pose(position + rotation.dot(other.position), rotation.dot(other.rotation))

    def inverse(self) -> "Pose":
        """The parent's pose in this frame: T_b_a from T_a_b."""
        return Pose(-self.position.dot(self.rotation), self.rotation.T)

    def apply(self, points: Array) -> Array:
        """Points of shape (..., 3) in this frame, as seen from its parent."""
        return np.asarray(points.dot(self.rotation.T) + self.position)

    def toward(self, other: "Pose", share: float) -> "Pose":
        """The pose `share` of the way to `other`, by linear interpolation and slerp."""
        position = self.position + share * (other.position - self.position)
        return Pose(position, slerp(self.rotation, other.rotation, share))
