"""Finds when each part of a person rests on something, and on what.

A part rests where it is still. That is a contact if it is at the floor, the terrain or the object. Higher up, with no
mesh to go by, it is one if nothing else bears the body then, or if it lies level with another part that rests.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ik_node.geometry.rotations import FORWARD, LEVEL, ORIGIN, UP, Array, directions
from ik_node.geometry.segments import nearest_points
from ik_node.model.proportions import TYPICAL
from ik_node.model.roles import CHEST, FEET, HANDS, KNEES, PELVIS
from ik_node.trajectory.person.person import Person
from ik_node.trajectory.scene import FLOOR, Placed, Scene, Solid, Support
from ik_node.trajectory.series import PerFrame, derivative, dots, norms, runs, smoothed

NOISE_TIME = 0.02  # seconds over which a capture is smoothed before its speeds are judged
LEAST_STEP = 0.08  # metres. A lesser difference between two levels is the capture's error.
_STILL = 0.25  # m/s
_STILL_SHARE = 0.15  # of the pelvis's speed, which adds to that: a runner's foot is never quite still
_LEAST_STAY, _LEAST_UNSEEN_STAY = 0.07, 0.15  # seconds. A foot at the top of a jump is still for 0.05.
ROUGHNESS_TIME = 0.06  # seconds over which a normal is smoothed, as that of a scan flickers
_STEEPEST = 0.5  # the least z of the normal of a surface that bears a foot, a knee or the seat
_SAME_LEVEL, _SAME_SURFACE = 0.05, 0.5  # metres up and across, within which two parts are on one unseen surface
_OFF_BALANCE = 0.2  # metres from the trunk's middle to the supports below it, beyond which a still person sits
_LEAST_SLIDE = 0.45  # seconds; anything shorter may be a low hop, or a fall
_FOOT_DEPTH = 0.03  # metres. The heel and the ball are round, so that a foot can lie on its side or its instep.
_IN_FOOT = TYPICAL.sole + _FOOT_DEPTH * UP
_TOES = TYPICAL.sole[1] + 0.04 * FORWARD + 0.02 * UP  # about which a foot turns last as it leaves the floor


class Part(NamedTuple):
    """Something that a person can rest on. Lengths are a typical person's, in metres."""

    name: str
    role: int
    depth: float  # from its points out to what it rests on
    doubt: float  # the gap that still counts as touching, as captures and builds differ


PARTS: tuple[Part, ...] = (
    Part("left_foot", FEET[0], _FOOT_DEPTH, 0.06),
    Part("right_foot", FEET[1], _FOOT_DEPTH, 0.06),
    Part("left_hand", HANDS[0], 0.04, 0.08),
    Part("right_hand", HANDS[1], 0.04, 0.08),
    Part("left_knee", KNEES[0], 0.05, 0.08),
    Part("right_knee", KNEES[1], 0.05, 0.08),
    Part("seat", PELVIS, 0.09, 0.08),
)
FOOT_PARTS, HAND_PARTS, SEAT = slice(0, 2), slice(2, 4), 6


@dataclass(frozen=True, eq=False)
class Contacts(PerFrame):
    """Arrays of (frames, parts, ...). Where a part has no support, the last three are of the floor."""

    supports: Array  # what it touches
    rests: Array  # whether it is still on that too, and does not slide
    points: Array  # its own point that is nearest to the support
    gaps: Array  # metres from its skin to the support
    normals: Array

    @property
    def touches(self) -> Array:
        """(frames, parts)."""
        return np.asarray(self.supports != Support.NOTHING)


def find_contacts(person: Person, scene: Scene) -> Contacts:
    """The contacts in which a part rests."""
    shape = len(person), len(PARTS)
    points, normals = np.zeros((2, *shape, 3))
    contacts = Contacts(np.zeros(shape, np.int8), np.zeros(shape, bool), points, np.zeros(shape), normals)
    for index, part in enumerate(PARTS):
        for support, solid in scene.solids.items():
            points, gaps, normals = nearest_to(solid, person, part)
            is_nearer = ~contacts.rests[:, index] | (gaps < contacts.gaps[:, index])
            is_down = (gaps < part.doubt) & _can_bear(person, part, normals) & is_nearer
            rests = np.zeros(len(person), bool)
            for stay in runs(is_down & is_still(person, part, solid), _LEAST_STAY * person.rate):
                rests[stay] = True
            contacts.supports[rests, index] = support
            contacts.rests[rests, index] = True
            kept = rests | (solid is FLOOR)
            contacts.points[kept, index] = points[kept]
            contacts.gaps[kept, index] = gaps[kept]
            contacts.normals[kept, index] = normals[kept]
    if not scene.terrain:
        _add_unseen(contacts, person)
    return contacts


def add_slides(contacts: Contacts, may_slide: Array, rate: float) -> None:
    """In these frames, if no part rests, the lowest one touches the floor if it is near: something bears the body."""
    lowest = contacts.gaps.argmin(1)
    is_near = contacts.gaps.min(1) < LEAST_STEP
    for slide in runs(may_slide & is_near & ~contacts.touches.any(1), _LEAST_SLIDE * rate):
        contacts.supports[np.r_[slide], lowest[slide]] = Support.FLOOR


def nearest_to(solid: Solid, person: Person, part: Part) -> tuple[Array, Array, Array]:
    """In each frame: the part's point that is nearest to the solid, the gap under it, and the solid's normal."""
    points, frames = _points_of(person, part), np.arange(len(person))
    distances, normals = map(np.array, zip(*(solid.distances(each, frames) for each in points), strict=True))
    nearest = distances.argmin(0), frames
    normal = directions(smoothed(normals[nearest], ROUGHNESS_TIME * person.rate))
    return points[nearest], distances[nearest] - part.depth, normal


def is_still(person: Person, part: Part, solid: Solid) -> Array:
    """In each frame, whether the part hardly moves on the solid."""
    travel = _speeds(person.positions[:, PELVIS], solid, person.rate)
    return np.asarray(slowest_speeds(person, part, solid) < _STILL + _STILL_SHARE * travel)


def slowest_speeds(person: Person, part: Part, solid: Solid) -> Array:
    """In each frame, the m/s on the solid of the part's slowest point. That is zero for a foot that rolls or pivots."""
    paths = [*_points_of(person, part), *([person.point(part.role, _TOES)] if part.role in FEET else [])]
    return np.asarray(np.min([_speeds(path, solid, person.rate) for path in paths], 0))


def _speeds(path: Array, solid: Solid, rate: float) -> Array:
    if isinstance(solid, Placed):
        path = solid.size * solid.local(path, np.arange(len(path)))
    return norms(derivative(smoothed(path, NOISE_TIME * rate), rate))


def _points_of(person: Person, part: Part) -> Array:
    """(points, frames, 3): a heel and a ball, a wrist and a palm, or else a joint."""
    if part.role in HANDS:
        return np.array([person.positions[:, part.role], person.palm(HANDS.index(part.role))])
    return np.array([person.point(part.role, offset) for offset in (_IN_FOOT if part.role in FEET else [ORIGIN])])


def _add_unseen(contacts: Contacts, person: Person) -> None:
    """Adds the stays on benches, stairs and bars. The lowest are judged first, as they are likeliest to bear weight."""
    least = _LEAST_UNSEEN_STAY * person.rate
    stays = [
        (float(np.median(contacts.gaps[stay, index])), index, stay)
        for index, part in enumerate(PARTS)
        for stay in runs(is_still(person, part, FLOOR) & ~contacts.rests[:, index], least)
        if not contacts.rests[max(stay.start - 1, 0) : stay.stop + 1, index].any()
    ]
    heights = contacts.gaps.copy()
    for is_second_pass in (False, True):
        for level, index, stay in sorted(stays, key=lambda each: each[0]):
            if contacts.rests[stay, index].any() or np.ptp(heights[stay, index]) > 2 * _SAME_LEVEL:
                continue
            if is_second_pass:
                is_level = np.abs(heights[stay] - level) < _SAME_LEVEL
                is_near = norms(contacts.points[stay] - contacts.points[stay, index, None]) < _SAME_SURFACE
                bears = (contacts.rests[stay] & is_level & is_near).any(1)
            else:
                bears = _is_unsupported(contacts[stay], person[stay], index)
            if (bears & _can_bear(person[stay], PARTS[index], UP)).sum() >= least:
                contacts.supports[stay, index] = Support.TERRAIN if level > LEAST_STEP else Support.FLOOR
                contacts.rests[stay, index] = True
                contacts.gaps[stay, index] -= level * (level > LEAST_STEP)


def _can_bear(person: Person, part: Part, normals: Array) -> Array:
    """A hand presses on anything, and other parts on what is level. A knee does only if its shin does not hang down."""
    is_level = np.broadcast_to((normals[..., 2] > _STEEPEST) | (part.role in HANDS), len(person))
    if part.role not in KNEES:
        return is_level
    shin = person.positions[:, FEET[KNEES.index(part.role)]] - person.positions[:, part.role]
    return np.asarray(is_level & (dots(shin, normals) > -2 * _SAME_LEVEL))


def _is_unsupported(contacts: Contacts, person: Person, index: int) -> Array:
    """In each frame, whether the body needs this part: nothing else is down, or it would topple without its seat."""
    is_down = contacts.rests | (contacts.gaps < LEAST_STEP)
    is_down[:, index] = False
    if index != SEAT:
        is_low = contacts.gaps[:, index] < LEAST_STEP  # then it has as good a claim as any other that is low
        return np.asarray(~np.where(is_low[:, None], contacts.rests, is_down).any(1))
    middle = person.positions[:, [PELVIS, CHEST]].mean(1) * LEVEL
    first, second = np.triu_indices(len(PARTS))
    frames, pairs = np.nonzero(is_down[:, first] & is_down[:, second])
    starts, ends = (contacts.points[frames, each[pairs]] * LEVEL for each in (first, second))
    nearest, _ = nearest_points(starts, ends - starts, middle[frames], 0 * starts)
    distances = np.full(len(person), np.inf)  # from the lines between the supports
    np.minimum.at(distances, frames, norms(nearest - middle[frames]))
    thighs = dots(person.upper_bones[:, 2:], -UP).max(1)
    return np.asarray((distances > _OFF_BALANCE) & (thighs < np.sqrt(0.5)) & ~is_down[:, HAND_PARTS].any(1))
