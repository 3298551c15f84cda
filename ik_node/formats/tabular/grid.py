"""A table that is one matrix of numbers, such as a height map."""

import math
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ik_node.errors import InputError
from ik_node.formats.tabular.sheet import SEPARATORS, Row, Sheet, number
from ik_node.geometry.units import METRES, name_and_unit, unit_named

_LOOKAHEAD = 60  # rows, among which the titles end
_SAMPLED = 2000  # characters of a line that show its separator


def read_grid(path: Path, most: int) -> tuple[NDArray[np.float64], str]:
    """The matrix, of `most` numbers at most, and the unit of length that a title or the header states, if any.

    Titles, a header, and the row and column numbers that pandas and R write are left out.
    """
    sheet = Sheet(path)
    rows = sheet.rows(max(SEPARATORS, key=lambda separator: _share_of_numbers(sheet, separator)))
    opening = list(islice(rows, _LOOKAHEAD))
    width = next((len(_trimmed(row)) for row in reversed(opening) if not row.is_blank), 0)
    start = next((index for index, row in enumerate(opening) if not _is_title(row, width)), None)
    if start is None:
        raise InputError(f"{path} has no rows of numbers")
    titles, body = [_trimmed(row) for row in opening[:start]], [row for row in opening[start:] if not row.is_blank]
    if any([name_and_unit(cell.strip())[0].lower() for cell in title[-3:-1]] == ["x", "y"] for title in titles):
        raise InputError(f"{path} is a list of points. A height map has a row for each x and a column for each y")

    # Where both are numbered, the corner is empty.
    has_corner = len(body) > 1 and not body[0].cells[0].strip() and _counts(_trimmed(body[0])[1:], [])
    has_header = has_corner or (len(body) > 1 and _counts(_trimmed(body[0]), _trimmed(body[1])))
    data = [row.cells for row in body[has_header:] if len(row.cells) > 1]
    has_index = has_corner or _counts([cells[0] for cells in data], [cells[1] for cells in data])
    if has_corner and not _counts([cells[0] for cells in data], []):
        raise InputError(f"{path}, line {body[0].line}: the first cell is empty, and the rows are not numbered")
    stated = (unit_named(cell) or name_and_unit(cell.strip())[1] for title in titles for cell in title)
    unit = next((each for each in stated if each in METRES), "")
    first = opening.index(body[has_header])
    return _matrix(sheet, chain(opening[first:], rows), range(has_index, max(width, 1)), most), unit


def _matrix(sheet: Sheet, rows: Iterator[Row], columns: range, most: int) -> NDArray[np.float64]:
    values, gap, names = array("d"), 0, [f"column {column + 1}" for column in columns]
    for row in rows:
        if row.is_blank:
            gap = gap or row.line * (len(row.cells) >= columns.stop > 1)
            continue
        if gap:  # to leave it out would shift all the rest
            raise InputError(f"{sheet.path}, line {gap}: every cell is empty. Fill the row in, or delete it")
        if len(row.cells) < columns.stop or len(_trimmed(row)) > columns.stop:
            raise InputError(f"{sheet.path}, line {row.line}: {len(row.cells)} cells, but others have {columns.stop}")
        found = sheet.numbers(row, columns, names)
        if not all(map(math.isfinite, found)):
            name = names[int(np.isfinite(found).argmin())]
            raise InputError(f"{sheet.path}, line {row.line}: {name} has no value, and every cell needs one")
        values.extend(found)
        if len(values) > most:
            raise InputError(f"{sheet.path} has more than the limit of {most:,} numbers")
    return np.frombuffer(values).reshape(-1, len(columns))


def _share_of_numbers(sheet: Sheet, separator: str) -> float:
    """How well a separator splits the opening lines."""
    lines = [sheet.cells(line[:_SAMPLED], separator) for line in sheet.opening]
    return sum(sum(number(cell) is not None for cell in cells) / len(cells) for cells in lines if len(cells) > 1)


def _trimmed(row: Row) -> list[str]:
    cells = list(row.cells)
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _is_title(row: Row, width: int) -> bool:
    """A full row with one bad cell is no title: it is reported."""
    values = [number(cell) for cell in row.cells if cell.strip()]
    texts = values.count(None)
    return texts == len(values) or (texts > 0 and len(values) < width)


def _counts(cells: Sequence[str], beside: Sequence[str]) -> bool:
    """Whether these are 0, 1, 2, ... or 1, 2, 3, ..., and the cells `beside` them do not go on with that slope."""
    labels = [cell.strip() for cell in cells]
    if not any(labels == [str(first + index) for index in range(len(labels))] for first in (0, 1)):
        return False
    if len(labels) < 3 and not all("." in cell or "," in cell for cell in beside):
        return False
    steps = np.diff([number(cell) or 0.0 for cell in beside])
    return len(labels) > 1 and not (steps.size and np.median(steps) > 0.5)
