"""Distances between many line segments at once."""

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.geometry.smoothing import clip


def nearest_points(starts: Array, spans: Array, other_starts: Array, other_spans: Array) -> tuple[Array, Array]:
    """The nearest points of each pair of segments. All arrays are (n, 3), and a span may be zero."""
    vectors = np.concatenate((spans, other_spans, other_starts - starts), 1).reshape(-1, 3, 3)
    (first, both, ahead), (_, second, other_ahead) = (vectors[:, :2] @ vectors.swapaxes(1, 2)).transpose(1, 2, 0)
    first, second = first + 1e-12, second + 1e-12
    # The small term settles parallel segments, where any point of their overlap would do.
    along = clip((ahead * second - both * other_ahead) / (first * second * (1 + 1e-9) - both * both), 0, 1)
    other_along = clip((both * along - other_ahead) / second, 0, 1)
    along = clip((both * other_along + ahead) / first, 0, 1)
    return starts + spans * along[:, None], other_starts + other_spans * other_along[:, None]
