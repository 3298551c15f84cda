"""Levenberg-Marquardt damping of each level of the hierarchical QP."""

import math

import numpy as np

from ik_node.geometry.rotations import Array, length
from ik_node.geometry.smoothing import clip, decay_factor
from ik_node.solver.stack import Layout

NOMINAL_DT = 0.01  # seconds; a shorter step is damped more, so that it makes the same progress in a second
_REGULARISATION = 1e-5  # keeps the Hessian positive definite
_PER_MULTIPLIER, _LARGEST_MULTIPLIER = 0.25, 12.0  # capped, because damping itself raises the multipliers
_HALF_LIFE = 0.1  # seconds, of the momentum and of a raised gain
_BRAKING_HALF_LIFE = 0.006  # seconds, of the momentum when accelerations are limited, as damping must then brake
_PEAK_HALF_LIFE = 0.025  # seconds, so that damping fades and does not flicker
_NOISE = 5e-5  # radians; a smaller reversal is no oscillation
_DOUBLING_TIME = 0.15  # seconds, of the damping while the solver stagnates
_LARGEST_GAIN = 300.0  # enough to bring any joint to rest


class Damping:
    """Stands in for the curvature that a linearisation leaves out, which grows with the error and the multipliers.

        damping_k = 1e-5 + scale * gain * sum over levels i <= k of peak(max(|W_i^2 e_i|, min(|m_i|, 12) / 4))

    It vanishes while the targets are met, so they are followed without lag. docs/solver.md explains each term.
    """

    def __init__(self, size: int, limit_speed: bool) -> None:
        self.multiplier_norms: dict[int, float] = {}  # |m| in the last QPs, by level number
        self._peaks: dict[int, float] = {}
        self._half_life = _BRAKING_HALF_LIFE if limit_speed else _HALF_LIFE
        self._gain: Array | float = 1.0  # a plain number while no joint oscillates, which is cheaper
        self._reversed = np.zeros(size, bool)

    def start_step(self, dt: float, stagnant_for: float) -> Array | float:
        """Gives the momentum: the fraction of each entry of the predicted step that is not damped.

        The step lasts `dt` seconds, and follows `stagnant_for` seconds without progress toward a still target.
        """
        momentum, nominal = decay_factor(self._half_life, dt), decay_factor(self._half_life, NOMINAL_DT)
        self._peaks = {number: peak * decay_factor(_PEAK_HALF_LIFE, dt) for number, peak in self._peaks.items()}
        for_rate = NOMINAL_DT * (1 - nominal) / (dt * (1 - momentum))
        for_stagnation = 2 ** min(stagnant_for / _DOUBLING_TIME, math.log2(_LARGEST_GAIN))
        self._scale = self._gain * (max(for_rate, 1) * for_stagnation)
        return momentum / self._gain

    def of_levels(self, layout: Layout, weighted_error: Array, first: int) -> list[Array | float]:
        """For each level from `first` on, one value, or one for each joint. `weighted_error` is W^2 e."""
        held, self._peaks = self._peaks, {}
        dampings = []
        total = 0.0
        for level, number in zip(layout.levels[first:], layout.numbers[first:], strict=True):
            multiplier = _PER_MULTIPLIER * min(self.multiplier_norms.get(number, 0.0), _LARGEST_MULTIPLIER)
            self._peaks[number] = max(length(weighted_error[level]), multiplier, held.get(number, 0.0))
            total += self._peaks[number]
            dampings.append(_REGULARISATION + self._scale * total)
        return dampings

    def end_step(self, step: Array, last_step: Array, dt: float, is_met: bool) -> None:
        """Doubles the gain of each joint that has twice in a row taken back over half of its last step."""
        if is_met and isinstance(self._gain, float) and step.dot(last_step) >= 0:
            return  # the usual step, which need not pay for a look at each joint
        reverses = last_step * (step + 0.5 * last_step) < -(_NOISE**2)
        oscillates, self._reversed = reverses & self._reversed, reverses
        if np.count_nonzero(oscillates) or isinstance(self._gain, np.ndarray):
            gain = self._gain * np.where(oscillates, 2, decay_factor(_HALF_LIFE, dt))
            self._gain = clip(gain, 1, _LARGEST_GAIN) if gain.max() > 1 else 1.0
