"""Makes a whole motion's flights obey gravity.

A jump that is scaled to a smaller body keeps its duration, so it falls too slowly. In each flight the body is shifted
so that its centre of mass follows the ballistic arc between the same two ends:

    c(t) = c_0 + (c_1 - c_0) t / T + z g t (T - t) / 2

That takes off faster. So the legs bend deeper before and after it, with the feet in place, and no velocity jumps.
"""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import UP, Array
from ik_node.geometry.smoothing import smoothstep
from ik_node.geometry.units import GRAVITY
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.model.proportions import TYPICAL, measure
from ik_node.model.tree import BASE_BODY
from ik_node.solver.constraints.floor import FloorPoints
from ik_node.solver.solver import Solver
from ik_node.solver.tasks.centre_of_mass import CentreOfMassTask
from ik_node.solver.tasks.frame import OrientationTask, PoseTask
from ik_node.solver.tasks.task import Task

_IN_THE_AIR = (0.008, 0.05)  # metres: above the first a body may be flying, and at the second a foot goes with it
_SMOOTHING = 0.03  # seconds, of the acceleration
_FALLING = 0.4  # of the gravity that scaling leaves. Someone who hovers, hangs or stands on a box falls by less.
_RESTING, _REST_TIME = 0.25, 0.1  # m/s, and the seconds for which a foot is slower than that if it rests
_TOO_QUICK = 0.5  # a flight that is this much higher than its arc is from a sped-up capture, and is left as it is
_PUSH_TIME = 0.2  # seconds of stance that make up the difference in speed


def with_ballistic_flight(model: Model, rate: float, configurations: Array) -> Array:
    """`configurations` has each frame's `Configuration.q`. Frames that are not near a flight stay as they are."""
    if not (model.floating and model.anatomy and model.anatomy.legs and model.tree.mass and len(configurations) > 2):
        return configurations
    kinematics, centres, poses = model.kinematics(model.neutral()), [], []
    for q in configurations:
        centres.append(kinematics.at(Configuration(q)).centre_of_mass())
        poses.append(kinematics.body_poses()[:, :3])
    soles, others = _heights(model, np.array(poses), rate)
    gravity = GRAVITY * measure(model).hip_height / TYPICAL.hip_height
    falling = ndimage.gaussian_filter1d(np.gradient(np.gradient(np.array(centres)[:, 2])) * rate**2, _SMOOTHING * rate)
    is_clear = np.minimum(soles.min(1), others) > _IN_THE_AIR[0]
    # Smoothing blurs a flight's ends with the push and the landing, so it is grown back as far as the body is clear.
    blurred = round(2 * _SMOOTHING * rate) + 1
    is_flying = ndimage.binary_dilation(is_clear & (falling < -_FALLING * gravity), iterations=blurred, mask=is_clear)
    shifts, result = np.zeros((len(centres), 3)), configurations.copy()
    for first, shift in _shifts(np.array(centres), is_flying, rate):
        shifts[first : first + len(shift)] += shift
    is_free = is_flying & (soles.min(1) + shifts[:, 2] > 0)  # or else the legs must be drawn up
    shifts[:, 2] = np.maximum(shifts[:, 2], -others.clip(0))  # a hand on the floor leaves no room to crouch
    result[is_free, :3] += shifts[is_free]
    solver = Solver(model)
    for frame in np.flatnonzero(shifts.any(1) & ~is_free):
        solver.reset(Configuration(configurations[frame]))
        result[frame] = _crouched(solver, shifts[frame], soles[frame])
    return result


def _heights(model: Model, poses: Array, rate: float) -> tuple[Array, Array]:
    """Of each sole, and of the lowest link that is no part of a foot, from each frame's body poses.

    A foot that rests has none, as it must be standing on something.
    """
    assert model.anatomy
    tree, legs, others = model.tree, model.anatomy.legs, [np.full(len(poses), np.inf)]
    upward, ankles = poses[:, :, 2], poses[..., 3][:, [leg.end.body for leg in legs]]
    speeds = ndimage.maximum_filter1d(
        np.linalg.norm(np.gradient(ankles, axis=0), axis=2) * rate, round(_REST_TIME * rate) | 1, 0
    )
    soles = [
        (upward[:, leg.end.body] @ leg.end.placement.homogeneous @ np.insert(sole.outline, 3, 1, axis=1).T).min(1)
        for leg, sole in zip(legs, model.anatomy.soles, strict=True)
    ]
    feet = {joint + 2 for leg in legs for joint in (leg.hinge, *leg.end_joints)}  # with the shins, which reach as low
    for body in range(BASE_BODY, len(tree.joints) + 2):
        if feet.isdisjoint(tree.ancestry(body)):
            points = np.vstack([np.zeros(3), (surface := tree.surface(body))[:: len(surface) // 200 + 1]])
            others.append((upward[:, body, :3] @ points.T).min(1) + upward[:, body, 3])
    return np.column_stack(soles) * (speeds > _RESTING), np.min(others, 0)


def _shifts(centres: Array, is_flying: Array, rate: float) -> Iterator[tuple[int, Array]]:
    """Runs of the centre of mass's shift, each with its first frame: for each flight, and the stances beside it."""
    flights = [
        (max(span.start - 1, 0), min(span.stop, len(centres) - 1))
        for (span,) in ndimage.find_objects(ndimage.label(is_flying)[0])
    ]
    landings, take_offs = [0, *(end for _, end in flights)], [*(start for start, _ in flights), len(centres) - 1]
    for (start, end), landed, leaves in zip(flights, landings, take_offs[1:], strict=False):
        times = np.arange(end - start + 1)[:, None] / rate
        rise = UP * GRAVITY * times * (times[-1] - times) / 2
        shift = np.linspace(centres[start], centres[end], len(times)) + rise - centres[start : end + 1]
        if -shift[:, 2].min() > _TOO_QUICK * rise.max() + _IN_THE_AIR[0]:
            continue
        yield start, shift
        before, after = (_eased(min(round(_PUSH_TIME * rate), frames)) for frames in (start - landed, leaves - end))
        yield start - len(before), -before[::-1] * shift[1]
        yield end + 1, -after * shift[-2]


def _eased(frames: int) -> Array:
    """It leaves zero with a slope of one and no curvature, and is back at rest after that many frames."""
    steps = np.arange(1, frames)[:, None]
    return np.asarray(steps * (1 - (steps / frames) ** 2) ** 2)


def _crouched(solver: Solver, shift: Array, sole_heights: Array) -> Array:
    """The solver's pose with its centre of mass shifted by the legs alone. A foot that is down stays where it is."""
    model, kinematics, positions = solver.model, solver.kinematics, solver.configuration.positions
    assert model.anatomy
    tasks: list[Task] = [CentreOfMassTask(kinematics.centre_of_mass() + shift, 1.0, level=2)]
    tasks.append(OrientationTask(model.anatomy.pelvis, kinematics.pose(model.anatomy.pelvis).rotation, 0.5, level=2))
    lower, upper = positions.copy(), positions.copy()
    for leg, height in zip(model.anatomy.legs, sole_heights, strict=True):
        foot = Pose(shift * smoothstep(height, *_IN_THE_AIR)) @ kinematics.pose(leg.end)
        tasks.append(PoseTask(leg.end, foot, level=1, orientation_level=2))
        lower[list(leg.joints)], upper[list(leg.joints)] = -np.inf, np.inf
    floor = [
        FloorPoints(leg.end, sole.outline) for leg, sole in zip(model.anatomy.legs, model.anatomy.soles, strict=True)
    ]
    return solver.settle(tasks, floor, steps=12, within=1e-3, ranges=(lower, upper)).configuration.q
