"""Tables of numbers over time, as people and spreadsheets save them."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from ik_node.errors import InputError, unknown
from ik_node.formats.recording import SECONDS
from ik_node.formats.text import lines_of

FIELDS = ("x", "y", "z", "qx", "qy", "qz", "qw")
_MOST_TITLE_LINES = 50
_TIME_NAMES = ("time", "timestamp", "t")
_WITH_UNIT = re.compile(r"(.*?)\s*[(\[](\w+)[)\]]")
_MISSING = ("", "na", "n/a", "#n/a", "null", "none", "-")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(cell: str) -> str:
    """A spreadsheet would run a name that looks like a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


class Table:
    def __init__(self, path: Path, time_unit: str = "s") -> None:
        self.path = path
        self._header_line, self._separator, cells = self._find_header()
        self.columns, self._units = map(list, zip(*map(_name_and_unit, cells), strict=True))
        self._time = next(i for name in _TIME_NAMES for i, column in enumerate(self.columns) if column.lower() == name)
        self._seconds = self.unit(self._time, SECONDS, time_unit)
        self.columns[self._time] = ""  # as for any other that is not to be read
        for name, count in Counter(filter(None, self.columns)).items():
            if count > 1:
                raise InputError(f"{path} has {count} columns named {name!r}")

    def unit(self, column: int, factors: Mapping[str, float], usual: str) -> float:
        unit = self._units[column] or usual
        if unit not in factors:
            raise InputError(f"{self.path}, column {self.columns[column]!r}: {unknown('unit', unit, factors)}")
        return factors[unit]

    def __len__(self) -> int:
        return sum(1 for _ in self._records())

    def rows(self, columns: Sequence[int]) -> Iterator[tuple[float, list[float]]]:
        """The seconds, and these columns. An empty cell is NaN."""
        wanted, width = [self._time, *columns], len(self.columns)
        for line, cells in self._records():
            if len(cells) < width or any(map(str.strip, cells[width:])):
                raise InputError(f"{self.path}, line {line}: {len(cells)} cells, but the header has {width}")
            try:
                time, *values = [float(cells[column]) for column in wanted]
            except ValueError:
                has_points = any("." in cells[column] for column in wanted)
                time, *values = [self._number(cells[column], has_points, line, column) for column in wanted]
            if not math.isfinite(time):
                raise InputError(f"{self.path}, line {line}: the time is missing")
            yield time * self._seconds, values

    def _number(self, cell: str, has_points: bool, line: int, column: int) -> float:
        """Beside decimal points, a comma could only separate thousands, so it is not taken for one."""
        text = cell.strip().replace("\N{MINUS SIGN}", "-")
        try:
            return math.nan if text.lower() in _MISSING else float(text if has_points else text.replace(",", "."))
        except ValueError:
            name = self.columns[column] or "time"
            raise InputError(f"{self.path}, line {line}: {name} is {cell[:30]!r}, which is not a number") from None

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        for line, cells in self._split(islice(lines_of(self.path), self._header_line, None), self._separator):
            if any(map(str.strip, cells)) and not cells[0].startswith("# "):
                yield self._header_line + line, cells

    def _find_header(self) -> tuple[int, str, list[str]]:
        lines = list(islice(lines_of(self.path), _MOST_TITLE_LINES))
        found = []
        for number, line in enumerate(lines, 1):
            for separator in ",;\t| ":
                for _, cells in self._split([line.lstrip("# ")], separator):
                    if len(cells) > 1 and any(_name_and_unit(cell)[0].lower() in _TIME_NAMES for cell in cells):
                        found.append((separator != " ", sum(map(bool, cells)), -number, separator, cells))
        if not found:
            first = "".join(lines[:1]).strip()[:50]
            raise InputError(f"{self.path} needs a line of column names, one of them `time`. It starts with {first!r}")
        *_, number, separator, cells = max(found)  # a title may have the word too
        while not cells[-1].strip():
            cells.pop()
        return -number, separator, cells

    def _split(self, lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            yield from ((reader.line_num, cells) for cells in reader)
        except csv.Error as error:
            raise InputError(f"{self.path} is not a table: {error}") from None


def _name_and_unit(cell: str) -> tuple[str, str]:
    name = cell.strip().removeprefix("'")
    return (found[1], found[2].lower()) if (found := _WITH_UNIT.fullmatch(name)) else (name, "")
