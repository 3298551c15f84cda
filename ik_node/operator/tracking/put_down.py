"""Notices a headset that lies on a desk or on the floor."""

from collections.abc import Sequence

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import angle_between, distance

_LOW = 0.9  # metres above the floor: over a desk, and under the head of an adult on a chair
_STILL, _PICKED_UP = (0.003, 0.01), (0.02, 0.1)  # metres and radians
_PATIENCE = 2.0  # seconds
_LEVEL = 0.85  # the cosine of its tilt, either way up
_OUT_OF_REACH = 1.3  # metres from the headset to a controller


class PutDown:
    """A neck that holds a head up sways. A head that lies may be still, but then it is not level and has hands near."""

    def __init__(self) -> None:
        self.is_down = False
        self._place = Pose()
        self._seconds = 0.0

    def update(self, headset: Pose, hands: Sequence[Pose], floor: float, dt: float) -> None:
        """From unfiltered samples in the world, whose floor is at z = `floor`."""
        metres, radians = _PICKED_UP if self.is_down else _STILL
        position, rotation = self._place
        self._seconds += dt
        if distance(headset.position, position) > metres or angle_between(headset.rotation, rotation) > radians:
            self.is_down = False
            self._place = headset
            self._seconds = 0.0
        elif self._seconds > _PATIENCE and position[2] - floor < _LOW:
            is_alone = min((distance(hand.position, position) for hand in hands), default=0) > _OUT_OF_REACH
            self.is_down |= is_alone or bool(abs(rotation[2, 2]) > _LEVEL)
