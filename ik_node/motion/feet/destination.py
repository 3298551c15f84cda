"""Where the operator stands, in the world of a robot that steps after them."""

import cmath

from ik_node.control import Control
from ik_node.geometry.leeway import Leeway
from ik_node.geometry.place import Place
from ik_node.geometry.rotations import wrap_angle
from ik_node.geometry.smoothing import decay_factor
from ik_node.model.proportions import Proportions
from ik_node.model.roles import CHEST, FEET, PELVIS
from ik_node.operator.body import Body

_FARTHEST_BEHIND = 1.5  # leg lengths. Any further, and the operator's lead is forgotten.
_FARTHEST_DRIVEN = 0.75, 0.75  # leg lengths and radians, so that a robot that cannot keep up stops when told to
_SETTLED = 0.12, 0.15  # leg lengths and radians from where they have been of late
_OF_LATE, _CALM_TIME = 1.0, 2.0  # seconds; the first is a half-life
_UPRIGHT, _STANDING = 0.95, 0.9  # the cosine of a lean; a share of the hips' height


class Destination:
    """It moves as the operator does, and as they drive it. It starts where the robot stands.

    A jump of their trackers does not move it, or recentring a headset would send the robot across the room.
    A robot that is pushed takes it along, or it would walk back into whoever pushed it.
    It slides along an obstacle, and what it loses there is forgotten, so nothing moves when the obstacle is taken away.
    """

    def __init__(self, leg: float) -> None:
        self._leg = leg
        self._place: Place | None = None
        self._seen: Place | None = None
        self._here: Place | None = None
        self.obstacle = ""  # the name of one that held it back at the last update

    def update(self, body: Body | None, here: Place, control: Control, leeway: Leeway | None, dt: float) -> Place:
        """`here` is where the robot stands. Without a `body`, only the velocity moves it."""
        place, seen = self._place or here, place_of(body) if body and not body.has_jumped else None
        velocity, was, self._here = control.walk.velocity, self._here or here, here
        if control.walk.is_stumbling:
            place = Place(place.point + here.point - was.point, place.heading + here.heading - was.heading)
        if seen and self._seen:
            place = place.moved(self._seen.offset_to(seen.point), wrap_angle(seen.heading - self._seen.heading))
        lead, turn, farthest = place.point - here.point, wrap_angle(place.heading - here.heading), _FARTHEST_BEHIND
        if any(velocity):
            farthest = max(abs(lead) / self._leg, _FARTHEST_DRIVEN[0])
            lead += complex(*velocity[:2]) * cmath.rect(dt, place.heading)
            turn += velocity[2] * dt * (turn * velocity[2] < 0 or abs(turn) < _FARTHEST_DRIVEN[1])
        lead *= farthest / max(abs(lead) / self._leg, farthest)
        self._place, self._seen = Place(here.point + lead, here.heading + turn), seen
        self._place, self.obstacle = leeway.nearest_to(self._place) if leeway else (self._place, "")
        return self._place


class Settling:
    """Tells an operator who has moved from one who sways, leans or twists: the first stays there, and stands up."""

    def __init__(self, shape: Proportions) -> None:
        self._shape, self._calm_for = shape, 0.0
        self.place: Place | None = None  # the destination, smoothed

    @property
    def is_calm(self) -> bool:
        """Whether they have stood in one place for a while."""
        return self._calm_for > _CALM_TIME

    def update(self, body: Body, now: Place, dt: float) -> None:
        """`now` is the destination."""
        place, kept = self.place or now, decay_factor(_OF_LATE, dt)
        lag, lag_turn = (place.point - now.point) * kept, wrap_angle(place.heading - now.heading) * kept
        is_low = body.poses[PELVIS].position[2] < _STANDING * self._shape.hip_height
        is_moving = abs(lag) > _SETTLED[0] * self._shape.leg or abs(lag_turn) > _SETTLED[1]
        is_busy = is_low or is_moving or body.poses[CHEST].rotation[2, 2] < _UPRIGHT
        self._calm_for = 0.0 if is_busy else self._calm_for + dt
        self.place = Place(now.point + lag, now.heading + lag_turn)


def place_of(body: Body) -> Place:
    """Between the operator's feet, facing as they do."""
    return Place.between(body.poses[FEET[0]], body.poses[FEET[1]])
