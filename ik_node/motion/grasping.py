"""Moves grippers and fingers after a trigger, or after the operator's own fingers."""

import math
from collections.abc import Mapping

import numpy as np

from ik_node.control import Phase
from ik_node.geometry.pose import Pose
from ik_node.geometry.rate_limiter import RateLimiter
from ik_node.geometry.rotations import Array, length
from ik_node.geometry.smoothing import clamp, smoothstep
from ik_node.goals import Goals
from ik_node.model.hands import Hand, hands_of
from ik_node.model.model import Model
from ik_node.model.roles import FINGERS, OUTWARD, SIDES

_CATCH_UP = 0.06  # seconds; the time constant that smooths a trigger
_SPEED_SHARE, _QUICKEST = 0.9, 0.2  # of a joint's top speed; and the seconds that its whole travel takes at least
_TAKEOVER = 0.1  # of the closure, within which the operator's grip meets a held one
# These are an operator's, in metres and radians.
_PINCH = (0.045, 0.018)  # between tips that start to draw together, and that touch
_SPAN = (0.09, 0.02)  # from the thumb to the index finger, for an open and a closed gripper
_THUMB_OUT = (0.075, 0.0)  # of its tip from the hand's middle, open and closed
_BEND = (0.25, 3.6)  # of a fingertip from the palm, open and closed


class Grasping:
    """A hand is left to the solver until something is known of it. From then on it keeps its last grip."""

    def __init__(self, model: Model, start: Array | None) -> None:
        """`start` has a real robot's joint positions, whose grips are kept until the operator's are as firm."""
        self._model, self._limiters = model, dict[str, RateLimiter]()
        if start is not None:
            self._limiters = {side: self._new_limiter(hand, start) for side, hand in hands_of(model).items()}
        self._held = set(self._limiters)

    def update(
        self, grips: Mapping[str, float], poses: Mapping[str, Pose], phase: Phase, now: Array, dt: float
    ) -> None:
        """`poses` has the operator's fingertips and wrists, and `now` all joints' positions."""
        if phase in (Phase.HOMING, Phase.CLUTCHED):  # a finger that comes off the trigger then must drop nothing
            self._held = set(self._limiters)
            return
        for side, hand in hands_of(self._model).items() if grips or poses else ():
            wanted = _after_fingers(hand, poses)
            if wanted is None and math.isfinite(grips.get(side, math.nan)):
                wanted = hand.at(clamp(grips[side], 0, 1))
            if wanted is None:
                continue
            limiter = self._limiters[side] = self._limiters.get(side) or self._new_limiter(hand, now)
            if side not in self._held or hand.closure(wanted) > min(hand.closure(limiter.positions), 1) - _TAKEOVER:
                self._held.discard(side)
                limiter.follow(wanted, dt, catch_up=_CATCH_UP)

    def add_goals(self, goals: Goals, targeted: set[int]) -> None:
        """Fixes each hand's joints, unless a link target is on one of its bodies."""
        for side, limiter in self._limiters.items():
            if targeted.isdisjoint((hand := hands_of(self._model)[side]).bodies):
                goals.fixed.update(zip(hand.joints, limiter.positions.tolist(), strict=True))

    def _new_limiter(self, hand: Hand, positions: Array) -> RateLimiter:
        limits, travel = self._model.limits, np.abs(hand.closed - hand.opened).max()
        speeds = np.minimum(_SPEED_SHARE * limits.speed[hand.joints], travel / _QUICKEST)
        return RateLimiter(speeds, limits.acceleration[hand.joints], positions[hand.joints])


def _after_fingers(hand: Hand, poses: Mapping[str, Pose]) -> Array | None:
    wrist, *found = (poses.get(f"{hand.side}_{part}") for part in ("hand", *(f"{name}_tip" for name in FINGERS)))
    if not (wrist and all(found)):
        return None
    to_hand = wrist.inverse()
    tips = {name: to_hand @ tip for name, tip in zip(FINGERS, found, strict=True) if tip}
    gaps = {name: length(tip.position - tips["thumb"].position) for name, tip in tips.items()}
    if not hand.fingers:
        return hand.at(_share(gaps["index"], _SPAN))
    closure = np.zeros(len(hand.joints))
    for name, finger in hand.fingers.items():
        _, ahead, up = tips[name].rotation[:, 0]
        bend = (math.atan2(-up, ahead * OUTWARD[SIDES.index(hand.side)]) + 1) % math.tau - 1
        closure[finger.joints] = _share(tips[name].position[0], _THUMB_OUT) if name == "thumb" else _share(bend, _BEND)
    positions = hand.at(closure)
    for name in sorted(hand.pinches, key=gaps.__getitem__, reverse=True):  # the nearest has the last word
        joints = hand.fingers["thumb"].joints + hand.fingers[name].joints
        positions[joints] += smoothstep(gaps[name], *_PINCH) * (hand.pinches[name] - positions)[joints]
    return positions


def _share(value: float, ends: tuple[float, float]) -> float:
    return clamp((value - ends[0]) / (ends[1] - ends[0]), 0, 1)
