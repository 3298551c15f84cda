"""Gives a motion the timing that a file needs, within the limits that it was solved in."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Configuration
from ik_node.solver.solver import Solver
from ik_node.solver.tasks.frame import PoseTask
from ik_node.solver.tasks.posture import PostureTask
from ik_node.trajectory import measures
from ik_node.trajectory.keep_out import KeepOut
from ik_node.trajectory.trajectory import PIECE, USUAL_STEP, Trajectory

_LONGEST_GAP = 10.0  # seconds; a longer one is a jump of the clock
_ROUNDED = 0.1  # of a frame, by which a file's last time may fall short
_GRAZING = 0.001  # metres of overlap that are not worth solving for


def in_order(motion: Trajectory) -> Trajectory:
    """With times that rise from zero. A repeated time is dropped, and a jump of the clock counts as a usual step."""

    def pieces() -> Iterator[Trajectory]:
        time = -USUAL_STEP
        for piece, own in motion.pieces():
            steps = np.diff(piece.times, prepend=piece.times[0] - USUAL_STEP)[own]
            steps = np.where((steps >= 0) & (steps < _LONGEST_GAP), steps, 1 / motion.rate)
            steps[0] = steps[0] if own.start else USUAL_STEP
            times = np.cumsum(np.append(time, steps))[1:]
            yield replace(piece[own], times=times)[steps > 0]
            time = times[-1]

    return Trajectory.joined(motion.model, pieces(), motion.folder)


def whole_rate(rate: float) -> float:
    """The nearest whole number of Hz, for a motion that needs a steady rate and was given none."""
    return float(max(round(rate), 1))


def frames_within(seconds: float, rate: float) -> int:
    """How many frames at `rate` Hz a motion of that length has."""
    return int(seconds * rate + _ROUNDED) + 1


def resampled(motion: Trajectory, rate: float, keep_out: KeepOut) -> Trajectory:
    """A motion that is `in_order`, at `rate` Hz."""
    count = frames_within(motion.times[-1], rate)

    def pieces() -> Iterator[Trajectory]:
        last = motion.q[0]
        for start in range(0, count, PIECE):
            frames = np.arange(start, min(start + PIECE, count) + 1)  # with the next piece's first
            piece = _between(motion, frames / rate, last, keep_out)[:-1]
            last = piece.q[-1]
            yield piece

    return Trajectory.joined(motion.model, pieces(), motion.folder)


def _between(motion: Trajectory, times: Array, last: Array, keep_out: KeepOut) -> Trajectory:
    """Interpolates, which keeps the joints' ranges and speeds. `last` is the frame before the first of these.

    But the straight way between two poses may cut through the floor, the body or an obstacle. So a frame that goes
    deeper than the two that it lies between is moved out.
    """
    following = np.searchsorted(motion.times, times).clip(max=len(motion) - 1)
    solved, indices = np.unique([np.maximum(following - 1, 0), following], return_inverse=True)
    ends, (before, after) = motion[solved], indices.reshape(2, -1)
    spans = np.maximum(ends.times[after] - ends.times[before], 1e-12)
    shares = ((times - ends.times[before]) / spans).clip(0, 1)[:, None]
    q = ends.q[before] + shares * (ends.q[after] - ends.q[before])
    start, end = Rotation.from_quat(ends.q[before, 3:7]), Rotation.from_quat(ends.q[after, 3:7])
    q[:, 3:7] = (start * Rotation.from_rotvec(shares * (start.inv() * end).as_rotvec())).as_quat()
    result = replace(motion, times=times, q=q, contacts=ends.contacts[np.where(shares[:, 0] > 0.5, after, before)])

    def excess(depths: Array, at_ends: Array) -> Array:
        return np.asarray(depths - np.maximum(at_ends[before], at_ends[after]))

    for frame in np.flatnonzero(excess(keep_out.depths(result), keep_out.depths(ends))[:-1] > _GRAZING).tolist():
        q[frame] = _cleared(result, frame, np.array([q[frame - 1] if frame else last, q[frame + 1]]), keep_out)
        result = replace(result)  # without the body poses that it has cached
    q[:, 2] += excess(measures.floor(result).values, measures.floor(ends).values).clip(0)
    return replace(result)


def _cleared(motion: Trajectory, frame: int, neighbours: Array, keep_out: KeepOut) -> Array:
    """The nearest pose that keeps out, and that the joints can reach in time from its two neighbours."""
    model, pose = motion.model, Configuration(motion.q[frame])
    reach = np.maximum(model.limits.speed / motion.rate, np.abs(neighbours[:, 7:] - pose.positions))
    ranges = (neighbours[:, 7:] - reach).max(0), (neighbours[:, 7:] + reach).min(0)
    solver = Solver(model, pose)
    tasks = [PostureTask(pose.positions, half_life=0.0), PoseTask(model.site(model.tree.base_link), pose.base, level=1)]
    return solver.settle(tasks, keep_out.constraints, steps=12, within=1e-3, ranges=ranges).configuration.q
