"""Writes a joint table: `time`, the base's pose, then the joints; or a trainer's, which has no header and no time."""

import csv
import re
from pathlib import Path
from zlib import crc32

import numpy as np

from ik_node.formats.read.joint_table import is_our_header
from ik_node.formats.read.table import as_text
from ik_node.formats.tabular.text import lines_of
from ik_node.frame import BASE_NAMES
from ik_node.geometry.pose import POSE_FIELDS
from ik_node.trajectory.trajectory import Trajectory, continuous

_CHECKSUM = 8  # digits


def write_table(path: Path, motion: Trajectory, joints: list[int]) -> None:
    """In seconds, metres and radians. A `.tsv` has tabs between its cells, and any other name commas."""
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    columns = [*range(len(POSE_FIELDS)), *(len(POSE_FIELDS) + joint for joint in joints)]
    row = "%r" + f"{separator}%.8f" * len(columns) + "\n"
    with path.open("w", encoding="utf-8", newline="") as file:
        names = [as_text(motion.model.joint_names[joint]) for joint in joints]
        csv.writer(file, delimiter=separator, lineterminator="\n").writerow(["time", *BASE_NAMES, *names])
        for time, q in zip(motion.times, motion.q, strict=True):
            file.write(row % (float(time), *q[columns].tolist()))


def write_bare_table(path: Path, motion: Trajectory, joints: list[int]) -> None:
    """With no header and no time, as BeyondMimic's and mjlab's converters take it.

    It has no place for a name. So the last number of its first row goes on, past its eight decimals, with a checksum.
    """
    rows = np.hstack((motion.q[:, :3], continuous(motion.q[:, 3:7]), motion.positions[:, joints]))
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(_signed(",".join(f"{value:.8f}" for value in rows[0])))
        np.savetxt(file, rows[1:], "%.8f", ",")


def _signed(row: str) -> str:
    return f"{row}{crc32(row.encode()) % 10**_CHECKSUM:0{_CHECKSUM}}\n"


def is_our_table(path: Path) -> bool:
    """Whether ik_node wrote it: by its header and its eight decimals, or else by its checksum."""
    lines = (line.replace("\t", ",") for line in lines_of(path))
    if is_our_header(first := next(lines)):
        return bool(re.fullmatch(r"[^,]+(,-?\d+\.\d{8})+\n", next(lines)))
    return first == _signed(first[: -_CHECKSUM - 1])
