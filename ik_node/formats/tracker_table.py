"""Reads a tracker table: `time`, then NAME.x .y .z .qx .qy .qz .qw for each tracker."""

import csv
import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ik_node.errors import InputError
from ik_node.geometry.pose import Pose
from ik_node.tracking.frame import Frame

FIELDS = ("x", "y", "z", "qx", "qy", "qz", "qw")


class TrackerTable:
    """Frames are read as they are needed, so a recording of any length takes the same memory."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        _, header = next(self._rows(), (0, []))
        self._header = [cell.strip() for cell in header]
        for name, count in Counter(self._header).items():
            if count > 1 and name:
                raise InputError(f"{self.path} has {count} columns named {name!r}")
        if "time" not in self._header:
            first = ",".join(header)[:50]
            raise InputError(f"{self.path} must start with comma-separated names, one of them `time`, not {first!r}")
        self._time = self._header.index("time")
        poses = [column.rpartition(".") for column in self._header if column not in ("time", "")]
        if stray := [name + dot + field for name, dot, field in poses if not name or field not in FIELDS]:
            raise InputError(f"{self.path}: column {stray[0]!r} is neither `time` nor NAME.{', .'.join(FIELDS)}")
        self._columns = {name: [self._column(f"{name}.{field}") for field in FIELDS] for name, _, _ in poses}
        if not self._columns:
            raise InputError(f"{self.path} has no tracker columns, such as head.x")

    @property
    def names(self) -> list[str]:
        return list(self._columns)

    def __len__(self) -> int:
        return sum(1 for _ in self._rows()) - 1

    def __iter__(self) -> Iterator[Frame]:
        rows = self._rows()
        next(rows)
        for line, cells in rows:
            if len(cells) != len(self._header):
                raise InputError(
                    f"{self.path}, line {line}: {len(cells)} cells, but the header has {len(self._header)}"
                )
            values = [self._number(cell, line, column) for column, cell in zip(self._header, cells, strict=True)]
            if not math.isfinite(values[self._time]):
                raise InputError(f"{self.path}, line {line}: the time is missing")
            poses = {name: Pose.from_values([values[i] for i in columns]) for name, columns in self._columns.items()}
            yield Frame(values[self._time], poses)

    def _column(self, name: str) -> int:
        if name not in self._header:
            raise InputError(f"{self.path} has no column {name!r}")
        return self._header.index(name)

    def _number(self, cell: str, line: int, column: str) -> float:
        try:
            return float(cell.strip() or "nan")
        except ValueError:
            raise InputError(f"{self.path}, line {line}: {column} is {cell[:30]!r}, which is not a number") from None

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        try:
            with self.path.open(encoding="utf-8-sig", newline="") as file:
                reader = csv.reader(file)
                yield from ((reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from None
        except (UnicodeDecodeError, csv.Error):
            raise InputError(f"{self.path} is not CSV text in UTF-8") from None
