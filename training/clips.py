"""Captured motion: files as they are published, or joint tables beside the `person.urdf` of their performer."""

import gzip
import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.interpolate import make_interp_spline

from ik_node.formats.read.capture import CAPTURES, Capture
from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.model.proportions import Proportions, measure
from ik_node.model.roles import CHEST, PELVIS, ROLES, SIDES
from ik_node.operator.body import limb_roots

RATE = 60
POINTS = (*ROLES, *(f"{side}_{part}" for part in ("shoulder", "hip") for side in SIDES))


@dataclass(frozen=True)
class Clip:
    """The poses of `POINTS` at `RATE`, in heights of the person's head."""

    positions: Array  # (frames, points, 3)
    rotations: Array  # (frames, points, 3, 3)
    person: Proportions

    def __len__(self) -> int:
        return len(self.positions)

    def frames(self, indices: Array) -> "Clip":
        return replace(self, positions=self.positions[indices], rotations=self.rotations[indices])


def find_tables(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*.csv*") if path.with_name("person.urdf").exists())


def find_clips(folder: Path) -> list[Path]:
    captures = sorted(path for path in folder.rglob("*") if path.suffix.lower() in CAPTURES)
    if not (found := captures + find_tables(folder)):
        raise SystemExit(f"{folder} holds no capture, and no joint table with a person.urdf beside it")
    return found


def listing(folder: Path) -> list[str]:
    """The SHA-256 and name of every file that training reads from `folder`, as lines of `sha256sum`."""
    files = sorted({*find_clips(folder), *(table.with_name("person.urdf") for table in find_tables(folder))})
    return [f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.relative_to(folder).as_posix()}" for file in files]


def read_table(path: Path, model: Model) -> list[Configuration]:
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
        names = file.readline().strip().split(",")
        table = np.loadtxt(file, delimiter=",", ndmin=2)
    if abs(np.diff(table[:, 0]).mean() * RATE - 1) > 0.01:
        raise SystemExit(f"{path} is not at {RATE} Hz")
    columns = [*range(1, 8), *map(names.index, model.joint_names)]
    return [Configuration(row) for row in table[:, columns].copy()]


def part_matrices(model: Model, motion: list[Configuration]) -> Array:
    """(frames, points, 4, 4)."""
    parts = model.anatomy.parts() if model.anatomy else {}
    kinematics = model.kinematics(motion[0])
    frames = []
    for configuration in motion:
        kinematics.update(configuration)
        frames.append([kinematics.placement(parts[point]).homogeneous for point in POINTS])
    return np.array(frames)


def load(path: Path) -> Clip:
    person, positions, rotations = _from_capture(path) if path.suffix.lower() in CAPTURES else _from_table(path)
    return Clip(positions / person.head_height, rotations, person.with_head_height(1))


def _from_table(path: Path) -> tuple[Proportions, Array, Array]:
    model = Model.load(path.with_name("person.urdf"))
    matrices = part_matrices(model, read_table(path, model))
    return measure(model), matrices[..., :3, 3], matrices[..., :3, :3]


def _from_capture(path: Path) -> tuple[Proportions, Array, Array]:
    """By the reader that `ik-node solve` uses, which finds the bones, the units, the up axis and the floor."""
    capture = Capture(path)
    assert capture.calibration is not None
    person, times, positions, rotations = capture.calibration.operator, [], [], []
    for frame in capture:
        poses = [pose for role in ROLES if (pose := frame.poses[role])]
        times.append(frame.time)
        positions.append([*(pose.position for pose in poses), *limb_roots(poses, person)])
        rotations.append([poses[index].rotation for index in (*range(len(ROLES)), CHEST, CHEST, PELVIS, PELVIS)])
    wanted = np.arange(times[0], times[-1], 1 / RATE)
    return person, make_interp_spline(times, positions)(wanted), make_interp_spline(times, rotations)(wanted)
