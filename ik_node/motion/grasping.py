"""Moves grippers and fingers after a trigger, or after the operator's own fingers."""

import math
from collections.abc import Mapping

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, length
from ik_node.geometry.smoothing import clamp, ease, remaining
from ik_node.model.hands import Hand, hands_of
from ik_node.model.model import Model
from ik_node.model.roles import FINGERS, OUTWARD, SIDES
from ik_node.tracking.calibration import STANDARD_DEVICES

_HALF_LIFE = 0.04  # seconds
_SPEED_SHARE, _QUICKEST = 0.9, 0.2  # of a joint's top speed; and the seconds that its whole travel takes at least
_TAKEOVER = 0.1  # of the closure, within which the operator's grip meets a held one
# These are an operator's, in metres and radians.
_PINCH = (0.045, 0.018)  # between tips that start to draw together, and that touch
_SPAN = (0.09, 0.02)  # from the thumb to the index finger, for an open and a closed gripper
_THUMB_OUT = (0.075, 0.0)  # of its tip from the hand's middle, open and closed
_BEND = (0.25, 3.6)  # of a fingertip from the palm, open and closed


class Grasping:
    """A hand is left to the solver until something is known of it. From then on it keeps its last grip."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._goals: dict[str, Array] = {}  # by side
        self._positions: dict[str, Array] = {}
        self._held: set[str] = set()

    def hold(self) -> None:
        """Keep the grip until the operator's is as firm, so that a finger off the trigger drops nothing."""
        self._held = set(self._goals)

    def start_from(self, positions: Array) -> None:
        for side, hand in hands_of(self._model).items():
            self._goals[side] = self._positions[side] = positions[hand.joints]
        self.hold()

    def update(self, grips: Mapping[str, float], poses: Mapping[str, Pose], now: Array, dt: float) -> None:
        """`poses` has the hands and the fingertips, and `now` the joints."""
        if not (grips or poses or self._goals):
            return
        for side, hand in hands_of(self._model).items():
            wanted = _after_fingers(hand, poses)
            if wanted is None and math.isfinite(grips.get(side, math.nan)):
                wanted = hand.at(clamp(grips[side], 0, 1))
            goal = self._goals.get(side, now[hand.joints])
            if wanted is not None and (
                side not in self._held or hand.closure(wanted) > min(hand.closure(goal), 1) - _TAKEOVER
            ):
                self._held.discard(side)
                speeds = np.minimum(
                    _SPEED_SHARE * self._model.limits.speed[hand.joints],
                    np.abs(hand.closed - hand.opened).max() / _QUICKEST,
                )
                goal = self._goals[side] = goal + np.clip(wanted - goal, -speeds * dt, speeds * dt)
            if side in self._goals:
                self._positions[side] = goal + (self._positions.get(side, goal) - goal) * remaining(_HALF_LIFE, dt)

    def narrowed(self, ranges: tuple[Array, Array], targeted: set[int]) -> tuple[Array, Array]:
        """Closed at each hand's positions, unless a link target is on one of its bodies."""
        if not self._positions:
            return ranges
        lower, upper = ranges[0].copy(), ranges[1].copy()
        for side, positions in self._positions.items():
            if targeted.isdisjoint((hand := hands_of(self._model)[side]).bodies):
                lower[hand.joints] = upper[hand.joints] = positions
        return lower, upper


def _after_fingers(hand: Hand, poses: Mapping[str, Pose]) -> Array | None:
    device, *found = (poses.get(f"{hand.side}_{part}") for part in ("hand", *(f"{name}_tip" for name in FINGERS)))
    if not (device and all(found)):
        return None
    to_hand = STANDARD_DEVICES[f"{hand.side}_hand"] @ device.inverse()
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
        positions[joints] += ease(gaps[name], *_PINCH) * (hand.pinches[name] - positions)[joints]
    return positions


def _share(value: float, ends: tuple[float, float]) -> float:
    return clamp((value - ends[0]) / (ends[1] - ends[0]), 0, 1)
