"""The recent past, read at fixed delays whatever the frame rate."""

import numpy as np

from ik_node.geometry.rotations import Array

_SPACING = 0.004  # seconds; faster input is thinned to this
_CAPACITY = 1024


class History:
    """Before its first sample, everything is taken to have stood still."""

    def __init__(self, first: Array, delays: Array) -> None:
        self._delays = delays
        self._shape = (len(delays), *first.shape)
        self._times, self._indices = np.zeros(_CAPACITY), np.arange(_CAPACITY, dtype=float)
        self._samples = np.tile(first.ravel(), (_CAPACITY + 1, 1))
        self._count = 1

    def advance(self, sample: Array, dt: float) -> Array:
        """Add a sample, and give the one at each delay."""
        if self._count == _CAPACITY:
            self._count = _CAPACITY // 2
            self._times[: self._count] = self._times[self._count :]
            self._samples[: self._count] = self._samples[self._count : _CAPACITY]
        last = self._count - 1
        now = self._times[last] + dt
        if last == 0 or self._times[last] - self._times[last - 1] >= _SPACING:
            last, self._count = last + 1, self._count + 1
        self._times[last], self._samples[last] = now, sample.ravel()
        places = np.interp(now - self._delays, self._times[: self._count], self._indices[: self._count])
        earlier = places.astype(int)
        before = self._samples.take(earlier, 0)
        taps = before + (places - earlier)[:, None] * (self._samples.take(earlier + 1, 0) - before)
        return np.asarray(taps.reshape(self._shape))
