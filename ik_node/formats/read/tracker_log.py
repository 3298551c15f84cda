"""Writes a tracker table as it happens. Whatever stops it, the file has every row so far."""

import csv
from pathlib import Path

from ik_node.errors import InputError, os_errors_as
from ik_node.formats.output import atomic_open
from ik_node.formats.read.table import as_text
from ik_node.formats.read.tracker_table import GRIPS
from ik_node.formats.tabular.text import lines_of
from ik_node.frame import Frame
from ik_node.geometry.pose import POSE_FIELDS

_MOST_NAMES = 128


class TrackerLog:
    """A new tracker table. The file is created at once, so that a second recorder is refused before any pose."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in (".csv", ".txt"):
            raise InputError(f"a recording is a tracker table, so name it .csv, not {path}")
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(",".join(["time", *GRIPS]) + "\n")
        except FileExistsError:
            raise InputError(f"{path} exists, and a recording is never written over") from None
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        self.path = path
        self.names = list[str]()
        self.rows = 0

    def close(self) -> None:
        """Deletes the file if no row was written."""
        if not self.rows:
            self.path.unlink(missing_ok=True)

    def add(self, frame: Frame) -> None:
        """Appends a row, in metres and seconds. A tracker that is new gets columns, empty in the earlier rows."""
        if new := [name for name in frame.poses if name not in self.names][: _MOST_NAMES - len(self.names)]:
            self._widen(new)
        cells = [f"{frame.time:.6f}"]
        cells += [f"{frame.grips[side]:.3f}" if side in frame.grips else "" for side in GRIPS.values()]
        for pose in map(frame.poses.get, self.names):
            cells += [f"{value:.6f}" for value in pose.values()] if pose else [""] * len(POSE_FIELDS)
        with os_errors_as(f"cannot write {self.path}"), self.path.open("a", encoding="utf-8") as file:
            file.write(",".join(cells) + "\n")
        self.rows += 1

    def _widen(self, names: list[str]) -> None:
        """Rewrites the file with columns for these new trackers."""
        self.names += names
        with atomic_open(self.path) as file:
            header = [as_text(f"{' '.join(name.split())}.{field}") for name in self.names for field in POSE_FIELDS]
            csv.writer(file, lineterminator="\n").writerow(["time", *GRIPS, *header])
            if self.rows:
                next(lines := lines_of(self.path))
                file.writelines(line.rstrip("\n") + "," * len(POSE_FIELDS) * len(names) + "\n" for line in lines)
