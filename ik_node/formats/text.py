"""Reads a text file line by line."""

from collections.abc import Iterator
from pathlib import Path

from ik_node.errors import InputError

LONGEST_LINE = 1_000_000  # characters


def lines_of(path: Path) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            while line := file.readline(LONGEST_LINE):
                if len(line) == LONGEST_LINE:
                    raise InputError(f"{path} has a line longer than the limit of {LONGEST_LINE:,} characters")
                yield line
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not text in UTF-8: save it as that") from None
