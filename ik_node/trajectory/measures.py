"""The one definition of each thing that can be wrong with a motion, in metres, radians and seconds.

Each takes a trajectory whose times rise without a gap, and gives a value for each frame. The floor is z = 0.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from ik_node.geometry.rotations import UP, Array
from ik_node.geometry.segments import nearest_points
from ik_node.geometry.units import GRAVITY
from ik_node.model.model import Model
from ik_node.model.proportions import TYPICAL
from ik_node.model.tree import from_se3
from ik_node.motion.clearance import capsules_of
from ik_node.motion.wheels import footprint
from ik_node.trajectory.trajectory import USUAL_STEP, Trajectory

HALF_STRIDE = 0.5  # seconds: a walking step. No measure looks further to either side of a frame.
HOVERING = 0.03  # metres above the floor, which is more than a capture's error
_STILL = 0.1  # m/s, of the centre of mass. A slow walk is three times as fast.
_SWAY_TIME = 0.2  # seconds, in which a body that stands off balance would be seen to tip
_HOVER_TIME = 0.5  # seconds. No runner is in the air for so long.
_TOUCHING = 0.015  # metres above the floor, for a body of human size
_SLIP_TIME = 0.25  # seconds over which slip is averaged, so that a foot that lands is no fault
_LURCH_TIME = 0.04  # seconds: long enough to hide a capture's noise, and about a frame of the slowest
_FALLING = 1.0  # m/s2. A jump that is scaled to the smallest robots still falls faster.
_QUICKEST_TURN = np.radians(60)  # of a link, in a usual step
_HEADINGS = np.radians(np.arange(0, 360, 2))  # which miss the outline of a stride by under 1 cm
_DIRECTIONS = np.array([np.cos(_HEADINGS), np.sin(_HEADINGS)])
_MOST_PAIRS = 200_000  # of capsules that are compared at a time, which bounds the memory


class Measure(NamedTuple):
    """For each frame, the worst value, and the name of the joint or link that has it."""

    values: Array
    places: Array


def _worst(values: Array, names: list[str] | tuple[str, ...] = ("",)) -> Measure:
    """From (frames, names) values, of which those below zero are no fault."""
    values = np.column_stack([np.zeros(len(values)), values])
    return Measure(values.max(1), np.array(["", *names], object)[values.argmax(1)])


def _nothing(motion: Trajectory) -> Measure:
    return _worst(np.zeros(len(motion)))


def _steps(motion: Trajectory, values: Array) -> tuple[Array, Array]:
    """For each frame, the change in the values since the frame before, and the seconds that it took."""
    before = motion.around(1)[0]
    return values - values[before], np.diff(motion.times, prepend=motion.times[0] - USUAL_STEP)[:, None]


def limits(motion: Trajectory) -> Measure:
    """How far a joint is past its range."""
    ranges = motion.model.limits
    return _worst(
        np.maximum(ranges.lower - motion.positions, motion.positions - ranges.upper), motion.model.joint_names
    )


def speed(motion: Trajectory, top_speeds: Array) -> Measure:
    """A joint's speed since the frame before, as a share of its top speed. No central difference is higher."""
    changes, seconds = _steps(motion, motion.positions)
    return _worst(np.abs(changes) / seconds / top_speeds, motion.model.joint_names)


def flips(motion: Trajectory) -> Measure:
    """How far a knee or an elbow is bent backward, or a link has turned beyond what a step allows."""
    model, rotations = motion.model, motion.body_poses[..., :3, :3]
    limbs = model.anatomy.arms + model.anatomy.legs if model.anatomy else ()
    backward = [(limb.straight - motion.positions[:, limb.hinge]) * limb.flexion for limb in limbs]
    changes, seconds = _steps(motion, rotations)
    turns = 2 * np.arcsin(np.sqrt(np.einsum("fbij,fbij->fb", changes, changes) / 8).clip(0, 1))
    allowed = _QUICKEST_TURN * np.sqrt(np.maximum(seconds / USUAL_STEP, 1))  # slow recordings move further in a step
    names = [model.joint_names[limb.hinge] for limb in limbs] + _body_names(model)
    return _worst(np.column_stack([*backward, turns - allowed]), names)


def jumps(motion: Trajectory) -> Measure:
    """How far a link is from where its last step's velocity would have taken it, within a usual step."""
    changes, seconds = _steps(motion, motion.body_poses[..., :3, 3])
    errors = np.linalg.norm(_steps(motion, changes / seconds[..., None])[0], axis=2) * np.minimum(seconds, USUAL_STEP)
    errors[:2] = 0
    return _worst(errors, _body_names(motion.model))


def lurch(motion: Trajectory) -> Measure:
    """The change in the centre of mass's velocity, in a short time T, that neither gravity nor the floor can cause.

    The floor pushes up, and sideways by no more than that. So it is the distance from that cone of the impulse

        (c(t + T) - 2 c(t) + c(t - T)) / T + z g T

    which leaves out a hard landing, and finds a body that is thrown.
    """
    if not motion.model.floating:
        return _nothing(motion)
    times, path = motion.times, motion.centre_of_mass
    ends = sum(
        np.array([np.interp(times + by, times, axis) for axis in path.T]).T for by in (-_LURCH_TIME, _LURCH_TIME)
    )
    is_inside = np.minimum(times - times[0], times[-1] - times) >= _LURCH_TIME
    impulse = (ends - 2 * path) / _LURCH_TIME + UP * GRAVITY * _LURCH_TIME
    sideways, upward = np.linalg.norm(impulse[:, :2], axis=1), impulse[:, 2]
    distance = np.where(upward < -sideways, np.hypot(sideways, upward), (sideways - upward) / np.sqrt(2))
    return _worst(distance * is_inside)


def slip(motion: Trajectory) -> Measure:
    """The speed of the slowest corner of a sole that is on the floor, averaged over a short time.

    A sole counts for less the higher it is above the other, or a foot that swings low would be taken to slide.
    """
    if not (soles := sole_corners(motion)):
        return _nothing(motion)
    touching, before = _touching(motion.model), motion.around(1)[0]
    ground = hover(motion).values.clip(max=HOVERING)[:, None]  # or a body could glide, too low to be said to hover
    slips, lowest = np.zeros((2, len(soles), len(motion)))
    for side, corners in enumerate(soles):
        changes, seconds = _steps(motion, corners[..., :2])
        height = np.maximum(corners[..., 2], corners[before, :, 2]) - ground
        slowest = np.where(height < touching, np.linalg.norm(changes, axis=2) / seconds, np.inf).min(1)
        slips[side] = np.nan_to_num(slowest, posinf=0)
        lowest[side] = height.min(1).clip(0, touching)
    slips *= 1 - (lowest - lowest.min(0)) / touching
    return _worst(uniform_filter1d(slips.max(0), motion.frames_in(_SLIP_TIME) | 1))


def floor(motion: Trajectory) -> Measure:
    """How far a link is below the floor. A fixed base does not say where that is."""
    return _worst(-heights(motion), _body_names(motion.model)) if motion.model.floating else _nothing(motion)


def hover(motion: Trajectory) -> Measure:
    """The height that all of a body on legs keeps above the floor for some time, without falling."""
    if not _stands(motion.model):
        return _nothing(motion)
    half = motion.frames_in(_HOVER_TIME / 2)
    is_falling = motion.rate_of(motion.rate_of(motion.centre_of_mass[:, 2]), half) < -_FALLING
    return _worst(minimum_filter1d(heights(motion).min(1), 2 * half + 1, mode="nearest") * ~is_falling)


def overlap(motion: Trajectory) -> Measure:
    """How deep two of the model's capsules are in each other, beyond what they are at rest."""
    capsules, names = capsules_of(motion.model), _body_names(motion.model)
    (first, second), least = capsules.pairs, capsules.least_distances()
    ends = capsules.in_world(motion.body_poses)
    starts, spans, middles = ends[:, :, 0], ends[:, :, 1] - ends[:, :, 0], ends.mean(2)
    reaches = least + np.linalg.norm(spans[0], axis=1)[capsules.pairs].sum(0) / 2  # of their middles, if they touch
    found, size = _nothing(motion), max(_MOST_PAIRS // max(len(least), 1), 1)
    for start in range(0, len(motion), size):
        apart = middles[start : start + size].take(first, 1) - middles[start : start + size].take(second, 1)
        frames, pairs = np.nonzero(np.einsum("fpi,fpi->fp", apart, apart) < reaches**2)
        one, other = (start + frames, first[pairs]), (start + frames, second[pairs])
        points, others = nearest_points(starts[one], spans[one], starts[other], spans[other])
        depths = least[pairs] - np.linalg.norm(points - others, axis=1)
        for index in sorted(np.flatnonzero(depths > 0), key=depths.__getitem__):
            bodies = capsules.bodies[capsules.pairs[:, pairs[index]]]
            found.values[start + frames[index]] = depths[index]
            found.places[start + frames[index]] = " and ".join(names[body] for body in bodies)
    return found


def imbalance(motion: Trajectory) -> Measure:
    """How far the centre of pressure is outside the feet, or the centre of mass outside the wheels.

    A walk is never in static balance, so it is judged a stride at a time. A body that hardly moves is judged sooner.
    """
    model, centres = motion.model, motion.centre_of_mass
    if wheels := footprint(model):
        centres = motion.in_base(centres - motion.q[:, :3])
        return _worst(-(centres[:, :2] @ wheels.normals.T + wheels.offsets).min(1))
    if not (_stands(model) and model.tree.mass):
        return _nothing(motion)
    corners = np.concatenate(sole_corners(motion), 1)
    # A body that lies down or hovers is judged on its lowest corners.
    is_down = corners[..., 2] < corners[..., 2].min(1, keepdims=True).clip(0) + _touching(model)
    support = np.full((len(motion), len(_HEADINGS)), -np.inf)  # how far the soles reach in each direction
    for corner, down in zip(corners.swapaxes(0, 1), is_down.T, strict=True):
        support[down] = np.maximum(support[down], corner[down, :2] @ _DIRECTIONS)
    speeds = np.linalg.norm(motion.rate_of(centres), axis=1)
    is_still = maximum_filter1d(speeds, 2 * motion.frames_in(HALF_STRIDE) + 1) < _STILL
    return _worst(
        np.where(is_still, _unsupported(motion, support, _SWAY_TIME), _unsupported(motion, support, HALF_STRIDE))
    )


def _unsupported(motion: Trajectory, support: Array, seconds: float) -> Array:
    """How far the mean centre of pressure is outside the hull of the support, over these seconds to either side.

    The centre of pressure is always under a foot, so its mean is inside that hull. For a centre of mass c at height z,

        mean = (g mean(c) + mean(d/dt (z' c - z c'))) / (g + mean(z''))
    """
    half = min(motion.frames_in(seconds), (len(motion) - 1) // 2)
    place, height = np.hsplit(motion.centre_of_mass, [2])
    rise = motion.rate_of(height)
    moves, steps = _steps(motion, place)
    mean = motion.rate_of(np.cumsum((place - moves / 2) * steps, 0), half) if half else place
    moment = GRAVITY * mean + motion.rate_of(rise * place - height * motion.rate_of(place), half)
    force = GRAVITY + motion.rate_of(rise, half)
    outside = moment / np.maximum(force, _FALLING) @ _DIRECTIONS - maximum_filter1d(support, 2 * half + 1, 0)
    is_borne = force[:, 0] > GRAVITY / 2  # in a long flight, nothing presses on the floor
    whole = np.arange(len(motion)).clip(half, len(motion) - 1 - half)  # the nearest frame with all that time around it
    return np.asarray((outside.max(1) * is_borne)[whole])


def lean(motion: Trajectory) -> Measure:
    """The angle of the trunk from upright, for a humanoid on wheels or a fixed base."""
    if motion.model.floating or not (anatomy := motion.model.anatomy):
        return _nothing(motion)
    return _worst(np.arccos(motion.in_base(motion.poses([anatomy.chest])[:, 0, :3, 2])[:, 2].clip(-1, 1)))


def sole_corners(motion: Trajectory) -> list[Array]:
    """For each leg that a model stands on, the (frames, corners, 3) outline of its sole."""
    if not ((anatomy := motion.model.anatomy) and _stands(motion.model)):
        return []
    ankles = motion.poses([leg.end for leg in anatomy.legs]).swapaxes(0, 1)
    return [
        sole.outline @ ankle[:, :3, :3].swapaxes(1, 2) + ankle[:, None, :3, 3]
        for sole, ankle in zip(anatomy.soles, ankles, strict=True)
    ]


@lru_cache(maxsize=1)  # several measures ask for it
def heights(motion: Trajectory) -> Array:
    """(frames, bodies): the height of each body's lowest point; infinite for the world, and for a body with no link."""
    upward = motion.body_poses[:, :, 2]
    lowest = np.full(upward.shape[:2], np.inf)
    for body, points in _surfaces(motion.model).items():
        lowest[:, body] = (upward[:, body, :3] @ points).min(1) + upward[:, body, 3]
    return lowest


@lru_cache(maxsize=8)
def _surfaces(model: Model) -> dict[int, Array]:
    """By body, (3, n) points. Of a link without a shape, only its joint's centre is known."""
    tree, anatomy = model.tree, model.anatomy
    kinds = "collisions", "visuals"  # as the solvers have it: the G1's hand has no collision shape
    clouds = {body: np.unique(tree.surface(body, kinds), axis=0) for body in tree.moving_bodies if tree.links_of(body)}
    for leg, sole in zip(anatomy.legs, anatomy.soles, strict=True) if anatomy else ():
        clouds[leg.end.body] = np.vstack([clouds[leg.end.body], from_se3(leg.end.placement).apply(sole.outline)])
    return {body: np.ascontiguousarray(each.T) if len(each) else np.zeros((3, 1)) for body, each in clouds.items()}


@lru_cache(maxsize=8)
def _body_names(model: Model) -> list[str]:
    return [next(iter(model.tree.links_of(body)), "") for body in range(model.tree.pinocchio.njoints)]


def _stands(model: Model) -> bool:
    return bool(model.floating and model.anatomy and model.anatomy.legs)


def _touching(model: Model) -> float:
    assert model.anatomy
    return _TOUCHING * min(1, model.anatomy.legs[0].length / TYPICAL.leg)
