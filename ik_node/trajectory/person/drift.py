"""Sets a person back on the floor where the capture's height drifts, as an inertial suit's or a video's does."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter

from ik_node.geometry.rotations import UP, Array
from ik_node.model.proportions import TYPICAL
from ik_node.model.roles import FEET, PELVIS
from ik_node.trajectory.person.contacts import LEAST_STEP, PARTS, is_still, nearest_to
from ik_node.trajectory.person.person import Person
from ik_node.trajectory.scene import FLOOR
from ik_node.trajectory.series import derivative, runs, smoothed

_USUAL, _FASTEST = 0.01, 0.1  # m/s of drift: while the person does not stand, and at most
_UPRIGHT = 0.7 * TYPICAL.leg  # metres from an ankle up to the pelvis, of a leg that is stood on and does not dangle
_LEAST_STAND = 0.1  # seconds
_DRIFT_TIME = 0.5  # seconds over which it is smoothed


def without_drift(person: Person) -> Person:
    """The drift is the height of a foot that stands on the floor. A step up is sudden, and is kept."""
    heights = _standing_heights(person)
    if not (frames := _on_floor(heights, person.rate)):
        return person
    drift = np.interp(np.arange(len(person)), frames, heights[frames])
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
    return np.where(heights.min(0) < soles.min(0) + LEAST_STEP / 2, heights.min(0), np.inf)


def _on_floor(heights: Array, rate: float) -> list[int]:
    """The frames in which the person stands on the lowest level, which is followed from one footfall to the next."""
    standing = np.flatnonzero(np.isfinite(heights))
    unseen = np.diff(standing, prepend=standing[:1]) / rate
    frames: list[int] = []
    for frame, allowed in zip(standing.tolist(), (LEAST_STEP + _USUAL * unseen).tolist(), strict=True):
        rise = heights[frame] - heights[frames[-1]] if frames else 0.0
        if rise < -allowed:  # what seemed to be the floor was a box
            frames.clear()
        if rise < allowed:
            frames.append(frame)
    return frames
