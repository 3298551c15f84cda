"""Smooths a tracker's position or orientation, with no lag at a steady speed."""

import cmath
import math

from ik_node.geometry.rotations import ORIGIN, Vector, length
from ik_node.geometry.smoothing import decay_factor

# These are fitted to captured motion with 0.3 mm of noise, for the least jerk at a given lag and error.
_SLOW_POLE, _FAST_POLE = -cmath.rect(1, 0.75), -cmath.rect(2.2, 1.06)  # in bandwidths; each has its conjugate
_WIDENING = 0.39
_PEAK_HALF_LIFE = 0.08  # seconds


class AdaptiveFilter:
    """A fourth-order tracking filter for a noisy vector. Its user predicts by `rate`, and adds `correction`.

    The innovation passes a second-order low-pass before it corrects the value and the rate. So white noise is
    integrated three times on its way to the output, and little of it reaches the jerk. The filter is narrow while
    the vector is calm, and widens as it falls behind:

        bandwidth = calm_bandwidth (1 + peak error / calm_error) ^ 0.39
    """

    def __init__(self, calm_bandwidth: float, calm_error: float) -> None:
        """The bandwidth is in rad/s, and the error in the vector's unit."""
        self._calm_bandwidth, self._calm_error = calm_bandwidth, calm_error
        self.rate = self._error = self._error_rate = ORIGIN
        self._peak_error = 0.0  # rises at once, and holds while the error passes through zero in mid-swing

    def correction(self, innovation: Vector, dt: float) -> Vector:
        """What to add to the prediction. `innovation` is measured - predicted."""
        turn = dt * self._calm_bandwidth * math.pow(1 + self._peak_error / self._calm_error, _WIDENING)
        slow_pole, fast_pole = cmath.exp(_SLOW_POLE * turn), cmath.exp(_FAST_POLE * turn)
        # The gains match the characteristic polynomial, in u = z - 1, to |u + slow|^2 |u + fast|^2.
        slow, fast = 1 - slow_pole, 1 - fast_pole
        slow_square, fast_square = abs(slow) ** 2, abs(fast) ** 2
        to_rate = slow_square * fast_square
        to_value = 2 * (slow.real * fast_square + fast.real * slow_square) - 3 * to_rate
        to_error = slow_square + fast_square + 4 * slow.real * fast.real - 2 * to_value - 3 * to_rate
        kept = abs(slow_pole * fast_pole) ** 2
        self._error_rate = self._error_rate * kept + (innovation - self._error) * (to_error / dt)
        self._error = self._error + self._error_rate * dt
        self._peak_error = max(length(self._error), self._peak_error * decay_factor(_PEAK_HALF_LIFE, dt))
        self.rate = self.rate + self._error * (to_rate / (to_error * dt))
        correction: Vector = self._error * (to_value / to_error)
        return correction
