"""Keeps a robot's hand still while the operator's is, though their head moves."""

import math
from operator import add

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import ORIGIN, Vector, clamp_length, from_heading, length, wrap_angle
from ik_node.geometry.smoothing import clamp, decay_factor, move_toward, smoothstep

_STILL = (0.02, 0.05)  # m/s, between which a head or a hand goes from still to moving
_LAG = 0.1  # seconds over which a speed is measured
_RADIUS = 0.25  # metres that a radian counts as
_AFTER_HALF_LIFE = 0.7  # seconds for which the trunk goes on after the head has stopped
_RELEASE = 2.0  # metres of offset that are given back for each metre that the hand travels


class SteadyHand:
    """A robot's hand goes with its chest, and the operator's chest is estimated from their head. So a look aside would
    move it. An offset takes up all such motion that the operator's hand did not make, and is given back while it moves.
    """

    def __init__(self, arm: float) -> None:
        """The offset is at most half of `arm`, in metres."""
        self._last: tuple[Vector, Vector, float] | None = None
        self._lagging: list[float] = []
        self._largest = arm / 2
        self._share = 0.0
        self.shift = ORIGIN
        self.twist = 0.0

    def let_go(self, dt: float) -> None:
        """For a step of the robot's own, which the hand must go along with."""
        self._last = None
        kept = decay_factor(_AFTER_HALF_LIFE, dt)
        self.shift, self.twist = self.shift * kept, self.twist * kept

    def update(self, head: Pose, hand: Vector, goal: Vector, turn: float, dt: float) -> None:
        """Sets the `shift` and the `twist` about the vertical to add to the `goal`, which is in the robot's world.

        `head` and `hand` are in the operator's world, at the robot's scale. `turn` is the heading between the worlds.
        """
        last_hand, last_goal, last_turn = self._last or (hand, goal, turn)
        self._last = hand, goal, turn
        head_speed, speed = self._speeds(head, hand, dt)
        self._share = max(smoothstep(head_speed, *_STILL), self._share * decay_factor(_AFTER_HALF_LIFE, dt))
        moving = smoothstep(speed, *_STILL)
        if share := min(2 * self._share, 1) * (1 - moving):
            travel = from_heading(turn + self.twist).dot(hand - last_hand)
            self.shift = self.shift + share * (travel - (goal - last_goal))
        release = _RELEASE * speed * dt * moving
        self.shift = clamp_length(self.shift, clamp(length(self.shift) - release, 0, self._largest))
        self.twist = move_toward(self.twist - share * wrap_angle(turn - last_turn), 0, release / _RADIUS)

    def _speeds(self, head: Pose, hand: Vector, dt: float) -> tuple[float, float]:
        """Each is how far a copy lags behind, as a difference between frames would be mostly noise."""
        ahead = head.position + _RADIUS * head.rotation[:, 0]
        points = head.position.tolist() + ahead.tolist() + hand.tolist()
        kept = math.exp(-dt / _LAG)
        lags = [(was - now) * kept for was, now in zip(self._lagging or points, points, strict=True)]
        self._lagging = list(map(add, points, lags))
        return max(math.hypot(*lags[:3]), math.hypot(*lags[3:6])) / _LAG, math.hypot(*lags[6:]) / _LAG
