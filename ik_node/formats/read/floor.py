"""Finds a capture's floor: the lowest level that the body rests on, with whichever part."""

from typing import NamedTuple

import numpy as np

from ik_node.geometry.rotations import Array, Vector, length
from ik_node.model.proportions import TYPICAL
from ik_node.model.roles import FEET, ROLES

# Metres from a typical person's joint to the floor, when they rest on that part.
_DEPTHS = {
    "foot": TYPICAL.ankle,
    "knee": 0.05,
    "pelvis": 0.09,
    "chest": 0.06,
    "head": 0.09,
    "elbow": 0.04,
    "hand": 0.03,
}
_ON_FLOOR = 0.15  # the share of its frames in which the body is at least as low as the floor is put
_LEAST_STEP = 0.08  # metres; a lesser difference between two levels is the capture's error
_DEPTH_ERROR = 0.15  # metres by which a back or a hand may seem lower than the soles on the same floor
_STILL, _LEAST_STAY = 0.5, 0.25  # m/s, and seconds in all, of a foot that shows a level
_LEAST_WALK, _STEEPEST = 0.25, 0.035  # metres within which no slope shows, and the most that is levelled
_FITS = 3  # of the slope, each to the frames that the one before put lowest


class Floor(NamedTuple):
    """The plane z = slope . (x, y) + height. A studio's floor is often a degree off level; a ramp is more."""

    slope: Vector
    height: float

    def under(self, points: Array) -> Array:
        """Its z below each of these points."""
        return np.asarray(points[..., :2] @ self.slope + self.height)


def find_floor(joints: Array, dt: float) -> Floor:
    """`joints` is (frames, roles, 3), in metres with z up, of a typical person. Frames are `dt` seconds apart."""
    undersides = joints - np.outer([_DEPTHS[role.rpartition("_")[2]] for role in ROLES], [0, 0, 1])
    slope: Vector = np.zeros(2)
    for _ in range(_FITS):
        contacts = _contacts(undersides, slope, dt)
        heights = contacts[:, 2] - contacts[:, :2] @ slope
        down = contacts[heights <= np.quantile(heights, 0.6)]
        xy, z = np.hsplit(down - down.mean(0), [2])
        slope = np.linalg.solve(xy.T @ xy / len(down) + _LEAST_WALK**2 * np.eye(2), z[:, 0] @ xy / len(down))  # ridge
    slope = slope if length(slope) < _STEEPEST else np.zeros(2)
    contacts = _contacts(undersides, slope, dt)
    return Floor(slope, float(np.quantile(contacts[:, 2] - contacts[:, :2] @ slope, _ON_FLOOR)))


def _contacts(undersides: Array, slope: Vector, dt: float) -> Array:
    """The body's lowest point, in those frames that show where the floor is."""
    heights = undersides[..., 2] - undersides[..., :2] @ slope
    parts, lowest = heights.argmin(1), heights.min(1)
    points = undersides[np.arange(len(parts)), parts]
    stay = max(round(_LEAST_STAY / dt), 1)  # frames

    # However long someone stays on a box, the floor is the lowest level that a foot has stood on.
    is_still = np.linalg.norm(np.diff(undersides[:, FEET], axis=0), axis=2) < _STILL * dt
    levels = np.sort(np.where(is_still, heights[1:, FEET], np.inf).min(1))
    is_down = lowest < (levels[stay - 1] + _LEAST_STEP if len(levels) >= stay else np.inf)

    # A sole's depth is known better than any other part's, so the feet decide if they share that level.
    level = np.quantile(lowest[is_down], _ON_FLOOR)
    is_on_foot = is_down & np.isin(parts, FEET) & (lowest < level + _DEPTH_ERROR)
    return np.asarray(points[is_down & np.isin(parts, FEET) if is_on_foot.sum() >= stay else is_down])
