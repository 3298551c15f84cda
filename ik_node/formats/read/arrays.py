"""Reads a .npz or .npy file without ever loading a pickle."""

import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy

from ik_node.errors import InputError, os_errors_as
from ik_node.geometry.rotations import Array
from ik_node.geometry.units import LARGEST_NUMBER, RATES

LARGEST_ARRAY = 200_000_000  # bytes in memory, where a number takes eight; 150,000 frames of SMPL-X
# NumPy reads an array's header as a Python literal.
_DAMAGE = ValueError, OSError, EOFError, RuntimeError, BadZipFile, zlib.error, SyntaxError, TokenError
LONE = "its array"  # the key of a .npy file


class Arrays:
    """Only the arrays that are asked for are read, so pickled ones beside them do no harm."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._read: set[str] = set()
        self._keys = [LONE]
        if path.suffix.lower() == ".npy":
            return
        try:
            with os_errors_as(f"cannot read {path}"), ZipFile(path) as archive:
                self._keys = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        except BadZipFile:
            raise InputError(f"{path} is no .npz file, or is cut short") from None

    def find(self, *keys: str) -> str | None:
        """The first of these that it has."""
        return next((key for key in keys if key in self._keys), None)

    def require(self, *keys: str) -> str:
        """The first of these that it has. Raises an InputError if it has none."""
        if (key := self.find(*keys)) is None:
            has = ", ".join(self._keys)[:200]
            raise InputError(f"{self.path} has no array {' or '.join(map(repr, keys))}: it has {has}")
        return key

    def unread(self) -> list[str]:
        """The keys whose arrays have not been read."""
        return [key for key in self._keys if key not in self._read]

    def shape(self, *keys: str) -> tuple[int, ...]:
        """Of the first of these that it has, which is not unpacked."""
        with self._opened(self.require(*keys)) as file:
            return _header(file)[0]

    def read(self, *keys: str) -> Array:
        """The first of these that it has, whatever it holds."""
        with self._opened(key := self.require(*keys)) as file:
            refuse_if_large(self.path, key, *_header(file))
            self._read.add(key)
            file.seek(0)
            return np.asarray(npy.read_array(file, allow_pickle=False))

    def rows(self, *keys: str, widths: tuple[int, ...], count: int | None = None) -> Array:
        """Finite numbers with a row for each frame, which is flattened and must have one of these widths."""
        values, key = self.read(*keys), self.require(*keys)
        if values.ndim < 2 or not values.size or values[0].size not in widths or count not in (None, len(values)):
            wanted = f"({count or 'frames'}, {' or '.join(map(str, widths))})"
            raise InputError(f"{self.path}: {key} has the shape {values.shape}, and should have {wanted}")
        return finite_rows(self.path, key, values)

    def rate(self, *keys: str) -> float:
        """Frames a second."""
        value = self.read(*keys)
        if value.size != 1 or value.dtype.kind not in "fiu" or not RATES[0] <= value.item() <= RATES[1]:
            wanted = "one number from {:g} to {:g}".format(*RATES)
            raise InputError(
                f"{self.path}: {self.find(*keys)} is {str(value)[:30]}, and should be {wanted} frames a second"
            )
        return float(value.item())

    @contextmanager
    def _opened(self, key: str) -> Iterator[IO[bytes]]:
        try:
            if key == LONE:
                with self.path.open("rb") as lone:
                    yield lone
            else:
                with ZipFile(self.path) as archive, archive.open(f"{key}.npy") as file:
                    yield file
        except _DAMAGE as error:
            pickled = "is pickled, which can run code and is never loaded: save it as plain numbers"
            raise InputError(f"{self.path}: {key} {pickled if 'pickle' in str(error) else 'is damaged'}") from None


def refuse_if_large(path: Path, key: str, shape: Sequence[int], item_size: int = 8) -> None:
    """Raises an InputError for an array that would take too much memory."""
    if (size := math.prod(shape) * max(item_size, 8)) > LARGEST_ARRAY:
        limit = f"the limit is {LARGEST_ARRAY // 10**6} MB. Cut it into shorter clips"
        raise InputError(f"{path}: {key} would take {size // 10**6} MB of memory, and {limit}")


def finite_rows(path: Path, key: str, values: Array) -> Array:
    """Each frame's values as a row of floats. Raises an InputError unless all are finite numbers."""
    if values.dtype.kind not in "fiu":
        raise InputError(f"{path}: {key} should hold numbers, not {values.dtype}")
    values = values.reshape(len(values), -1).astype(float, copy=False)
    if not (is_sound := ((values > -LARGEST_NUMBER) & (values < LARGEST_NUMBER)).all(1)).all():
        raise InputError(f"{path}: frame {is_sound.argmin()} of {key} holds something that is not a finite number")
    return values


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], int]:
    """The array's shape, and the bytes in one item."""
    read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, kind = read(file)
    return shape, kind.itemsize
