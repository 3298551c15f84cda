"""The hinges that turn each bone of a character. Axes are those of its T-pose, facing +x."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ik_node.geometry.rotations import FORWARD, LEFT, UP, Array, Vector, cross, unit
from ik_node.model import source
from ik_node.model.avatar.body_map import BodyMap
from ik_node.model.description import Description
from ik_node.model.roles import SIDES

_VERTEBRA = ("twist", "bend", "tilt")
_ARM = (
    ("shoulder_raise", "shoulder_sweep", "shoulder_twist"),
    ("elbow",),
    ("forearm_roll", "wrist_deviation", "wrist_flexion"),
)
_LEG = (("hip_flexion", "hip_abduction", "hip_twist"), ("knee",), ("ankle_twist", "ankle_flexion", "ankle_roll"))
# In degrees.
_FINGER, _THUMB, _OPPOSITION = ((-20, 95), (0, 110), (0, 85)), ((-25, 45), (-10, 60), (-10, 80)), (-15, 80)
_BALL = (170, 85, 170)  # the middle hinge stops short of where the other two would line up


class Hinge(NamedTuple):
    """A revolute joint: its axis in the T-pose, and its range in radians."""

    name: str
    axis: Vector
    lower: float
    upper: float


def human_hinges(body: BodyMap, points: Array) -> dict[int, list[Hinge]]:
    """By bone. The body's have the names and ranges of the bundled avatar's, so a joint table fits any character."""
    hinges = _spinal_hinges(body.spine, ("lumbar", "thoracic")) | _spinal_hinges(body.neck[::-1], ("skull", "neck"))
    for side, collar, arm, leg, fingers in zip(SIDES, body.collars, body.arms, body.legs, body.fingers, strict=True):
        for bone, names in zip((collar, *arm, *leg), (("collar_reach", "collar_shrug"), *_ARM, *_LEG), strict=True):
            if bone is not None:
                hinges[bone] = [_persons_hinges()[f"{side}_{name}"] for name in names]
        for finger, bones in fingers.items():
            direction = unit(points[bones[-1]] - points[bones[0] if len(bones) > 1 else arm[2]])
            # A finger curls toward the palm, and a thumb across it.
            axis = unit(cross(direction, -UP - FORWARD if finger == "thumb" else -UP))
            for number, (bone, ends) in enumerate(zip(bones, _THUMB if finger == "thumb" else _FINGER, strict=False)):
                hinges[bone] = [_hinge(f"{side}_{finger}_{number + 1}", axis, ends)]
        if "thumb" in fingers:
            hinges[fingers["thumb"][0]].insert(0, _hinge(f"{side}_thumb_opposition", LEFT, _OPPOSITION))
    return hinges


def ball_hinges(name: str, direction: Vector) -> list[Hinge]:
    """For a bone of any other creature. It pitches first, as legs and spines mostly do, and twists last."""
    along = int(np.abs(direction).argmax())
    order = [*(axis for axis in (1, 2, 0) if axis != along), along]
    ranges = [(-most, most) for most in _BALL]
    return [_hinge(f"{name}_{'xyz'[axis]}", np.eye(3)[axis], ends) for axis, ends in zip(order, ranges, strict=True)]


def _spinal_hinges(bones: list[int], names: tuple[str, str]) -> dict[int, list[Hinge]]:
    """A lone bone has the range of both."""
    first, second = ([_persons_hinges()[f"{name}_{direction}"] for direction in _VERTEBRA] for name in names)
    if len(bones) == 1:
        pairs = zip(first, second, strict=True)
        first = [one._replace(lower=one.lower + other.lower, upper=one.upper + other.upper) for one, other in pairs]
    return dict(zip(bones, (first, second), strict=False))


def _hinge(name: str, axis: Vector, degrees: tuple[float, float]) -> Hinge:
    return Hinge(name, axis, math.radians(degrees[0]), math.radians(degrees[1]))


@cache
def _persons_hinges() -> dict[str, Hinge]:
    joints = Description.read(source.locate("avatar"), {}).joints
    return {joint.name: Hinge(joint.name, joint.axis, joint.lower, joint.upper) for joint in joints}
