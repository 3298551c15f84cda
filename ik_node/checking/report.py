"""A batch's report: a table with a row for each clip, the failed ones first and then the worst."""

import csv
import math
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ik_node.errors import IkError
from ik_node.formats.output import Kind, atomic_open, printable
from ik_node.formats.read.table import as_text
from ik_node.formats.tabular.text import lines_of

REPORT = "report.csv"
A_REPORT = Kind("a report", lambda path: next(lines_of(path)).startswith("input,output,status,"))


class Entry(NamedTuple):
    """One clip of a report. One that failed has no output, an infinite severity, and its error as the reason."""

    name: str  # of the input
    output: Path | None
    severity: float
    reason: str
    time: float | None  # of its worst frame, in seconds


def ranked(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """In the report's order."""
    return sorted(rows, key=lambda row: -math.inf if "error" in row else -float(row.get("severity", 0)))


def write_report(folder: Path, rows: list[dict[str, Any]]) -> None:
    """Each row takes one line of UTF-8, whatever its files are called."""
    fullest = sorted(rows, key=len, reverse=True)
    columns = [*dict.fromkeys(name for row in fullest for name in row if name != "error"), "error"]
    with atomic_open(folder / REPORT) as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        for row in rows:
            writer.writerow(
                {key: as_text(printable(cell)) if isinstance(cell, str) else cell for key, cell in row.items()}
            )


def read_report(folder: Path) -> list[Entry]:
    """Those whose output is gone are left out. There are none if the report is missing or damaged."""
    # It names outputs from wherever the batch was run, so they are known by their ends.
    files = {printable(str(path.relative_to(folder))): path for path in folder.rglob("*")}
    with suppress(IkError, KeyError, TypeError, ValueError, AttributeError, csv.Error):
        entries = []
        for row in csv.DictReader(lines_of(folder / REPORT)):
            parts = row["output"].split(os.sep)
            ends = (os.sep.join(parts[start:]) for start in range(len(parts)))
            if row["error"]:
                entries.append(Entry(row["input"], None, math.inf, row["error"], None))
            elif output := next(filter(None, map(files.get, ends)), None):
                time = float(row["worst_time_s"]) if row.get("worst_time_s") else None
                entries.append(
                    Entry(row["input"], output, float(row["severity"]), row.get("reason", row["worst"]), time)
                )
        return entries
    return []
