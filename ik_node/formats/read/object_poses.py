"""Reads an object's poses: holosoma's arrays, InterMimic's columns, or a tracker table."""

from pathlib import Path

import numpy as np

from ik_node.errors import InputError
from ik_node.formats.read.arrays import LONE, Arrays, finite_rows
from ik_node.formats.read.positions import TENSORS
from ik_node.formats.read.smpl_parameters import RATE_KEYS
from ik_node.formats.read.tensor_file import read_tensor
from ik_node.formats.read.tracker_table import TrackerTable
from ik_node.geometry.rotations import W_LAST, Array, to_quaternion

_INTERMIMIC_OBJECT = slice(318, 325)  # x, y, z, qx, qy, qz, qw
_SLACK = 1.5  # frames by which the poses may be longer or shorter than the capture
_UNIT = 0.01  # by which a quaternion's length may differ from 1


def read_object_poses(path: Path, count: int, rate: float) -> tuple[Array, Array, Array]:
    """Times from zero, positions, and x, y, z, w quaternions. They must last as a capture of `count` frames does."""
    times, rows = _read(path)
    if times is None and len(rows) != count:
        raise InputError(f"{path} has {len(rows)} poses of the object, and the capture has {count} frames")
    times = np.arange(count) / rate if times is None else times - times[0]
    steps, seconds = np.diff(times), (count - 1) / rate
    if (steps <= 0).any():
        raise InputError(f"{path}: the times of the object's poses must rise")
    if abs(times[-1] - seconds) > _SLACK * max(1 / rate, np.median(steps) if len(steps) else 0):
        own = f"{len(rows)} poses of the object last {times[-1]:.2f} s"
        raise InputError(f"{path}: {own}, and the capture's {count} frames at {rate:.4g} Hz last {seconds:.2f} s")
    if (is_wrong := np.abs(np.linalg.norm(rows[:, 3:], axis=1) - 1) > _UNIT).any():
        raise InputError(f"{path}: pose {is_wrong.argmax()} of the object has no unit quaternion")
    return times, rows[:, :3], rows[:, 3:]


def _read(path: Path) -> tuple[Array | None, Array]:
    """The times, if it has any, and rows of a position and a quaternion."""
    if (suffix := path.suffix.lower()) == ".npz":
        arrays = Arrays(path)
        positions = arrays.rows("object_pos_w", widths=(3,))
        rows = np.hstack([positions, arrays.rows("object_quat_w", widths=(4,), count=len(positions))[:, W_LAST]])
        return np.arange(len(rows)) / arrays.rate(*RATE_KEYS) if arrays.find(*RATE_KEYS) else None, rows
    if suffix in (".npy", *TENSORS):
        values = Arrays(path).read(LONE) if suffix == ".npy" else read_tensor(path)
        if values.ndim == 2 and len(values) and values.shape[1] >= _INTERMIMIC_OBJECT.stop:
            return None, finite_rows(path, "the object's poses", values[:, _INTERMIMIC_OBJECT])
    elif suffix in (".csv", ".tsv", ".txt"):
        table = TrackerTable(path)
        name = table.names[0] if len(table.names) == 1 else "object"
        if seen := [(frame.time, pose) for frame in table if (pose := frame.poses.get(name))]:
            rows = np.array([[time, *pose.position, *to_quaternion(pose.rotation)] for time, pose in seen])
            return rows[:, 0], rows[:, 1:]
    kinds = "a .npz of object_pos_w and object_quat_w, or a table of time and object.x to object.qw"
    raise InputError(f"{path} holds no poses of an object: give --poses {kinds}")
