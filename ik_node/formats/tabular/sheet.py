"""The one reader of tables: it splits rows into cells, and turns cells into numbers."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ik_node.errors import InputError
from ik_node.formats.tabular.text import lines_of

SEPARATORS = ",;\t| "
_MOST_TITLE_LINES = 50
_MISSING = ("", "na", "n/a", "#n/a", "null", "none", "-")
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]$|N/A$|#+$)")  # but not a spreadsheet's #N/A, #DIV/0! or ####


class Row(NamedTuple):
    """One row of a sheet, split into cells."""

    line: int  # from 1
    cells: list[str]
    is_ended: bool  # by a newline, as the last row of a file that was cut short is not

    @property
    def is_blank(self) -> bool:
        """Whether every cell is empty or white space."""
        return not any(map(str.strip, self.cells))


class Sheet:
    """A text file of cells. `opening` has its first lines, in which to look for the header and the separator."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.opening = list(islice(lines_of(path), _MOST_TITLE_LINES))
        if any("\0" in line for line in self.opening[:2]):
            raise InputError(f"{path} is not plain text. If it is compressed or a workbook, save it as .csv")

    def cells(self, line: str, separator: str) -> list[str]:
        """Splits one line into its cells."""
        return next(self._split([line], separator, 0)).cells

    def rows(self, separator: str, after: int = 0) -> Iterator[Row]:
        """The rows below line number `after`, without comments. They are read as they are needed."""
        for row in self._split(islice(lines_of(self.path), after, None), separator, after):
            if row.cells and not _COMMENT.match(row.cells[0]):
                yield row

    def numbers(self, row: Row, columns: Sequence[int], names: Sequence[str]) -> list[float]:
        """These cells of a row. An empty one is NaN. `names` has one for each of `columns`, for the message."""
        try:
            return [float(row.cells[column]) for column in columns]
        except ValueError:
            has_points = any("." in row.cells[column] for column in columns)
        values = []
        for column, name in zip(columns, names, strict=True):
            if (value := number(cell := row.cells[column], has_points)) is None:
                raise InputError(f"{self.path}, line {row.line}: {name} is {cell[:30]!r}, which is not a number")
            values.append(value)
        return values

    def _split(self, lines: Iterable[str], separator: str, after: int) -> Iterator[Row]:
        last = ""
        reader = csv.reader(((last := line) for line in lines), delimiter=separator, skipinitialspace=True)
        try:
            for cells in reader:
                yield Row(after + reader.line_num, cells, last.endswith("\n"))
        except csv.Error as error:
            raise InputError(f"{self.path} is not a table: {error}") from None


def number(cell: str, has_points: bool = False) -> float | None:
    """NaN for a missing value, and None for text. In a row that `has_points`, a comma is no decimal comma."""
    text = cell.strip().replace("\N{MINUS SIGN}", "-")
    try:
        return math.nan if text.lower() in _MISSING else float(text if has_points else text.replace(",", "."))
    except ValueError:
        return None
