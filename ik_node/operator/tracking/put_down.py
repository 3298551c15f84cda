"""Notices a headset that is being taken off, or that lies on a desk or on the floor."""

from collections.abc import Sequence

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import angle_between, distance
from ik_node.geometry.smoothing import SmoothedRate

_LOW = 0.9  # metres above the floor: over a desk, and under the head of an adult on a chair
_STILL = (0.003, 0.01)  # metres and radians
_PATIENCE, _SWAY_TIME = 2.0, 0.5  # seconds; a neck moves by more than that within the second
_LEVEL = 0.85  # the cosine of its tilt, either way up
_OUT_OF_REACH = 1.3  # metres from the headset to a controller
_IN_ONE_HAND = 0.17  # metres between the controllers
_SWUNG, _CARRIED_FOR = 1.2, 0.5  # m/s up or down, and seconds below that: two hands on a sword are as close
_CLOSING = 0.7  # m/s by which it comes down faster than they do
_BESIDE = (0.4, 0.12)  # metres from them, and above or below them
_LIFTED, _ARRIVED = 0.25, 0.3  # metres from its lowest, and m/s upward, of a headset that is back on a head
_SPEED_HALF_LIFE = 0.03  # seconds


def in_one_hand(controllers: Sequence[Pose]) -> bool:
    """People put both controllers in one hand, or down together, to have a hand free for the headset."""
    return len(controllers) == 2 and distance(controllers[0].position, controllers[1].position) < _IN_ONE_HAND


class PutDown:
    """Says whether the headset is off the head. It is from when it is brought down to controllers that are in one hand.

    It is also when it lies still and low. A neck that holds a head up sways, and a head that lies is not level and has
    hands near. It is worn again once it has been lifted, or has swayed for a while.
    """

    def __init__(self) -> None:
        self.is_down = False
        self._place: Pose | None = None
        self._still_for = 0.0
        self._swayed_for = 0.0
        self._carried_for = 0.0
        self._lowest = 0.0
        self._headset = SmoothedRate(_SPEED_HALF_LIFE, 0.0)
        self._controllers = SmoothedRate(_SPEED_HALF_LIFE, 0.0)

    def update(self, headset: Pose, hands: Sequence[Pose], floor: float, dt: float) -> None:
        """From unfiltered samples in the world, whose floor is at z = `floor`."""
        position, rotation = headset
        height = position.item(2)
        rising = self._headset.update(height, dt)
        is_beside = is_lowered = is_carried = False
        if in_one_hand(hands):
            held = hands[0].position
            held_rising = self._controllers.update(held.item(2), dt)
            is_carried = abs(held_rising) < _SWUNG
            is_beside = distance(held, position) < _BESIDE[0] and abs(held.item(2) - height) < _BESIDE[1]
            is_closing = held.item(2) < height and rising < min(held_rising, 0.0) - _CLOSING
            is_lowered = is_closing and self._carried_for > _CARRIED_FOR
        self._carried_for = self._carried_for + dt if is_carried else 0.0
        is_low = height - floor < _LOW
        starts_down = self._place is None and is_beside and is_low

        self._still_for += dt
        place = self._place
        if (
            not place
            or distance(position, place.position) > _STILL[0]
            or angle_between(rotation, place.rotation) > _STILL[1]
        ):
            self._place = headset
            self._still_for = 0.0
        lies = self._still_for > _PATIENCE and is_low
        if lies and abs(rotation.item(2, 2)) < _LEVEL:
            lies = min((distance(hand.position, position) for hand in hands), default=0) > _OUT_OF_REACH

        self._lowest = min(self._lowest, height) if self.is_down else height
        sways = self.is_down and self._still_for < _SWAY_TIME and not is_beside
        self._swayed_for = self._swayed_for + dt if sways else 0.0
        is_worn = rising < _ARRIVED and (height > self._lowest + _LIFTED or self._swayed_for > _PATIENCE)
        self.is_down = starts_down or is_lowered or lies or (self.is_down and not is_worn)
