"""Reads back a motion that was solved: a joint table, our arrays, or a trainer's layout."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from ik_node.errors import IkError, InputError, unknown
from ik_node.formats.read.arrays import Arrays
from ik_node.formats.read.joint_plausibility import check_joints
from ik_node.formats.read.joint_table import JointTable, is_our_header
from ik_node.formats.read.recording import InputSettings, Recording
from ik_node.formats.tabular.text import lines_of
from ik_node.frame import BASE_NAMES, Frame
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import W_LAST, Array
from ik_node.geometry.units import LARGEST_NUMBER
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model

BARE_RATE = 30.0  # Hz, of a table that has no header and no time
_JOINT_KEYS = ("joint_positions", "joint_pos", "joint_angles")


class JointArrays(Recording):
    """As `JointTable`, from arrays with a row for each frame: the base's pose, and then these joints."""

    names = ()

    def __init__(self, times: Array, joints: list[str], rows: Array) -> None:
        self.columns = [*BASE_NAMES, *joints]
        self._times = times
        self._rows = rows

    def __iter__(self) -> Iterator[Frame]:
        for time, row in zip(self._times.tolist(), self._rows, strict=True):
            yield Frame(time, {}, joints=dict(zip(self.columns, row.tolist(), strict=True)))

    def __len__(self) -> int:
        return len(self._times)


def is_motion(path: Path) -> bool:
    """Whether it holds a model's joints, as our outputs do, and not a person or trackers."""
    with suppress(IkError):
        if path.suffix.lower() == ".npz":
            return bool(Arrays(path).find(*_JOINT_KEYS))
        if path.suffix.lower() in (".csv", ".tsv", ".txt"):
            return is_bare_table(path) or is_our_header(next(lines_of(path), ""))
    return False


def is_bare_table(path: Path) -> bool:
    """Whether it starts with numbers, of which the fourth to the seventh are a unit quaternion."""
    try:
        return bool(abs(np.linalg.norm(np.array(next(lines_of(path), "").split(","), float)[3:7]) - 1) < 1e-3)
    except ValueError:
        return False


def open_motion(path: Path, model: Model, settings: InputSettings) -> JointTable | JointArrays:
    """Its frames have only `joints`. A table's units are checked, unless the settings say not to."""
    if path.suffix.lower() == ".pkl":
        raise InputError(
            f"{path} is a pickle, which can run code and is never loaded: write the motion as .npz to look at it"
        )
    if path.suffix.lower() == ".npz":
        return _from_arrays(Arrays(path), model)
    if is_bare_table(path):
        return _from_bare_table(path, model)
    table = JointTable(path, model, settings)
    if settings.check:
        check_joints(table, model, settings)
    return table


def configuration_of(frame: Frame, model: Model, usual_base: Pose) -> Configuration:
    """A joint that the frame lacks is at zero, or follows the one that it mimics."""
    given = frame.joints
    base = Pose.from_values([given[name] for name in BASE_NAMES]) if BASE_NAMES[0] in given else usual_base
    if base is None or not all(abs(value) < LARGEST_NUMBER for value in given.values()):
        raise InputError(f"the row at {frame.time:g} s has an empty cell, or one that is no part of a pose")
    stated = np.array([name in given for name in model.joint_names], bool)
    positions = np.where(stated, [given.get(name, 0.0) for name in model.joint_names], model.neutral().positions)
    return Configuration.of(base, np.where(stated, positions, model.limits.coupled(positions)))


def _from_arrays(arrays: Arrays, model: Model) -> JointArrays:
    key, joints = arrays.find(*_JOINT_KEYS), list(map(str, arrays.read("joint_names").ravel()))
    for name in sorted(set(joints) - set(model.joint_names))[:1]:
        raise InputError(f"{arrays.path} is not for {model.name}: {unknown('joint', name, model.joint_names)}")
    positions = arrays.rows(*_JOINT_KEYS, widths=(len(joints), len(joints) + 7))[:, -len(joints) :]
    count = len(positions)

    def rows(name: str, width: int) -> Array:
        return arrays.rows(name, widths=(width,), count=count)

    if key == "joint_positions":
        base = rows("base_position", 3), rows("base_quaternion", 4)
        if (times := arrays.read("time")).shape != (count,) or times.dtype.kind != "f":
            raise InputError(f"{arrays.path}: time should be {count} numbers")
        return JointArrays(times, joints, np.hstack((*base, positions)))
    if key == "joint_angles":
        position, turn = rows("base_frame_pos", 3), rows("base_frame_wxyz", 4)
    elif model.is_mounted and not model.floating:  # the world is none of a simulator's bodies
        position, turn = np.zeros((count, 3)), np.tile([1.0, 0, 0, 0], (count, 1))
    else:
        bodies = arrays.read("body_names").ravel().tolist()
        if model.tree.base_link not in bodies:
            raise InputError(f"{arrays.path} is not for {model.name}: it has no body {model.tree.base_link!r}")
        body = bodies.index(model.tree.base_link)
        position = rows("body_pos_w", 3 * len(bodies)).reshape(count, -1, 3)[:, body]
        turn = rows("body_quat_w", 4 * len(bodies)).reshape(count, -1, 4)[:, body]
    times = np.arange(count) / arrays.rate("fps")
    return JointArrays(times, joints, np.hstack((position, turn[:, W_LAST], positions)))


def _from_bare_table(path: Path, model: Model) -> JointArrays:
    try:
        rows = np.loadtxt(lines_of(path), delimiter=",", ndmin=2)
    except ValueError as error:
        raise InputError(f"{path} is no table of numbers: {error}") from None
    if rows.shape[1] != (width := 7 + len(model.joint_names)):
        raise InputError(
            f"{path} has no header and {rows.shape[1]} columns, and {model.name}'s base and joints are {width}"
        )
    return JointArrays(np.arange(len(rows)) / BARE_RATE, list(model.joint_names), rows)
