"""Keeps a robot's hand still while the operator's is, though their head moves."""

import math

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import ORIGIN, Vector, clamp_length, from_heading, length, wrap_angle
from ik_node.geometry.smoothing import decay_factor, move_toward, smoothstep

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
        self._lagging = np.empty(0)
        self._largest, self._share, self.shift, self.twist = arm / 2, 0.0, ORIGIN, 0.0

    def let_go(self, dt: float) -> None:
        """For a step of the robot's own, which the hand must go along with."""
        kept, self._last = decay_factor(_AFTER_HALF_LIFE, dt), None
        self.shift, self.twist = self.shift * kept, self.twist * kept

    def update(self, head: Pose, hand: Vector, goal: Vector, turn: float, dt: float) -> None:
        """Sets the `shift` and the `twist` about the vertical to add to the `goal`, which is in the robot's world.

        `head` and `hand` are in the operator's world, at the robot's scale. `turn` is the heading between the worlds.
        """
        last_hand, last_goal, last_turn = self._last or (hand, goal, turn)
        self._last, travel = (hand, goal, turn), from_heading(turn + self.twist).dot(hand - last_hand)
        # A speed is how far a copy lags behind, as a difference between frames would be mostly noise.
        points = np.array((head.position, head.position + _RADIUS * head.rotation[:, 0], hand))
        self._lagging = points + (self._lagging - points) * math.exp(-dt / _LAG) if self._lagging.size else points
        *nods, speed = (np.linalg.norm(points - self._lagging, axis=1) / _LAG).tolist()
        self._share = max(smoothstep(max(nods), *_STILL), self._share * decay_factor(_AFTER_HALF_LIFE, dt))
        moving = smoothstep(speed, *_STILL)
        share, release = min(2 * self._share, 1) * (1 - moving), _RELEASE * speed * dt * moving
        shift = self.shift + share * (travel - (goal - last_goal))
        self.shift = clamp_length(shift, min(max(length(shift) - release, 0), self._largest))
        self.twist = move_toward(self.twist - share * wrap_angle(turn - last_turn), 0, release / _RADIUS)
