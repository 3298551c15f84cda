"""What the chain solvers take and give. They know nothing of a model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ik_node.errors import InputError
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import (
    IDENTITY,
    Array,
    Rotation,
    Vector,
    angle_about,
    any_normal,
    cross,
    from_rotation_vector,
    length,
    unit,
)
from ik_node.geometry.smoothing import clamp


@dataclass(frozen=True)
class Hinge:
    """A revolute joint about `axis`, between two angles in radians from the pose of the chain's points."""

    axis: Vector
    lower: float = -math.inf
    upper: float = math.inf

    def turn(self, start: Vector, end: Vector) -> Rotation:
        """The rotation about the axis that brings `start` nearest to `end`, within the limits."""
        axis = unit(self.axis)
        middle = (self.lower + self.upper) / 2 if self.upper - self.lower < math.inf else 0.0
        angle = middle + math.remainder(angle_about(axis, start, end) - middle, math.tau)
        return from_rotation_vector(axis * clamp(angle, self.lower, self.upper))


@dataclass(frozen=True)
class Cone:
    """A ball joint that keeps its bone within `angle` radians of `axis`, which by default is the bone as it lies."""

    angle: float = math.pi
    axis: Vector | None = None

    def limited(self, turn: Rotation, bone: Vector) -> Rotation:
        """The rotation `turn`, swung back by as little as puts `turn @ bone` inside the cone."""
        axis, way = bone if self.axis is None else self.axis, turn.dot(bone)
        normal = cross(way, axis)
        excess = math.atan2(length(normal), float(way.dot(axis))) - self.angle
        return turn if excess <= 0 else np.asarray(from_rotation_vector(unit(normal) * excess).dot(turn))


@dataclass(frozen=True)
class Stretch:
    """Bones may grow to `limit` times their length, each by its share of the whole. A share of 0 keeps one rigid."""

    limit: float = 1.0
    shares: Sequence[float] = ()
    keeps_volume: bool = True

    def scales(self, lengths: Array, wanted: float) -> Array:
        """Each bone's scale, for `lengths` to add up to `wanted` metres, or as near to that as they may."""
        shares = np.array(self.shares or [1.0] * len(lengths), float)
        if shares.shape != lengths.shape or self.limit < 1 or (shares < 0).any():
            raise InputError(f"a stretch needs a limit of 1 or more, and a share for each of {len(lengths)} bones")
        scales, room = np.ones(len(lengths)), shares > 0
        while (short := wanted - lengths @ scales) > 1e-12 and (growth := lengths @ (shares * room)) > 0:
            scales = np.minimum(scales + shares * room * (short / growth), self.limit)
            room &= scales < self.limit
        return scales


RIGID, FREE = Stretch(), Cone()


@dataclass(frozen=True)
class ChainSolution:
    """A solved chain, in metres and in the frame of the chain's own points."""

    points: Array  # (bones + 1, 3)
    turns: Array  # (bones, 3, 3): how each bone has turned, in the world
    lengths: Array  # (bones,): the scale of each along itself
    girths: Array  # and across
    end: Pose
    residual: float  # metres from the target, or radians for an aim; of the worst end


@dataclass(frozen=True)
class Chain:
    """Bone i runs to `points[i + 1]`: from `points[i]`, or in a tree from the earlier `points[parents[i]]`."""

    points: Array
    limits: Sequence[Hinge | Cone] = ()  # of the joint at each bone's start
    parents: Sequence[int] = ()
    end_rotation: Rotation = field(default_factory=lambda: IDENTITY)

    def __post_init__(self) -> None:
        points = np.array(self.points, float)
        count = len(points) - 1
        if points.ndim != 2 or points.shape[1] != 3 or count < 1 or not np.isfinite(points).all():
            raise InputError("a chain needs two or more finite points, as an (n, 3) array")
        limits, parents = self.limits or [FREE] * count, self.parents or range(count)
        is_tree = all(0 <= parent <= bone for bone, parent in enumerate(parents))
        if not (is_tree and len(limits) == len(parents) == count):
            raise InputError(
                f"a chain of {count} bones needs a limit for each, and a parent among the points before it"
            )
        for name, value in (("points", points), ("limits", limits), ("parents", list(parents))):
            object.__setattr__(self, name, value)

    @cached_property
    def bones(self) -> Array:
        """(bones, 3): the vector from each bone's start to its end, in metres."""
        return np.asarray(self.points[1:] - self.points[list(self.parents)])

    @cached_property
    def lengths(self) -> Array:
        """(bones,): the length of each, in metres."""
        return np.asarray(np.linalg.norm(self.bones, axis=1))

    def path_to(self, point: int) -> list[int]:
        """The bones from the root to this point."""
        bones: list[int] = []
        while point:
            bones, point = [point - 1, *bones], self.parents[point - 1]
        return bones

    def solution(self, turns: Array, scales: Array, stretch: Stretch, goals: dict[int, Vector]) -> ChainSolution:
        """The result for these rotations and scales. `goals` are target positions, by the index of their point."""
        points = self.posed(turns, scales)
        residual = max((length(points[point] - goal) for point, goal in goals.items()), default=0.0)
        girths = scales**-0.5 if stretch.keeps_volume else np.ones(len(scales))
        return ChainSolution(points, turns, scales, girths, Pose(points[-1], turns[-1] @ self.end_rotation), residual)

    def posed(self, turns: Array, scales: Array) -> Array:
        """Forward kinematics: points[i + 1] = points[parents[i]] + scales[i] turns[i] @ bones[i]."""
        points, bones = self.points.copy(), np.einsum("nij,nj->ni", turns, self.bones) * scales[:, None]
        for bone, parent in enumerate(self.parents):
            points[bone + 1] = points[parent] + bones[bone]
        return points

    def scales_toward(self, goals: dict[int, Vector], stretch: Stretch) -> Array:
        """Each bone's scale, for the path from the root to every goal to be long enough, as far as `stretch` allows."""
        scales, shares = np.ones(len(self.bones)), np.array(stretch.shares or [1.0] * len(self.bones))
        if len(shares) != len(scales):
            raise InputError(f"a stretch needs a share for each of {len(scales)} bones")
        for point, goal in goals.items() if stretch.limit != 1 else ():
            path, distance = self.path_to(point), length(goal - self.points[0])
            own = Stretch(stretch.limit, shares[path].tolist()).scales(self.lengths[path], distance)
            scales[path] = np.maximum(scales[path], own)
        return scales

    def curled(self, angle: float) -> Array:
        """Rotations that bend every joint by `angle` radians, to take a straight chain out of its singularity."""
        turns = [IDENTITY]
        for bone, limit, parent in zip(self.bones, self.limits, self.parents, strict=True):
            if isinstance(limit, Hinge):
                way = limit.upper if limit.upper >= -limit.lower else limit.lower
                turn = from_rotation_vector(unit(limit.axis) * clamp(way, -angle, angle))
            else:
                turn = limit.limited(from_rotation_vector(angle * any_normal(bone)), bone)
            turns.append(turns[parent] @ turn)
        return np.array(turns[1:])


def checked(point: Vector | Sequence[float]) -> Vector:
    """`point` as an array. Raises an InputError unless it is three finite numbers."""
    vector = np.array(point, float)
    if vector.shape != (3,) or not np.isfinite(vector).all():
        raise InputError(f"a target needs three finite numbers, not {point}")
    return vector
