"""A seated operator, as a standing one on a lower floor."""

from ik_node.geometry.pose import Pose
from ik_node.geometry.smoothing import decay_factor

_LEVEL = 0.9  # the cosine of a head's tilt. One that is tilted further is low because the trunk leans.
_HALF_LIFE = 1.0  # seconds


class Seat:
    """Follows the height of the head when sitting upright, so that one may sit down or get up at any time."""

    def __init__(self) -> None:
        self._height: float | None = None

    def head_height(self, head: Pose, dt: float) -> float:
        """In metres, in the frame of `head`. It rises with the head at once, and sinks only after a level one."""
        height = float(head.position[2])
        if self._height is None or height > self._height:
            self._height = height
        elif head.rotation[2, 2] > _LEVEL:
            self._height = height + (self._height - height) * decay_factor(_HALF_LIFE, dt)
        return self._height
