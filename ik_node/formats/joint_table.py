"""Writes a joint table: `time`, the base's pose, then every movable joint."""

import csv
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ik_node.formats.output import whole_file
from ik_node.formats.tracker_table import FIELDS
from ik_node.model.kinematics import Configuration

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def joint_table(path: Path, joints: Sequence[str]) -> Iterator[Callable[[float, Configuration], None]]:
    """Gives a function that adds a row."""
    with whole_file(path) as file:
        # A spreadsheet would run a joint's name that looks like a formula.
        names = [f"'{name}" if name.startswith(_FORMULA_STARTS) else name for name in joints]
        csv.writer(file, lineterminator="\n").writerow(["time", *(f"base.{field}" for field in FIELDS), *names])
        row = "%r" + ",%.8f" * (len(FIELDS) + len(joints)) + "\n"

        def add(time: float, configuration: Configuration) -> None:
            file.write(row % (time, *configuration.q.tolist()))

        yield add
