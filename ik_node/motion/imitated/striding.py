"""The feet of a body that is imitated: they take the operator's steps, or else those of a plain walk."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ik_node.geometry.place import Place
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import LEFT, UP, from_heading, from_rotation_vector, heading, wrap_angle
from ik_node.geometry.smoothing import clamp, decay_factor, smoothstep
from ik_node.geometry.units import GRAVITY
from ik_node.model.anatomy import Anatomy
from ik_node.model.roles import OUTWARD
from ik_node.motion.imitated.travel import Travel

_SWING, _TRANSFER = 1.5, 0.55  # of a step, in time constants of the inverted pendulum, sqrt(leg / g)
# These are in leg lengths.
_LIFT, _SWAY = 0.085, 0.03  # of a swinging foot, and of the body toward the other
_STRAY = 0.2  # of the weight from between the feet, before a stand must step
_ASTRIDE = 0.12  # of a foot from its place in a stand, within which a walk may end
_REACH = 0.7  # of a foot from under the body
_HIGHEST, _OFF_FLOOR = 0.3, 0.07  # of a sole: in any walk, and while it still counts as down
_TRAILING = 0.25, 0.6  # behind the body, between which a heel rises
# These are in radians.
_HEEL = 0.4
_FLAT, _ON_TIPTOE = 0.3, 0.6  # the tilt of a sole
_WRUNG = 1.0  # the most that a foot is turned out: from the other one, or from the body
_TWIST, _SPLAY = 0.5, 0.3  # of a foot from the body: before a stand must step, and within which a walk may end

_NARROWEST = 0.75  # of a stand's width
_MIDDLE = 0.3  # of the line between the feet. Weight that rests any nearer to one foot reads as the start of a step.
# These are in seconds.
_LONGEST_SWING = 1.0  # of an operator's foot. Any longer, and they are balancing on the other.
_GIVING_WAY = 1.0  # for which they must have walked or stood, before their steps are taken up again
_CLOSING_HALF_LIFE = 0.08  # of whatever is left over when one kind of step takes over from the other


@dataclass
class _Step:
    side: int
    start: Pose
    progress: float = -_TRANSFER / 2 / _SWING  # the swing is from 0 to 1. The weight shifts before and after it.


class _Gap(NamedTuple):
    """From the operator's foot to ours."""

    level: complex
    up: float
    turn: float

    def added_to(self, ankle: Pose) -> Pose:
        shift = np.array((self.level.real, self.level.imag, self.up))
        return Pose(ankle.position + shift, from_heading(self.turn).dot(ankle.rotation))


class Strider:
    """Keeps both ankles' poses in the world. Each frame calls `follow`, and `walk` if that gives way."""

    def __init__(self, anatomy: Anatomy, ankles: list[Pose], width: float) -> None:
        """`width` is the metres between the ankles in a stand."""
        self.contacts = [True, True]
        self._ankles = ankles
        self._soles = anatomy.soles
        self._leg = anatomy.legs[0].length
        self._width = width
        self._time_constant = math.sqrt(self._leg / GRAVITY)
        self._step: _Step | None = None
        self._gaps: list[_Gap] = []
        self._giving_way = 0.0  # seconds that are left of it
        self._on_one_leg = 0.0  # seconds for which the operator has been
        self._own_share = 1.0  # of the heels' roll, which the operator's feet have already

    @property
    def is_following(self) -> bool:
        """Whether the last steps were the operator's."""
        return bool(self._gaps)

    @property
    def is_standing(self) -> bool:
        """Whether both feet are down, and no step is under way."""
        return all(self.contacts) and self._step is None

    @property
    def place(self) -> Place:
        """Between the middles of the soles."""
        pairs = zip(self._ankles, self._soles, strict=True)
        return Place.between(*(ankle @ Pose(sole.centre) for ankle, sole in pairs))

    @property
    def sway(self) -> float:
        """Metres to the left by which the body should lean over the foot that bears it."""
        if self._step is None:
            return 0.0
        share = (self._step.progress * _SWING + _TRANSFER / 2) / (_SWING + _TRANSFER)
        return -OUTWARD[self._step.side] * _SWAY * self._leg * math.sin(math.pi * share)

    def ankle(self, side: int, body: Place) -> Pose:
        """With its heel raised about its toe, as far as it trails the body."""
        ankle, sole = self._ankles[side], self._soles[side]
        behind = Place.below(ankle).offset_to(body.point).real / self._leg
        roll = from_rotation_vector(LEFT * (_HEEL * smoothstep(behind, *_TRAILING) * self._own_share))
        toe = np.array((sole.outline[:, 0].max(), 0, -sole.depth))
        return ankle @ Pose(toe, roll) @ Pose(-toe)

    def nearest_support(self, point: complex) -> complex:
        """On the middle part of the line between the soles."""
        pairs = zip(self._ankles, self._soles, strict=True)
        left, right = (complex(*ankle.apply(sole.centre).tolist()[:2]) for ankle, sole in pairs)
        share = ((point - right) / (left - right or 1)).real
        return right + (left - right) * clamp(share, (1 - _MIDDLE) / 2, (1 + _MIDDLE) / 2)

    def follow(self, wanted: list[Pose] | None, contacts: tuple[bool, ...], body: Place, dt: float) -> bool:
        """Goes with the operator's ankles, if any, unless no walk has such a stance. Gives whether it did.

        A foot that is somewhere else than theirs stays that far off until they lift it.
        """
        is_on_one_leg = wanted and max(self._heights(wanted)) > _OFF_FLOOR
        self._on_one_leg = self._on_one_leg + dt if is_on_one_leg else 0.0
        self._giving_way -= dt
        if not (wanted and self._is_a_walk(wanted, body) and self._on_one_leg < _LONGEST_SWING):
            self._giving_way = _GIVING_WAY
            return False
        all_stand = all(self.contacts) and not is_on_one_leg and max(map(_tilt, wanted)) < _FLAT
        if not (self._gaps or (self._giving_way <= 0 and all_stand)):
            return False
        kept, gaps = decay_factor(_CLOSING_HALF_LIFE, dt), []
        for gap, is_down in zip(self._gaps or map(_gap, wanted, self._ankles), contacts, strict=True):
            share = 1.0 if is_down else kept
            gaps.append(_Gap(gap.level * share, gap.up * kept, gap.turn * share))
        ankles = [gap.added_to(ankle) for gap, ankle in zip(gaps, wanted, strict=True)]
        if not self._is_a_walk(ankles, body):
            self._giving_way = _GIVING_WAY
            return False
        self.contacts = list(contacts)
        self._ankles = ankles
        self._gaps = gaps
        self._step = None
        self._own_share *= kept
        return True

    def walk(self, travel: Travel, dt: float, *, is_urged: bool, squares_up: bool) -> None:
        """Steps to stay under the body: when it must, always if `is_urged`, or until it has a square stand."""
        kept = decay_factor(_CLOSING_HALF_LIFE, dt)
        self._gaps = []
        self._own_share = 1 + (self._own_share - 1) * kept
        if self._step is None or self._step.progress >= 1 + _TRANSFER / 2 / _SWING:
            side = self._next_side(travel, is_urged, squares_up)
            self._step = None if side is None else _Step(side, self._ankles[side])
        if step := self._step:
            step.progress += dt / (_SWING * self._time_constant)
        for side, ankle in enumerate(self._ankles):
            self.contacts[side] = not (step and step.side == side and 0 < step.progress < 1)
            if step and not self.contacts[side]:
                self._ankles[side] = self._swung(step, travel)
            elif not (step and step.side == side and step.progress <= 0):  # the operator's may not have been flat
                self._ankles[side] = Place.below(ankle).pose(self._soles[side].depth).toward(ankle, kept**2)

    def _swung(self, step: _Step, travel: Travel) -> Pose:
        """It lands under where the body will be in the middle of that foot's stance."""
        share = step.progress
        body = travel.ahead(((1.5 - share) * _SWING + _TRANSFER) * self._time_constant)
        end = self._landing(step.side, body).pose(self._soles[step.side].depth)
        position, rotation = step.start.toward(end, smoothstep(share))
        return Pose(position + UP * (_LIFT * self._leg * math.sin(math.pi * share) ** 1.3), rotation)

    def _next_side(self, travel: Travel, is_urged: bool, squares_up: bool) -> int | None:
        """The foot that should step now, if any."""
        heights = self._heights(self._ankles)
        if max(heights) > _OFF_FLOOR:
            return heights.index(max(heights))
        soon, feet = travel.ahead(self._time_constant), [Place.below(ankle) for ankle in self._ankles]
        twist = max(abs(wrap_angle(foot.heading - travel.place.heading)) for foot in feet)
        if self._step or squares_up:
            astride = max(abs(self._under(side, soon).point - foot.point) for side, foot in enumerate(feet))
            is_needed = astride > _ASTRIDE * self._leg or twist > _SPLAY
        else:
            is_needed = abs(soon.point - self.nearest_support(soon.point)) > _STRAY * self._leg or twist > _TWIST
        if not (is_needed or is_urged):
            return None
        if self._step:
            return 1 - self._step.side
        gains = [abs(self._landing(side, soon).point - foot.point) for side, foot in enumerate(feet)]
        return gains.index(max(gains))  # which to the side is the leading foot

    def _under(self, side: int, body: Place) -> Place:
        """Where an ankle stands under a body that is at rest there."""
        return body.moved(complex(-self._soles[side].centre[0], OUTWARD[side] * self._width / 2))

    def _landing(self, side: int, body: Place) -> Place:
        """Under the body, but on its own side of the other foot, and hardly turned in toward it."""
        other, wanted, outward = Place.below(self._ankles[1 - side]), self._under(side, body), OUTWARD[side]
        turn = outward * clamp(outward * wrap_angle(wanted.heading - other.heading), -_SPLAY / 2, _WRUNG)
        between = Place(other.point, other.heading + turn / 2)
        offset = between.offset_to(wanted.point)
        apart = clamp(outward * offset.imag, _NARROWEST * self._width, _REACH * self._leg)
        landing = between.moved(complex(clamp(offset.real, -self._leg, self._leg), outward * apart))
        return Place(landing.point, other.heading + turn)

    def _heights(self, ankles: list[Pose]) -> list[float]:
        pairs = zip(ankles, self._soles, strict=True)
        return [float(ankle.apply(sole.outline)[:, 2].min()) / self._leg for ankle, sole in pairs]

    def _is_a_walk(self, ankles: list[Pose], body: Place) -> bool:
        """One sole is down, and neither is high, far out, wrung, or across the other."""
        heights, feet = self._heights(ankles), [Place.below(ankle) for ankle in ankles]
        left, right = (body.offset_to(foot.point) / self._leg for foot in feet)
        return (
            min(heights) < _OFF_FLOOR
            and max(heights) < _HIGHEST
            and min(map(_tilt, ankles)) < _ON_TIPTOE
            and max(abs(left), abs(right)) < _REACH
            and left.imag > right.imag - _OFF_FLOOR
            and all(abs(wrap_angle(foot.heading - body.heading)) < _WRUNG for foot in feet)
        )


def _tilt(ankle: Pose) -> float:
    return math.acos(clamp(ankle.rotation[2, 2], -1, 1))


def _gap(start: Pose, end: Pose) -> _Gap:
    x, y, z = (end.position - start.position).tolist()
    return _Gap(complex(x, y), z, wrap_angle(heading(end.rotation) - heading(start.rotation)))
