"""Writes where a simulation's loose objects were: `time`, and then each one's pose, as a tracker table has them."""

import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from ik_node.formats.output import Kind, atomic_open
from ik_node.formats.tabular.text import lines_of
from ik_node.geometry.pose import POSE_FIELDS, Pose

_PREFIX = "object:"


def _is_ours(path: Path) -> bool:
    return next(lines_of(path)).startswith((f"time,{_PREFIX}", f'time,"{_PREFIX}'))


OBJECT_TABLE = Kind("a table of objects", _is_ours)


def object_table_of(output: Path) -> Path:
    """Beside the motion's own file."""
    return output.with_name(f"{output.stem}.objects.csv")


@contextmanager
def object_table(
    path: Path, names: Sequence[str], force: bool
) -> Iterator[Callable[[float, Mapping[str, Pose]], None]]:
    """Gives a function that adds a row. The file appears only if the block ends without an error."""
    with atomic_open(path, None if force else OBJECT_TABLE) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["time", *(f"{_PREFIX}{name}.{field}" for name in names for field in POSE_FIELDS)])
        yield lambda time, poses: writer.writerow([time, *(f"{v:.6f}" for name in names for v in poses[name].values())])
