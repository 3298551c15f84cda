"""Sets a person back on the floor where the capture's height drifts, as an inertial suit's or a video's does."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter

from ik_node.geometry.rotations import UP, Array
from ik_node.model.proportions import TYPICAL
from ik_node.model.roles import FEET, PELVIS
from ik_node.trajectory.person.contacts import PARTS, is_still, nearest_to
from ik_node.trajectory.person.person import Person
from ik_node.trajectory.scene import FLOOR
from ik_node.trajectory.series import derivative, runs, smoothed

_LEAST_STEP = 0.08  # metres. A lesser change of level from one footfall to the next is drift.
_FASTEST = 0.1  # m/s. What rises or sinks faster does not drift.
_UPRIGHT = 0.7 * TYPICAL.leg  # metres from an ankle up to the pelvis, of a leg that is stood on and does not dangle
_LEAST_STAND = 0.1  # seconds
_DRIFT_TIME = 0.5  # seconds over which it is smoothed


def without_drift(person: Person) -> Person:
    """The height of the foot that is stood on is a sum of sudden steps, which are kept, and of drift."""
    heights = _standing_heights(person)
    if not len(frames := np.flatnonzero(np.isfinite(heights))):
        return person
    drift = np.interp(np.arange(len(person)), frames, heights[frames] - _levels(heights[frames]))
    width = _DRIFT_TIME * person.rate
    drift = smoothed(median_filter(drift, 2 * round(width) + 1, mode="nearest"), width)
    return replace(person, positions=person.positions - drift[:, None, None] * UP)


def _standing_heights(person: Person) -> Array:
    """In each frame, the height of the lower sole if it is stood on, and else infinity."""
    heights = np.full((len(FEET), len(person)), np.inf)
    soles = np.array([nearest_to(FLOOR, person, part)[1] for part in PARTS[: len(FEET)]])
    for part, sole, standing in zip(PARTS[: len(FEET)], soles, heights, strict=True):
        is_level = np.abs(derivative(smoothed(sole, _LEAST_STAND * person.rate / 2), person.rate)) < _FASTEST
        is_upright = person.positions[:, PELVIS, 2] - person.positions[:, part.role, 2] > _UPRIGHT
        for stand in runs(is_still(person, part, FLOOR) & is_level & is_upright, _LEAST_STAND * person.rate):
            standing[stand] = sole[stand]
    return np.where(heights.min(0) < soles.min(0) + _LEAST_STEP / 2, heights.min(0), np.inf)


def _levels(heights: Array) -> Array:
    """What each height would be without drift. The lowest level is the floor, and a step returns to a known level."""
    changes, known = np.diff(heights, prepend=heights[0]), [0.0]
    levels = np.zeros(len(heights))
    for step in np.flatnonzero(np.abs(changes) > _LEAST_STEP):
        level = levels[step] + changes[step]
        nearest = min(known, key=lambda each: abs(each - level))
        if abs(nearest - level) > _LEAST_STEP:
            known.append(nearest := level)
        levels[step:] = nearest
    return np.asarray(levels - levels.min())
