"""Whether the trackers still show someone who stands on their feet."""

import math

from ik_node.geometry.units import GRAVITY
from ik_node.model.proportions import Proportions
from ik_node.model.roles import CHEST, HEAD
from ik_node.operator.body import Body

_LYING, _STOOPED = 0.35, 0.85  # shares of the standing height: of the chest, and of the head
_UPSIDE_DOWN = -0.5  # the cosine of the chest's lean
_FALLING = 0.5  # leg lengths of free fall from rest. No crouch reaches the speed that this gives.
_DOUBT_TIME = 1.0  # seconds


class Presence:
    """A headset that is lost, dropped or on the floor gives a body all the same, which must not be imitated."""

    def __init__(self, shape: Proportions) -> None:
        self._shape = shape
        self._head: float | None = None  # its last height, once it has been tracked
        self._doubt_left = 0.0

    def update(self, body: Body, dt: float) -> bool:
        """`body` is at the model's size. Gives whether it can be believed."""
        shape, chest, head = self._shape, body.poses[CHEST], float(body.poses[HEAD].position[2])
        self._doubt_left -= dt
        is_lost = False
        if self._head is not None or body.tracked[HEAD]:
            drop, self._head = (self._head or head) - head, head
            is_lost = body.tracked[HEAD] < 1
            if drop > dt * math.sqrt(2 * GRAVITY * _FALLING * shape.leg) and head < _STOOPED * shape.head_height:
                self._doubt_left = _DOUBT_TIME
        if chest.position[2] < _LYING * (shape.hip_height + shape.trunk) or chest.rotation[2, 2] < _UPSIDE_DOWN:
            self._doubt_left = _DOUBT_TIME
        return not is_lost and self._doubt_left <= 0
