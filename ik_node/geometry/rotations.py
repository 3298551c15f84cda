"""Rotations as 3x3 matrices. Quaternions are x, y, z, w, and appear only at the edges."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pinocchio as pin
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Vector: TypeAlias = Array  # (3,)
Rotation: TypeAlias = Array  # (3, 3)

IDENTITY: Rotation = np.eye(3)
FORWARD, LEFT, UP = np.eye(3)
LEVEL: Vector = FORWARD + LEFT  # times a vector, it drops the height
ORIGIN: Vector = np.zeros(3)
W_FIRST, W_LAST = [3, 0, 1, 2], [1, 2, 3, 0]  # they reorder a quaternion to the w, x, y, z of simulators, and back

from_rotation_vector: Callable[[Vector], Rotation] = pin.exp3
to_rotation_vector: Callable[[Rotation], Vector] = pin.log3
to_roll_pitch_yaw: Callable[[Rotation], Vector] = pin.rpy.matrixToRpy
skew: Callable[[Vector], Array] = pin.skew  # skew(a) @ b is the cross product of a and b


def from_quaternion(quaternion: Sequence[float] | Array) -> Rotation:
    """The rotation of a quaternion x, y, z, w, which is normalised first."""
    x, y, z, w = quaternion
    rotation: Rotation = pin.Quaternion(float(w), float(x), float(y), float(z)).normalized().matrix()
    return rotation


def to_quaternion(rotation: Rotation) -> Array:
    """The unit quaternion x, y, z, w of a rotation."""
    return np.array(pin.Quaternion(rotation).normalized().coeffs())


def from_roll_pitch_yaw(roll: float, pitch: float, yaw: float) -> Rotation:
    """Rotates by these radians about the fixed x, y and z axes, in that order, as in a URDF."""
    return np.asarray(pin.rpy.rpyToMatrix(float(roll), float(pitch), float(yaw)))


def from_heading(angle: float) -> Rotation:
    """The rotation by `angle` radians about the vertical, anticlockwise from above."""
    return np.asarray(pin.rpy.rpyToMatrix(0.0, 0.0, float(angle)))


def heading(rotation: Rotation) -> float:
    """The twist about the vertical, in radians. Unlike Euler yaw, it stays put when looking straight down."""
    (xx, xy, _), (yx, yy, _), _ = rotation.tolist()
    return math.atan2(yx - xy, xx + yy)


def wrap_angle(angle: float) -> float:
    """The same angle in [-pi, pi] radians."""
    return math.remainder(angle, math.tau)


def slerp(start: Rotation, end: Rotation, share: float) -> Rotation:
    """The rotation `share` of the shortest way from `start` to `end`."""
    return np.asarray(start.dot(from_rotation_vector(share * to_rotation_vector(start.T.dot(end)))))


def angle_between(first: Rotation, second: Rotation) -> float:
    """The geodesic distance between two rotations, |log(first' second)|, in radians."""
    return length(to_rotation_vector(first.T.dot(second)))


def nearest_rotation(matrices: Array) -> Array:
    """The proper rotation nearest to each matrix of a (..., 3, 3) array."""
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return np.asarray(left @ right)


# numpy's general versions of the next four cost up to twenty times as much on one vector.


def length(vector: Array) -> float:
    """The Euclidean norm."""
    return math.hypot(*vector.tolist())


def distance(first: Array, second: Array) -> float:
    """The Euclidean distance between two points."""
    return math.dist(first.tolist(), second.tolist())


def unit(vector: Array) -> Array:
    """The direction of `vector`; zero stays zero."""
    return vector / (length(vector) or 1.0)


def cross(first: Vector, second: Vector) -> Vector:
    """The cross product, first x second."""
    (a, b, c), (x, y, z) = first.tolist(), second.tolist()
    return np.array((b * z - c * y, c * x - a * z, a * y - b * x))


def across(vector: Vector, direction: Vector) -> Vector:
    """The part of `vector` at right angles to the unit `direction`."""
    return np.asarray(vector - direction * direction.dot(vector))


def directions(vectors: Array) -> Array:
    """`unit`, for each vector of a (..., 3) array."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-20))


def nearest_axis(vector: Vector) -> Vector:
    """The one of +x, -x, +y, -y, +z and -z that is nearest to the direction of `vector`."""
    return np.where(np.arange(3) == np.abs(vector).argmax(), np.sign(vector), 0)


def clamp_length(vector: Array, longest: float) -> Array:
    """`vector`, scaled down to a norm of `longest` if it is longer."""
    size = length(vector)
    return vector if size <= longest else vector * (longest / size)


def from_x_and_z(x: Sequence[float], z: Sequence[float]) -> Rotation:
    """The rotation whose z axis is along `z`, and whose x axis is as near to `x` as that allows."""
    return np.array(axes_from_x_and_z(x, z)).reshape(3, 3)


def axes_from_x_and_z(x: Sequence[float], z: Sequence[float]) -> tuple[float, ...]:
    """`from_x_and_z` as nine numbers, row by row. Plain floats cost a fifth of what small arrays do."""
    size = math.hypot(*z)
    c, f, i = (z[0] / size, z[1] / size, z[2] / size) if size else (0.0, 0.0, 1.0)
    b, e, h = f * x[2] - i * x[1], i * x[0] - c * x[2], c * x[1] - f * x[0]
    size = math.hypot(b, e, h)
    if size < 1e-9:
        return axes_from_x_and_z((0, 1, 0) if abs(c) > 0.7 else (1, 0, 0), (c, f, i))
    b, e, h = b / size, e / size, h / size
    return e * i - h * f, b, c, h * c - b * i, e, f, b * f - e * c, h, i


def swing(start: Vector, end: Vector) -> Rotation:
    """The shortest-arc rotation that takes the direction of `start` to that of `end`."""
    axis = cross(start, end)
    angle = math.atan2(length(axis), float(start.dot(end)))
    is_parallel = length(axis) <= 1e-12 * length(start) * length(end)
    return from_rotation_vector(angle * (any_normal(start) if is_parallel else unit(axis)))


def any_normal(direction: Vector) -> Vector:
    """A unit vector at right angles to `direction`."""
    return np.asarray(from_x_and_z((1, 0, 0), direction.tolist())[:, 0])


def angle_about(axis: Vector, start: Vector, end: Vector) -> float:
    """The angle in radians about the unit `axis` that brings `start` nearest to `end`."""
    return math.atan2(float(axis.dot(cross(start, end))), float(start.dot(end) - start.dot(axis) * end.dot(axis)))
