"""Where a robot puts its feet in order to get somewhere. Both the static gait and the dynamic one plan with this."""

import math
from typing import NamedTuple

from ik_node.geometry.place import Place
from ik_node.geometry.rotations import wrap_angle
from ik_node.geometry.smoothing import clamp
from ik_node.model.roles import OUTWARD

_SET_OFF_TURN = 0.3  # radians from the goal's heading
_GO_ON = 0.05, 0.08  # leg lengths and radians that a further step must gain


class Strides(NamedTuple):
    """The most that one step gains on the foot that stands, in metres and radians."""

    forward: float
    backward: float
    sideways: float
    turn: float
    change: float = math.inf  # of the forward gain, from one step to the next, except toward a stop
    narrowing: float = 0.0  # of the track in full stride, as a leg that swings wide spins the body
    coupling: float = 0.0  # from 0 to 1: how far a leg has only one reach to spend on all of these


class FootstepPlanner:
    """Steps that never cross the feet or turn the toes in, and that end with the feet side by side."""

    def __init__(self, leg: float, width: float, strides: Strides, near: float) -> None:
        """`leg` is a leg's length and `width` that between the feet, in metres. Within `near` legs it stays put."""
        self._set_off = near, _SET_OFF_TURN
        self._leg, self._width, self._strides = leg, width, strides

    def beside(self, stance: Place, side: int) -> Place:
        """Where the foot on `side` stands at ease, next to the other."""
        return stance.moved(1j * OUTWARD[side] * self._width)

    def next_step(self, stance: Place, side: int, goal: Place, last_gain: float = 0.0) -> Place:
        """For the foot on `side`: as near to its place at `goal` as one step from the `stance` foot can get."""
        strides, outward, beside = self._strides, OUTWARD[side], self.beside(stance, side)
        way, turn = beside.offset_to(self._own(goal, side)), wrap_angle(goal.heading - stance.heading)
        share = 1 - strides.coupling * min(abs(turn) / strides.turn, 1) / 2
        ahead = clamp(way.real, -share * strides.backward, share * strides.forward)
        ahead = clamp(ahead, min(last_gain, 0) - strides.change, max(last_gain, 0) + strides.change)
        fullness = strides.coupling * min(abs(ahead) / strides.forward, 1)
        inward = strides.narrowing * min(3 * fullness, 1)
        aside = clamp(outward * way.imag - inward / 2, -inward, strides.sideways * (1 - fullness) - inward / 2)
        return beside.moved(complex(ahead, outward * aside), outward * clamp(outward * turn, 0, strides.turn))

    def foot_to_move(self, feet: list[Place], goal: Place, is_walking: bool) -> int | None:
        """The side whose step gains most, or None if the robot is near enough to stand. It sets off only for more."""

        def size(start: Place, end: Place, unit: tuple[float, float]) -> float:
            turn = abs(wrap_angle(end.heading - start.heading))
            return max(abs(end.point - start.point) / (unit[0] * self._leg), turn / unit[1])

        gains = [size(feet[side], self.next_step(feet[1 - side], side, goal), _GO_ON) for side in (0, 1)]
        is_needed = max(gains) > 1 if is_walking else size(feet[0].midway(feet[1]), goal, self._set_off) > 1
        return int(gains[1] > gains[0]) if is_needed else None

    def _own(self, goal: Place, side: int) -> complex:
        return goal.moved(0.5j * OUTWARD[side] * self._width).point
