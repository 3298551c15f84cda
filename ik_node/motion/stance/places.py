"""Places and directions on the floor."""

import math

from ik_node.geometry.pose import Pose
from ik_node.geometry.smoothing import clamp


def on_floor(pose: Pose) -> complex:
    """The place under a pose."""
    return complex(pose.position.item(0), pose.position.item(1))


def forward_of(pelvis: Pose) -> complex:
    """The unit direction that the hips face, also while they pitch."""
    x, y, _ = pelvis.rotation[:, 1].tolist()
    return complex(y, -x) / (math.hypot(x, y) or 1)


def beyond(start: complex, end: complex, place: complex) -> complex:
    """The way to a place from the nearest one on the line between `start` and `end`."""
    line = end - start or 1e-9
    return place - start - line * clamp(((place - start) / line).real, 0, 1)
