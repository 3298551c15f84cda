"""Where the operator stands, in the world of a robot that steps after them."""

import cmath

from ik_node.geometry.place import Place
from ik_node.geometry.rotations import heading, wrap_angle
from ik_node.model.roles import FEET, PELVIS
from ik_node.operator.body import Body

_FARTHEST_BEHIND = 1.5  # leg lengths. Any further, and the operator's lead is forgotten.
_FARTHEST_DRIVEN = 0.75, 0.75  # leg lengths and radians, so that a robot that cannot keep up stops when told to


class Destination:
    """It moves as the operator does, and as they drive it. It starts where the robot stands."""

    def __init__(self, leg: float) -> None:
        self._leg = leg
        self._place: Place | None = None
        self._seen: Place | None = None

    def start_here(self) -> None:
        """Wherever the operator is next seen is where the robot stands."""
        self._place = self._seen = None

    def update(self, body: Body | None, here: Place, velocity: tuple[float, ...], dt: float) -> Place:
        """`velocity` is forward and leftward in m/s and turning in rad/s, or empty."""
        place, seen = self._place or here, place_of(body) if body else None
        if seen and self._seen:
            place = place.moved(self._seen.offset_to(seen.point), wrap_angle(seen.heading - self._seen.heading))
        lead, turn, farthest = place.point - here.point, wrap_angle(place.heading - here.heading), _FARTHEST_BEHIND
        if any(velocity):
            farthest = max(abs(lead) / self._leg, _FARTHEST_DRIVEN[0])
            lead += complex(*velocity[:2]) * cmath.rect(dt, place.heading)
            turn += velocity[2] * dt * (turn * velocity[2] < 0 or abs(turn) < _FARTHEST_DRIVEN[1])
        lead *= farthest / max(abs(lead) / self._leg, farthest)
        self._place, self._seen = Place(here.point + lead, here.heading + turn), seen
        return self._place


def place_of(body: Body) -> Place:
    """Between the operator's feet, facing as their hips do."""
    x, y, _ = (body.poses[FEET[0]].position + body.poses[FEET[1]].position).tolist()
    return Place(complex(x, y) / 2, heading(body.poses[PELVIS].rotation))
