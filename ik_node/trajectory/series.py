"""Small tools for arrays whose first axis is time, at a steady rate."""

from dataclasses import fields, replace
from typing import Any, TypeVar

import numpy as np
from scipy import ndimage

from ik_node.geometry.rotations import Array

Rows = TypeVar("Rows", bound="PerFrame")


class PerFrame:
    """A dataclass whose arrays have a row for each frame. Indexing it takes those frames."""

    def __getitem__(self: Rows, frames: slice | Array | tuple[slice, Array]) -> Rows:
        own: Any = self
        values = {field.name: getattr(self, field.name) for field in fields(own)}
        rows = {name: each[frames] for name, each in values.items() if isinstance(each, np.ndarray | PerFrame)}
        taken: Rows = replace(own, **rows)
        return taken


def smoothed(values: Array, frames: float) -> Array:
    """By a Gaussian of that standard deviation. A steady motion goes on past the ends, so it is not slowed there."""
    margin = int(4 * frames) + 1
    padded = np.pad(values, [(margin, margin)] + [(0, 0)] * (values.ndim - 1), "reflect", reflect_type="odd")
    return np.asarray(ndimage.gaussian_filter1d(padded, frames, axis=0)[margin:-margin])


def derivative(values: Array, rate: float) -> Array:
    """Central differences, per second. That of a single frame is zero."""
    return np.asarray(np.gradient(values, axis=0) * rate) if len(values) > 1 else np.zeros_like(values)


def runs(flags: Array, least: float = 0) -> list[slice]:
    """The unbroken stretches of true frames that are `least` frames long or more."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return [slice(start, stop) for start, stop in edges.tolist() if stop - start >= least]


def nearest_true(flags: Array) -> tuple[Array, Array]:
    """For each frame, how many frames away the nearest true one is, and which it is. With none, infinitely many."""
    if not flags.any():
        return np.full(len(flags), np.inf), np.arange(len(flags))
    distances, (indices,) = ndimage.distance_transform_edt(~flags, return_indices=True)
    return distances, indices


def dots(first: Array, second: Array) -> Array:
    """The dot products of vectors along the last axis."""
    return np.asarray(np.einsum("...i,...i->...", first, second))


def norms(vectors: Array) -> Array:
    """The lengths of vectors along the last axis."""
    return np.asarray(np.sqrt(dots(vectors, vectors)))


def turned(rotations: Array, vectors: Array) -> Array:
    """Each vector (..., 3) times its rotation (..., 3, 3)."""
    return np.asarray(np.einsum("...ij,...j->...i", rotations, vectors))


def small_turns(rotations: Array, others: Array) -> Array:
    """axis * sin(angle) of the turn from each of the `others` to its rotation, in the world's axes."""
    turns = rotations @ others.swapaxes(-1, -2)
    return np.asarray((turns[..., [2, 0, 1], [1, 2, 0]] - turns[..., [1, 2, 0], [2, 0, 1]]) / 2)
