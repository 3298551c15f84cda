"""A table of named columns over time."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from ik_node.errors import InputError, unknown
from ik_node.formats.tabular.sheet import SEPARATORS, Row, Sheet, number
from ik_node.geometry.units import SECONDS, name_and_unit, unit_named

_TIME_NAMES = ("time", "timestamp", "t")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_FIXED_DECIMALS = 5  # from which a column's width is taken for a program's doing, and not for chance
_log = logging.getLogger(__name__)


def as_text(cell: str) -> str:
    """The cell with a leading apostrophe if a spreadsheet would otherwise run it as a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


class Table:
    """Finds a file's header, time column and units. `columns` has the names without their units.

    Names in `literal`, such as `elbow[0]`, are taken whole.
    """

    def __init__(self, path: Path, time_unit: str = "s", literal: Iterable[str] = ()) -> None:
        self.path = path
        self._sheet = Sheet(path)
        self._has_warned = False
        self._header_line, self._separator, headings = self._find_header()
        whole = {name.lower() for name in literal}
        split = [(each, "") if each.lower() in whole else name_and_unit(each) for each in headings]
        self.columns, self._units = map(list, zip(*split, strict=True))
        names = [column.lower() for column in self.columns]
        if (time := next((name for name in _TIME_NAMES if name in names), None)) is None:
            raise InputError(f"{path} has no column `time`")
        self._time = names.index(time)
        self._read_units_row()
        self._seconds = self.unit(self._time, SECONDS, time_unit)
        self.columns[self._time] = ""  # as for any other that is not to be read
        for (name, _), count in Counter(zip(self.columns, map(_index, self._units), strict=True)).items():
            if name and count > 1:
                raise InputError(f"{path} has {count} columns named {name!r}")

    def unit(self, column: int, factors: Mapping[str, float], usual: str) -> float:
        """What to multiply a column by for SI units. It is in the `usual` unit unless the file states another."""
        unit = self._units[column] or usual
        if unit not in factors:
            raise InputError(f"{self.path}, column {self.columns[column]!r}: {unknown('unit', unit, factors)}")
        return factors[unit]

    def __len__(self) -> int:
        return sum(1 for _ in self._whole_rows())

    def rows(self, columns: Sequence[int]) -> Iterator[tuple[float, list[float]]]:
        """Each row's time in seconds, and its values in these columns as written. An empty cell is NaN."""
        wanted, width = [self._time, *columns], len(self.columns)
        names = [self.columns[column] or "time" for column in wanted]
        for row in self._whole_rows():
            if len(row.cells) < width or any(map(str.strip, row.cells[width:])):
                raise InputError(f"{self.path}, line {row.line}: {len(row.cells)} cells, but the header has {width}")
            time, *values = self._sheet.numbers(row, wanted, names)
            if not math.isfinite(time):
                raise InputError(f"{self.path}, line {row.line}: the time is missing")
            yield time * self._seconds, values

    def _filled_rows(self) -> Iterator[Row]:
        return (row for row in self._sheet.rows(self._separator, self._header_line) if not row.is_blank)

    def _whole_rows(self) -> Iterator[Row]:
        """A full disk or a crash cuts the last row off, between its cells or inside the last one."""
        widths = set[int]()  # in decimals, of the last column so far
        for row in self._filled_rows():
            decimals = len(row.cells[-1].partition(".")[2])
            is_clipped = len(widths) == 1 and min(widths) >= max(_FIXED_DECIMALS, decimals + 2)
            if row.is_ended or not widths or not (len(row.cells) < len(self.columns) or is_clipped):
                widths.add(decimals)
                yield row
            elif not self._has_warned:
                self._has_warned = True
                _log.warning("%s, line %d: the last row is cut short, and is left out", self.path, row.line)

    def _read_units_row(self) -> None:
        """Loggers and lab software put the units in a row of their own, under the names."""
        row = next(self._filled_rows(), None)
        if row and not any(map(_is_value, row.cells)) and any(unit_named(cell) or cell == "-" for cell in row.cells):
            self._header_line = row.line
            for column, cell in enumerate(row.cells[: len(self._units)]):
                self._units[column] = self._units[column] or unit_named(cell) or cell.strip(" ()[]-")

    def _find_header(self) -> tuple[int, str, list[str]]:
        found = []
        for line_number, line in enumerate(self._sheet.opening, 1):
            for separator in SEPARATORS:
                cells = [cell.strip().removeprefix("'") for cell in self._sheet.cells(line.lstrip("# "), separator)]
                if len(cells) > 1 and any(name_and_unit(cell)[0].lower() in _TIME_NAMES for cell in cells):
                    found.append((separator != " ", sum(map(bool, cells)), -line_number, separator, cells))
        if not found:
            first = "".join(self._sheet.opening[:1]).strip()[:50]
            raise InputError(f"{self.path} needs a line of column names, one of them `time`. It starts with {first!r}")
        *_, line_number, separator, cells = max(found)  # a title may have the word too
        while not cells[-1]:
            cells.pop()
        return -line_number, separator, cells


def _is_value(cell: str) -> bool:
    """A 1 is the unit of a quaternion."""
    return (value := number(cell)) is not None and math.isfinite(value) and cell.strip() != "1"


def _index(unit: str) -> str:
    """`force[0]` and `force[1]` are two columns, but `x [m]` and `x [cm]` are one twice."""
    return unit if unit.isdigit() else ""
