"""Makes a motion's flights obey gravity, where the model can do that within its limits.

A jump that is scaled to a smaller body keeps its duration, so it falls too slowly. In each flight the body is shifted
so that its centre of mass follows the ballistic arc between the same two ends:

    c(t) = c_0 + (c_1 - c_0) t / T + z g t (T - t) / 2

That takes off faster. So the legs bend deeper before and after it, with the feet in place, and no velocity jumps.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import ndimage

from ik_node.geometry.rotations import UP, Array
from ik_node.geometry.units import GRAVITY
from ik_node.model.kinematics import Configuration
from ik_node.model.proportions import TYPICAL, measure
from ik_node.solver.bounds import Ranges
from ik_node.solver.solver import Solver
from ik_node.solver.tasks.centre_of_mass import CentreOfMassTask
from ik_node.solver.tasks.frame import OrientationTask, PoseTask
from ik_node.solver.tasks.task import Task
from ik_node.trajectory import measures
from ik_node.trajectory.keep_out import KeepOut
from ik_node.trajectory.trajectory import Trajectory

_IN_THE_AIR = 0.008  # metres above the floor
_OUT_OF_REACH = 0.1  # metres above the floor, at which a body that slows down is not yet landing
_SMOOTHING = 0.03  # seconds, of the acceleration
_FALLING = 0.4  # of the gravity that scaling leaves. Someone who hovers, hangs or stands on a box falls by less.
_RESTING = 0.25  # m/s, of a foot that stands on something
_REST_TIME = 0.15  # seconds; twice as long as a foot that falls freely can be that slow
_PUSH_TIME = 0.2  # seconds of stance that make up the difference in speed
_JOLT = 0.25  # m/s that a correction may add to the sharpest change of velocity in a frame
_CLOSE = 0.002  # metres that a correction may move a standing foot, or add to a depth


def with_ballistic_flights(motion: Trajectory, keep_out: KeepOut) -> tuple[Trajectory, int]:
    """The motion, which has a steady rate, and the number of flights that had to be left as they were."""
    model = motion.model
    if not (model.floating and model.anatomy and model.anatomy.legs and model.tree.mass and len(motion) > 2):
        return motion, 0
    flights, result, left = _flights(motion), replace(motion, q=motion.q.copy()), 0
    push = motion.frames_in(_PUSH_TIME)
    landings, take_offs = [0, *(end for _, end in flights)], [*(start for start, _ in flights), len(motion) - 1]
    for (start, end), landed, leaves in zip(flights, landings, take_offs[1:], strict=False):
        first, last = max(start - push, landed), min(end + push, leaves)
        before = result[first : last + 1]
        if (after := _corrected(before, start - first, end - first, keep_out)) is None:
            left += 1
        else:
            result.q[first : last + 1] = after.q
    return result, left


def _flights(motion: Trajectory) -> list[tuple[int, int]]:
    """The frames of each take-off and landing."""

    def traces(piece: Trajectory) -> dict[str, Array]:
        feet = np.stack([corners.mean(1) for corners in measures.sole_corners(piece)], 1)
        return {"centre": piece.centre_of_mass[:, 2], "lowest": measures.heights(piece).min(1), "feet": feet}

    centre, lowest, feet = motion.derived(traces).values()
    acceleration = np.pad(np.diff(centre, 2), 1, "edge") * motion.rate**2
    gravity = GRAVITY * measure(motion.model).hip_height / TYPICAL.hip_height
    is_falling = ndimage.gaussian_filter1d(acceleration, _SMOOTHING * motion.rate) < -_FALLING * gravity
    # A foot that rests stands on something, such as a bench. It is slow at the top of a jump too, but not for long.
    speeds = np.linalg.norm(np.diff(feet, axis=0), axis=2).min(1) * motion.rate
    is_slow = np.minimum(np.append(speeds, np.inf), np.append(np.inf, speeds)) < _RESTING
    is_standing = (is_slow & ~is_falling) | ndimage.binary_opening(is_slow, np.ones(motion.frames_in(_REST_TIME) + 1))
    is_clear = (lowest > _IN_THE_AIR) & ~is_standing
    # Smoothing blurs a flight's ends with the push and the landing, so it is grown back as far as nothing pushes.
    blurred = motion.frames_in(2 * _SMOOTHING) + 1
    is_free = is_clear & (is_falling | (acceleration < 0) | (lowest > _OUT_OF_REACH))
    is_flying = ndimage.binary_dilation(is_clear & is_falling, iterations=blurred, mask=is_free)
    spans = ndimage.find_objects(ndimage.label(is_flying)[0])
    return [(max(span.start - 1, 0), min(span.stop, len(motion) - 1)) for (span,) in spans]


def _corrected(motion: Trajectory, start: int, end: int, keep_out: KeepOut) -> Trajectory | None:
    """One flight between these frames, with the stances beside it. None if the model cannot do it."""
    times, centres = motion.times[start : end + 1, None] - motion.times[start], motion.centre_of_mass[start : end + 1]
    arc = np.linspace(centres[0], centres[-1], len(times)) + UP * GRAVITY * times * (times[-1] - times) / 2
    shifts = np.zeros((len(motion), 3))
    shifts[start : end + 1] = arc - centres
    shifts[:start] = -_eased(start)[::-1] * shifts[start + 1]
    shifts[end + 1 :] = -_eased(len(motion) - 1 - end) * shifts[end - 1]
    q, solver = motion.q.copy(), Solver(motion.model)
    q[start:end, :3] += shifts[start:end]
    reach = motion.model.limits.stated_speed / motion.rate
    for frame in (*range(start - 1, 0, -1), *range(end + 1, len(motion) - 1)):  # away from the flight
        solver.reset(Configuration(q[frame]))
        nearer = q[frame + 1 if frame < start else frame - 1, 7:]
        if (crouched := _crouched(solver, shifts[frame], (nearer - reach, nearer + reach), keep_out)) is None:
            return None
        q[frame] = crouched
    result = replace(motion, q=q)
    return result if _keeps_limits(motion, result, keep_out) else None


def _eased(frames: int) -> Array:
    """It leaves zero with a slope of one and no curvature, and is back at rest after that many frames."""
    steps = np.arange(1, frames + 1)[:, None]
    return np.asarray(steps * (1 - (steps / max(frames, 1)) ** 2) ** 2)


def _crouched(solver: Solver, shift: Array, ranges: Ranges, keep_out: KeepOut) -> Array | None:
    """The solver's pose with its centre of mass shifted by the legs, as far as `ranges` allow. None if a foot moves."""
    anatomy, kinematics, positions = solver.model.anatomy, solver.kinematics, solver.configuration.positions
    assert anatomy
    feet = [kinematics.pose(leg.end) for leg in anatomy.legs]
    tasks: list[Task] = [CentreOfMassTask(kinematics.centre_of_mass() + shift, 1.0, level=2)]
    tasks.append(OrientationTask(anatomy.pelvis, kinematics.pose(anatomy.pelvis).rotation, 0.5, level=2))
    lower, upper = positions.copy(), positions.copy()
    for leg, foot in zip(anatomy.legs, feet, strict=True):
        tasks.append(PoseTask(leg.end, foot, level=1))
        joints = list(leg.joints)
        lower[joints], upper[joints] = ranges[0][joints], ranges[1][joints]
    solution = solver.settle(tasks, keep_out.constraints, steps=12, within=1e-3, ranges=(lower, upper))
    for leg, foot, sole in zip(anatomy.legs, feet, anatomy.soles, strict=True):
        moves = solution.kinematics.pose(leg.end).apply(sole.outline) - foot.apply(sole.outline)
        if np.linalg.norm(moves, axis=1).max() > _CLOSE:
            return None
    return solution.configuration.q


def _keeps_limits(before: Trajectory, after: Trajectory, keep_out: KeepOut) -> bool:
    """Whether the joints keep their speeds, the legs take up the jolt, and no link sinks in deeper or flips."""
    jolts = [np.abs(np.diff(each.centre_of_mass, 2, axis=0)).max(initial=0) * each.rate for each in (before, after)]
    if jolts[1] > jolts[0] + _JOLT:
        return False
    speed = partial(measures.speed, top_speeds=before.model.limits.stated_speed)
    if (speed(after).values > np.maximum(speed(before).values, 1) + 1e-6).any():
        return False
    added = [each(after).values - each(before).values for each in (measures.floor, measures.flips)]
    return bool(np.max([*added, keep_out.depths(after) - keep_out.depths(before)]) <= _CLOSE)
