"""The angles of up to three hinges in a row that give an orientation, in closed form."""

import math
from collections.abc import Callable, Iterator, Sequence

from ik_node.geometry.rotations import (
    IDENTITY,
    Rotation,
    Vector,
    angle_about,
    angle_between,
    cross,
    from_rotation_vector,
)
from ik_node.geometry.smoothing import clamp


def hinge_angles(
    axes: Sequence[Vector], turn: Rotation, allowed: Callable[[int, float], float]
) -> Iterator[tuple[list[float], float]]:
    """Each solution of turn = exp(a1 t1) exp(a2 t2) exp(a3 t3), with the radians by which it misses.

    Three hinges have two, one on each side of their gimbal lock. These are Davenport's angles, so the unit axes need
    not be at right angles. `allowed(i, t)` is the angle that hinge i takes in place of t. Later hinges make up for it.
    """
    last, aim = axes[-1], turn.dot(axes[-1])
    for middle in [[allowed(1, angle)] for angle in _middle_angles(axes, aim)] if len(axes) == 3 else [[]]:
        angles, done = middle, from_rotation_vector(axes[1] * middle[0]) if middle else IDENTITY
        if len(axes) > 1:
            angles = [allowed(0, angle_about(axes[0], done.dot(last), aim)), *middle]
            done = from_rotation_vector(axes[0] * angles[0]).dot(done)
        twist = allowed(len(axes) - 1, _twist(done.T.dot(turn), last))
        yield [*angles, twist], angle_between(done.dot(from_rotation_vector(last * twist)), turn)


def _middle_angles(axes: Sequence[Vector], aim: Vector) -> tuple[float, float]:
    """The middle hinge alone sets the angle between the other two: a1 . exp(a2 t) a3 = a1 . aim."""
    first, middle, last = axes
    fixed = float(first.dot(middle) * middle.dot(last))
    cos, sin = float(first.dot(last)) - fixed, float(first.dot(cross(middle, last)))
    spread = math.acos(clamp((float(first.dot(aim)) - fixed) / (math.hypot(cos, sin) or 1.0), -1, 1))
    return math.atan2(sin, cos) - spread, math.atan2(sin, cos) + spread


def _twist(turn: Rotation, axis: Vector) -> float:
    """The angle about `axis` that comes nearest to `turn`."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = turn.tolist()
    return math.atan2(float(axis.dot((zy - yz, xz - zx, yx - xy))), xx + yy + zz - float(axis.dot(turn.dot(axis))))
