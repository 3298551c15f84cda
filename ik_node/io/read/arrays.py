"""Reads a .npz file without ever loading a pickle."""

import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from ik_node.errors import InputError, os_errors_as
from ik_node.geometry.rotations import Array

LARGEST_ARRAY = 10**9  # bytes
_RATES = (1.0, 2000.0)  # Hz


class Arrays:
    """Only the arrays that are asked for are read, so pickled ones beside them do no harm."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with os_errors_as(f"cannot read {path}"), ZipFile(path) as archive:
                self._sizes = {each.filename.removesuffix(".npy"): each.file_size for each in archive.infolist()}
        except BadZipFile:
            raise InputError(f"{path} is no .npz file, or is cut short") from None

    def find(self, *keys: str) -> str | None:
        """The first of these that it has."""
        return next((key for key in keys if key in self._sizes), None)

    def read(self, *keys: str) -> Array:
        """The first of these that it has, whatever it holds."""
        if (key := self.find(*keys)) is None:
            raise InputError(
                f"{self.path} has no array {' or '.join(map(repr, keys))}: it has {', '.join(self._sizes)[:200]}"
            )
        if self._sizes[key] > LARGEST_ARRAY:
            raise InputError(f"{self.path}: {key} is larger than the limit of {LARGEST_ARRAY // 10**9} GB")
        try:
            with np.load(self.path, allow_pickle=False) as archive:
                return np.asarray(archive[key])
        except (ValueError, OSError, EOFError, BadZipFile, zlib.error, MemoryError) as error:
            pickled = "is pickled, which can run code and is never loaded: save it as plain numbers"
            raise InputError(f"{self.path}: {key} {pickled if 'pickle' in str(error) else 'is damaged'}") from None

    def rows(self, *keys: str, widths: tuple[int, ...], count: int | None = None) -> Array:
        """Finite numbers with a row for each frame, which is flattened and must have one of these widths."""
        values, key = self.read(*keys), self.find(*keys)
        if values.ndim < 2 or not values.size or values[0].size not in widths or count not in (None, len(values)):
            wanted = f"({count or 'frames'}, {' or '.join(map(str, widths))})"
            raise InputError(f"{self.path}: {key} has the shape {values.shape}, and should have {wanted}")
        if values.dtype.kind not in "fiu":
            raise InputError(f"{self.path}: {key} should hold numbers, not {values.dtype}")
        values = values.reshape(len(values), -1).astype(float, copy=False)
        if not (is_sound := (np.abs(values) < 1e9).all(1)).all():
            raise InputError(
                f"{self.path}: frame {is_sound.argmin()} of {key} holds something that is not a finite number"
            )
        return values

    def rate(self, *keys: str) -> float:
        """Frames a second."""
        value = self.read(*keys)
        if value.size != 1 or value.dtype.kind not in "fiu" or not _RATES[0] <= value.item() <= _RATES[1]:
            wanted = "one number from {:g} to {:g}".format(*_RATES)
            raise InputError(
                f"{self.path}: {self.find(*keys)} is {str(value)[:30]}, and should be {wanted} frames a second"
            )
        return float(value.item())
