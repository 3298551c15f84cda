"""Passes commands on to TWIST2, and a stand when they stop. It reads no clock: time is passed in."""

import math
from collections.abc import Mapping

import numpy as np

from ik_node.command.commander import LONGEST_TICK
from ik_node.command.imitation import VELOCITIES, Easing
from ik_node.geometry.rotations import Array
from ik_node.robots.twist2.protocol import BODY, CHANNELS, FIRST_ARM, LARGEST, STAND


class Relay:
    """TWIST2 never checks a message's age, and would walk on at the last velocity for ever.

    Once an engagement has lapsed it is not heard again, so a solver that comes back cannot set the robot off.
    """

    def __init__(self) -> None:
        self.message = STAND  # the last that `step` gave
        self.lapsed = 0  # the number of the last engagement that was cut off
        self._engagement = 0
        self._target = STAND
        self._easing = Easing(0 * STAND, VELOCITIES)
        self._heard = -math.inf
        self._now = -math.inf

    @property
    def is_at_rest(self) -> bool:
        """Whether it has come to its own stand."""
        return self._engagement == self.lapsed and self._easing.is_over

    def take(self, time: float, engagement: int, channels: Mapping[str, float]) -> None:
        """A command that was made at `time`. Hands that it leaves out stay as they are."""
        if engagement <= self.lapsed:
            return
        target = np.array([channels.get(name, held) for name, held in zip(CHANNELS, self._target, strict=True)])
        is_new = engagement != self._engagement
        self._engagement = engagement
        if not (channels.keys() >= set(BODY) and (np.abs(target) < LARGEST).all()):
            self.stand(self.message)
            return
        if is_new:
            self._easing = Easing(self.message - target, VELOCITIES)
        self._target = target
        self._heard = time

    def stand(self, start: Array) -> None:
        """Cuts the engagement off, and goes from this message to a stand. Arms, hands and neck stay as it has them."""
        self.lapsed = self._engagement
        self.message = start
        self._target = np.concatenate((STAND[:FIRST_ARM], start[FIRST_ARM:]))
        self._easing = Easing(start - self._target, VELOCITIES)

    def stop(self) -> None:
        """Comes to a stand, unless it is on its way already."""
        if self._engagement != self.lapsed:
            self.stand(self.message)

    def step(self, now: float) -> Array:
        """The message to send now."""
        dt, self._now = now - self._now, now
        if now - self._heard > LONGEST_TICK:
            self.stop()
        self.message = self._target + self._easing.after(dt if dt <= LONGEST_TICK else 0.0)
        return self.message
