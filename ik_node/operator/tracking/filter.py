"""Smooths a tracker's position or orientation, with no lag at a steady speed."""

import cmath
import math

import numpy as np

from ik_node.geometry.rotations import Vector
from ik_node.geometry.smoothing import decay_factor

# These are fitted to captured motion with 0.3 mm of noise, for the least jerk at a given lag and error.
_SLOW_POLE, _FAST_POLE = -cmath.rect(1, 0.75), -cmath.rect(2.2, 1.06)  # in bandwidths; each has its conjugate
_WIDENING = 0.39
_PEAK_HALF_LIFE = 0.08  # seconds


class AdaptiveFilter:
    """A fourth-order tracking filter for a noisy vector. Its user predicts by `travel`, and adds `correction`.

    The innovation passes a second-order low-pass before it corrects the value and the rate. So white noise is
    integrated three times on its way to the output, and little of it reaches the jerk. The filter is narrow while
    the vector is calm, and widens as it falls behind:

        bandwidth = calm_bandwidth (1 + peak error / calm_error) ^ 0.39
    """

    def __init__(self, calm_bandwidth: float, calm_error: float) -> None:
        """The bandwidth is in rad/s, and the error in the vector's unit."""
        self._calm_bandwidth, self._calm_error = calm_bandwidth, calm_error
        self._axes = [(0.0, 0.0, 0.0)] * 3  # of each: the rate, the low-passed innovation, and its rate
        self._peak_error = 0.0  # rises at once, and holds while the error passes through zero in mid-swing

    def travel(self, dt: float) -> Vector:
        """How far the vector goes in `dt` seconds at its present rate."""
        x, y, z = self._axes
        return np.array((x[0] * dt, y[0] * dt, z[0] * dt))

    def slow_down(self, share: float) -> None:
        """Keeps this share of the rate."""
        self._axes = [(rate * share, error, error_rate) for rate, error, error_rate in self._axes]

    def correction(self, innovation: Vector, dt: float) -> Vector:
        """What to add to the prediction. `innovation` is measured - predicted."""
        turn = dt * self._calm_bandwidth * math.pow(1 + self._peak_error / self._calm_error, _WIDENING)
        slow_pole, fast_pole = cmath.exp(_SLOW_POLE * turn), cmath.exp(_FAST_POLE * turn)
        # The gains match the characteristic polynomial, in u = z - 1, to |u + 1 - slow_pole|^2 |u + 1 - fast_pole|^2.
        slow, fast = 1.0 - slow_pole.real, 1.0 - fast_pole.real
        slow_square, fast_square = slow * slow + slow_pole.imag**2, fast * fast + fast_pole.imag**2
        to_rate = slow_square * fast_square
        to_value = 2.0 * (slow * fast_square + fast * slow_square) - 3.0 * to_rate
        to_error = slow_square + fast_square + 4.0 * slow * fast - 2.0 * to_value - 3.0 * to_rate
        kept = abs(slow_pole * fast_pole) ** 2
        correction = []
        for axis, surprise in enumerate(innovation.tolist()):  # plain floats cost a third of what small arrays do
            rate, error, error_rate = self._axes[axis]
            error_rate = error_rate * kept + (surprise - error) * to_error / dt
            error += error_rate * dt
            self._axes[axis] = rate + error * to_rate / (to_error * dt), error, error_rate
            correction.append(error * to_value / to_error)
        x, y, z = self._axes
        self._peak_error = max(math.hypot(x[1], y[1], z[1]), self._peak_error * decay_factor(_PEAK_HALF_LIFE, dt))
        return np.array(correction)
