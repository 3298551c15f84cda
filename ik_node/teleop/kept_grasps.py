"""Notices a hand that keeps its grasp against the operator, so that they can be told how to take it over."""

from collections.abc import Mapping

from ik_node.control import Phase
from ik_node.geometry.rotations import Array
from ik_node.model.hands import hands_of
from ik_node.model.model import Model

_NOTICEABLE = 0.1  # of a hand's closure, by which it is firmer than the operator's
_UNMOVED = 0.02  # of its closure


class KeptGrasps:
    """`sides` are those whose hands have not moved since following began, and are firmer than their triggers."""

    def __init__(self, model: Model) -> None:
        self._hands = hands_of(model)
        self._kept: dict[str, float] = {}  # by side, the closure as following began
        self._was_following = False

    @property
    def sides(self) -> list[str]:
        """Empty unless the robot follows."""
        return list(self._kept)

    def update(self, phase: Phase, positions: Array, grips: Mapping[str, float]) -> None:
        """Call it with each solved pose."""
        is_following = phase is Phase.FOLLOWING
        watched = (self._kept if self._was_following else self._hands) if is_following else ()
        closures = {side: self._hands[side].closure(positions[self._hands[side].joints]) for side in watched}
        self._kept = {
            side: start
            for side, closure in closures.items()
            if abs(closure - (start := self._kept.get(side, closure))) < _UNMOVED
            and min(closure, 1) - grips.get(side, 0) > _NOTICEABLE
        }
        self._was_following = is_following
