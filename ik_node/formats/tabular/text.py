"""Reads a text file line by line."""

from collections.abc import Iterator
from pathlib import Path

from bs4 import UnicodeDammit

from ik_node.errors import InputError, os_errors_as

LONGEST_LINE = 1_000_000  # characters
_SAMPLE = 65_536  # bytes that show the encoding
_NOT_ASCII = bytes(range(128, 256))
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]  # of a file with no byte-order mark


def refuse_pipe(path: Path) -> None:
    """Raises for a pipe or a device. Inputs are read more than once, and a pipe would be empty the second time."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is a pipe or a device, which cannot be read twice: save it as a file first")


def lines_of(path: Path) -> Iterator[str]:
    """A file's lines with their newlines, read as they are needed. The encoding is detected."""
    refuse_pipe(path)
    with os_errors_as(f"cannot read {path}"):
        with path.open("rb") as binary:
            sample = binary.read(_SAMPLE).rstrip(_NOT_ASCII)  # it may end in half a character
        encoding = UnicodeDammit(sample, user_encodings=_ENCODINGS).original_encoding
        with path.open(encoding=encoding, errors="replace") as file:
            while line := file.readline(LONGEST_LINE):
                if len(line) == LONGEST_LINE:
                    raise InputError(f"{path} has a line longer than the limit of {LONGEST_LINE:,} characters")
                yield line.removeprefix("\N{BYTE ORDER MARK}")
