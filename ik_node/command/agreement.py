"""Whether a sensor of rates tells the same story as a sensor of angles."""

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.geometry.smoothing import decay_factor

_HALF_LIFE = 0.25  # seconds. A longer memory would add up a gyroscope's bias.
_LEAST_MOTION = 0.03  # radians, which is well above any noise, bias or backlash
_MISMATCH = 0.7  # of the motion. A delay of 20 ms gives under 0.4 in a walk, and a dead sensor gives 1.
_DOUBT_TIME = 5.0  # seconds for which a sensor stays wrong, since a robot that has stopped gives no more evidence


class Agreement:
    """Compares the recent motion by each: a = sum of rate dt, and b = sum of changes in angle, both fading.

    They disagree when rms(a - b) is most of the larger of rms(a) and rms(b). Arrays have a row for each sensor.
    """

    def __init__(self, count: int) -> None:
        self._angles: Array | float = 0.0
        self._by_rate: Array | float = 0.0
        self._by_angle: Array | float = 0.0
        self._mean_squares = np.zeros((3, count))  # of a, b and a - b
        self._doubt_left = 0.0
        self.differences = np.zeros((count, 1))  # the rates that the angles give
        self.travel = 0.0  # the largest entry of b
        self.wrong: int | None = None  # the row that disagrees
        self.is_overstated = False  # its rate says more than its angle

    def update(self, angles: Array, rates: Array, dt: float) -> None:
        """`dt` is NaN after a gap, across which nothing is compared. A rate that is NaN counts as right."""
        if dt == 0:
            return
        change, self._angles = angles - self._angles, angles
        if not dt > 0:
            return
        kept, self.differences = decay_factor(_HALF_LIFE, dt), change / dt
        self._by_rate = kept * self._by_rate + np.where(np.isnan(rates), change, rates * dt)
        self._by_angle = kept * self._by_angle + change
        squares = np.square((self._by_rate, self._by_angle, self._by_rate - self._by_angle)).sum(2)
        self._mean_squares = squares + (self._mean_squares - squares) * kept
        self.travel = float(squares[1].max()) ** 0.5

        by_rate, by_angle, mismatch = self._mean_squares
        excess = mismatch - np.maximum(_MISMATCH**2 * np.maximum(by_rate, by_angle), _LEAST_MOTION**2)
        self._doubt_left -= dt
        if excess[worst := int(excess.argmax())] > 0:
            self.wrong = worst if self.wrong is None else self.wrong
            self.is_overstated = bool(by_rate[worst] > by_angle[worst])
            self._doubt_left = _DOUBT_TIME
        elif self._doubt_left < 0:
            self.wrong = None
