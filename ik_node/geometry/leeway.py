"""The piece of the floor in which a robot may walk. Points on the floor are x + iy."""

from itertools import combinations
from typing import NamedTuple

from ik_node.geometry.place import Place
from ik_node.geometry.rotations import wrap_angle
from ik_node.geometry.smoothing import clamp

_SLACK = 1e-6  # metres


class Fence(NamedTuple):
    """A half plane, in which the middle of the ankles must stay."""

    obstacle: str
    normal: complex  # of unit length, away from the obstacle
    offset: float

    def room(self, point: complex) -> float:
        """Metres by which the point is inside."""
        return (point * self.normal.conjugate()).real - self.offset

    def nearest(self, point: complex) -> complex:
        """On its edge."""
        return point - self.room(point) * self.normal

    def corner(self, other: "Fence") -> complex | None:
        """Where the two edges cross, unless they are parallel."""
        sine = (other.normal * self.normal.conjugate()).imag
        return 1j * (other.offset * self.normal - self.offset * other.normal) / sine if abs(sine) > _SLACK else None


class Leeway(NamedTuple):
    """A convex piece of the floor about the place `here`, to any point of which the body can go in a straight line."""

    here: Place
    fences: tuple[Fence, ...]
    turns: tuple[float, float]  # the least and the most radians from its heading
    nearest: str  # the name of that obstacle

    def nearest_to(self, wanted: Place) -> tuple[Place, str]:
        """The nearest place inside, and the name of the obstacle that is in the way if that is another."""
        turn = wrap_angle(wanted.heading - self.here.heading)
        heading = wanted.heading + (held_back := clamp(turn, *self.turns) - turn)
        crossed = [fence for fence in self.fences if fence.room(wanted.point) < -_SLACK]
        if not crossed:
            return Place(wanted.point, heading), self.nearest if held_back else ""
        points = [fence.nearest(wanted.point) for fence in crossed]
        points += [corner for a, b in combinations(self.fences, 2) if (corner := a.corner(b)) is not None]
        points.sort(key=lambda point: abs(point - wanted.point))
        inside = (point for point in points if all(fence.room(point) >= -_SLACK for fence in self.fences))
        return Place(next(inside, self.here.point), heading), crossed[0].obstacle
