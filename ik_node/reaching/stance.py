"""Where a robot stands in order to reach, and the velocity that takes it there. Points on the floor are x + iy."""

import cmath
from collections.abc import Mapping

from ik_node.geometry.place import Place
from ik_node.geometry.rotations import Vector, wrap_angle
from ik_node.geometry.smoothing import clamp
from ik_node.model.model import Model
from ik_node.model.proportions import measure
from ik_node.model.roles import OUTWARD

_AHEAD, _WITHIN_REACH = 0.65, 0.9  # arm lengths from the shoulder, over the floor: at ease, and without a step
_SPEED, _TURNING, _GAIN = 0.3, 0.5, 3.0  # m/s, rad/s, and per second
_FACING_THE_WAY = 1.0  # metres to go, beyond which it faces where it walks
_THERE = 0.01, 0.02  # metres and radians


def stance_for(model: Model, positions: Mapping[str, Vector], here: Place) -> Place | None:
    """For the middle of the ankles, with the links' goals ahead of their shoulders. None if they are in reach."""
    assert model.anatomy
    shape = measure(model)
    points, shoulders = [], []
    for link, position in positions.items():
        above = model.tree.ancestry(model.site(link).body)
        sides = [outward for arm, outward in zip(model.anatomy.arms, OUTWARD, strict=False) if arm.middle.body in above]
        points.append(complex(position[0], position[1]))
        shoulders.append(1j * shape.shoulder * sum(sides))
    if all(abs(here.offset_to(p) - s) < _WITHIN_REACH * shape.arm for p, s in zip(points, shoulders, strict=True)):
        return None
    middle, between = sum(points) / len(points), sum(shoulders) / len(points)
    # The turn that best lays the shoulders over the points. One hand, or two that meet, are faced from where it is.
    turn = sum((p - middle) * (s - between).conjugate() for p, s in zip(points, shoulders, strict=True))
    facing = cmath.phase(turn if abs(turn) > shape.shoulder**2 / 2 else middle - here.point)
    return Place(middle, facing).moved(-between - _AHEAD * shape.arm)


def velocity_toward(stance: Place, now: Place) -> tuple[float, float, float] | None:
    """Forward, leftward and turning. None once it is there."""
    way = now.offset_to(stance.point)
    turn = cmath.phase(way) if abs(way) > _FACING_THE_WAY else wrap_angle(stance.heading - now.heading)
    if abs(way) < _THERE[0] and abs(turn) < _THERE[1]:
        return None
    velocity = way * min(_GAIN, _SPEED / max(abs(way), _THERE[0]))
    return velocity.real, velocity.imag, clamp(_GAIN * turn, -_TURNING, _TURNING)
