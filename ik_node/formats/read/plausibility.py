"""Refuses a recording whose times, lengths or link targets cannot be right. Its result would be silently wrong."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from scipy.spatial.distance import pdist

from ik_node.errors import InputError
from ik_node.frame import TARGET_PREFIXES, Frame
from ik_node.geometry.axes import AXES
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import length
from ik_node.geometry.units import SECONDS
from ik_node.model.model import Model

FRAMES = 3000  # that are judged, from the start
_STEPS = (1e-4, 0.9)  # seconds between rows
_FEW = 3  # steps between rows, which may be key poses at any times
_STUCK = 0.75  # the share of changing rows that repeat a time; devices repeat a few
_WIDEST, _FASTEST = 4.0, 20.0  # metres and m/s, of an operator
HIGHEST = 20.0  # from the floor: metres for a person, and its own sizes for a model
_HEIGHT_ERROR, _CONVINCING = 0.1, 4.0  # model sizes from their usual heights; and times as far as in other axes


LENGTH_ADVICE = "If it is in centimetres or millimetres, set input.length to cm or mm"


def refuse(label: str, problem: str) -> None:
    """Raises an InputError if there is a problem."""
    if problem:
        raise InputError(f"{label}: {problem}. If it is right as it is, set input.check to false")


def size_of(model: Model) -> float:
    """The longest side of the box around the model's joints, in metres, and 0.5 at least."""
    return max(float(np.ptp(model.kinematics(model.neutral()).body_poses()[:, :3, 3], axis=0).max()), 0.5)


def time_problem(frames: Sequence[Frame], unit: str) -> str:
    """What is wrong with the times, which were read in `unit`. Empty if nothing is."""
    steps = np.diff([frame.time for frame in frames])
    if len(steps) > _FEW and (steps < 0).mean() > 0.25:
        return "its rows are not in the order of their times"
    stuck = sum(before.time == after.time and _has_moved(before, after) for before, after in pairwise(frames))
    if (len(steps) > _FEW and not steps.any()) or stuck > _STUCK * max(stuck + (steps > 0).sum(), _FEW):
        cause = "A spreadsheet rounds long numbers: save them with all their digits"
        return f"its time stands still, in {(steps == 0).sum()} of {len(frames)} rows. {cause}"
    if not (positive := steps[steps > 0]).size:
        return ""
    step = float(np.median(positive))
    if _STEPS[0] < step <= _STEPS[1] * (1 if len(positive) > _FEW else 1000):
        return ""
    fitting = [name for name, factor in SECONDS.items() if step / SECONDS[unit] * factor <= _STEPS[1]]
    if not fitting or fitting[0] == unit:
        return f"its rows are {step:g} seconds apart. `time` must be in one of {', '.join(SECONDS)}"
    advice = f"If `time` is in {fitting[0]}, set input.time to {fitting[0]}, or name the column `time ({fitting[0]})`"
    return f"its rows are {step:g} seconds apart. {advice}{'. A frame number is no time' * math.isclose(step, 1)}"


def _has_moved(before: Frame, after: Frame) -> bool:
    pairs = ((pose, other) for name, pose in before.poses.items() if pose and (other := after.poses.get(name)))
    return before.joints != after.joints or any(pose.values() != other.values() for pose, other in pairs)


def length_problem(samples: list[dict[str, Pose]], times: list[float], size: float) -> str:
    """A message if the poses are too far apart or too fast for a person, or for a model of `size` metres."""
    for is_link, widest, highest in ((False, _WIDEST, HIGHEST), (True, 10 * size, HIGHEST * size)):
        names = {name for sample in samples for name in sample if name.startswith(TARGET_PREFIXES) == is_link}
        groups = [[pose.position for name, pose in sample.items() if name in names] for sample in samples]
        spans = [np.median(pdist(group[:12])) for group in groups if len(group) > 1]
        if spans and np.median(spans) > widest:
            return f"its poses are {np.median(spans):.0f} m apart. {LENGTH_ADVICE}"
        # Which way is up is not known yet, but someone far away in two directions is still near the floor.
        alone = [np.abs(group[0]) for group in groups if len(group) == 1]
        if not spans and alone and (distance := np.median(np.max(alone, 1))) > highest:
            return f"its pose is {distance:.0f} m from the origin. {LENGTH_ADVICE}"
    speeds = [
        length(pose.position - before[name].position) / (end - start)
        for before, after, start, end in zip(samples, samples[1:], times, times[1:], strict=False)
        for name, pose in after.items()
        if name in before and end > start and not name.startswith(TARGET_PREFIXES)
    ]
    speed = np.median(speeds) if len(speeds) > 9 else 0.0
    return f"it moves at {speed:.0f} m/s. {LENGTH_ADVICE}" if speed > _FASTEST else ""


def up_problem(samples: list[dict[str, Pose]], given: str, heights: Mapping[str, float], size: float) -> str:
    """A message if link targets have another up axis. `heights` are those of the links at rest, in metres.

    A model may hang at any height, so being too high is no sign by itself: the links must also be in the wrong
    order from top to bottom, or down at the floor.
    """
    errors: dict[str, list[tuple[float, float, float]]] = {axes: [] for axes in AXES}
    for sample in samples:
        if names := sorted(heights.keys() & sample.keys()):
            positions, usual = np.array([sample[name].position for name in names]), [heights[name] for name in names]
            for axes, change in AXES.items():
                error = (found := positions @ change[2]) - usual
                errors[axes].append((np.abs(error).mean(), np.abs(error - error.mean()).mean(), found.min()))
    if not errors[given]:
        return ""
    means = {axes: np.mean(errors[axes], 0) for axes in AXES}
    (height_error, shape_error, lowest), least, better = means[given], _HEIGHT_ERROR * size, []
    for axes, (other_height_error, other_shape_error, _) in means.items():
        is_out_of_order = lowest < least or shape_error > max(least, 2 * other_shape_error)
        if is_out_of_order and height_error > max(least, _CONVINCING * other_height_error):
            better.append(axes)
    return f"its links are not upright in {given} axes. Set axes to {' or '.join(better)}" if better else ""
