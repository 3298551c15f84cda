"""A pose on the floor."""

import cmath
from typing import NamedTuple

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import from_heading, heading, wrap_angle


class Place(NamedTuple):
    """Its point is x + iy in metres, so that a turn is a product."""

    point: complex = 0j
    heading: float = 0.0

    @staticmethod
    def below(pose: Pose) -> "Place":
        """On the floor under a pose, facing as it does."""
        return Place(complex(*pose.position.tolist()[:2]), heading(pose.rotation))

    @staticmethod
    def between(left: Pose, right: Pose) -> "Place":
        """On the floor midway between two feet."""
        return Place.below(left).midway(Place.below(right))

    def pose(self, height: float = 0.0) -> Pose:
        """Upright, at that height."""
        return Pose(np.array([self.point.real, self.point.imag, height]), from_heading(self.heading))

    def moved(self, offset: complex, turn: float = 0.0) -> "Place":
        """By an offset that is given in its own frame, as forward + i leftward."""
        return Place(self.point + offset * cmath.rect(1, self.heading), self.heading + turn)

    def offset_to(self, point: complex) -> complex:
        """The point in its own frame."""
        return (point - self.point) * cmath.rect(1, -self.heading)

    def midway(self, other: "Place") -> "Place":
        """Halfway there, in both point and heading."""
        return Place((self.point + other.point) / 2, self.heading + wrap_angle(other.heading - self.heading) / 2)
