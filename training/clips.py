"""Captured motion: joint tables, each beside the `person.urdf` of the one who performed it."""

import gzip
import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.model.proportions import Proportions, measure
from ik_node.model.roles import ROLES, SIDES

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
    tables = sorted(path for path in folder.rglob("*.csv*") if path.with_name("person.urdf").exists())
    if not tables:
        raise SystemExit(f"{folder} holds no joint table with a person.urdf beside it")
    return tables


def listing(folder: Path) -> list[str]:
    """The SHA-256 and name of every file that training reads from `folder`, as lines of `sha256sum`."""
    tables = find_tables(folder)
    files = sorted({*tables, *(table.with_name("person.urdf") for table in tables)})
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
    model = Model.load(path.with_name("person.urdf"))
    person, matrices = measure(model), part_matrices(model, read_table(path, model))
    return Clip(matrices[..., :3, 3] / person.head_height, matrices[..., :3, :3], person.with_head_height(1))
