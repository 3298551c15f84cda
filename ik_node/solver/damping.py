"""Levenberg-Marquardt damping of each level of the hierarchical QP."""

import math

from ik_node.geometry.rotations import Array
from ik_node.geometry.smoothing import decay_factor
from ik_node.solver.stack import Layout

NOMINAL_DT = 0.01  # seconds; a shorter step is damped more, so that it makes the same progress in a second
_REGULARISATION = 1e-5  # keeps the Hessian positive definite
_PER_MULTIPLIER, _LARGEST_MULTIPLIER = 0.25, 12.0  # capped, because damping itself raises the multipliers
_HALF_LIFE = 0.1  # seconds, of the momentum
_BRAKING_HALF_LIFE = 0.006  # seconds, of the momentum when accelerations are limited, as damping must then brake
_PEAK_HALF_LIFE = 0.025  # seconds, so that damping fades and does not flicker
_DOUBLING_TIME = 0.15  # seconds, of the damping while the solver stagnates
_LARGEST_RISE = 300.0  # by those doublings, which is enough to bring any joint to rest


class Damping:
    """Stands in for the curvature that a linearisation leaves out, which grows with the error and the multipliers.

        damping_k = 1e-5 + scale * sum over levels i <= k of peak(max(|W_i^2 e_i|, min(|m_i|, 12) / 4))

    It vanishes while the targets are met, so they are followed without lag. docs/solver.md explains each term.
    """

    def __init__(self, limit_speed: bool) -> None:
        self.multiplier_norms: dict[int, float] = {}  # |m| in the last QPs, by level number
        self._peaks: dict[int, float] = {}
        self._half_life = _BRAKING_HALF_LIFE if limit_speed else _HALF_LIFE

    def start_step(self, dt: float, stagnant_for: float) -> float:
        """Gives the momentum: the fraction of the predicted step that is not damped.

        The step lasts `dt` seconds, and follows `stagnant_for` seconds without progress toward a still target.
        """
        momentum, nominal = decay_factor(self._half_life, dt), decay_factor(self._half_life, NOMINAL_DT)
        self._peaks = {number: peak * decay_factor(_PEAK_HALF_LIFE, dt) for number, peak in self._peaks.items()}
        for_rate = NOMINAL_DT * (1 - nominal) / (dt * (1 - momentum))
        for_stagnation = 2 ** min(stagnant_for / _DOUBLING_TIME, math.log2(_LARGEST_RISE))
        self._scale = max(for_rate, 1) * for_stagnation
        return momentum

    def of_levels(self, layout: Layout, weighted_error: Array, first: int) -> list[float]:
        """For each level from `first` on. `weighted_error` is W^2 e."""
        held, self._peaks = self._peaks, {}
        dampings = []
        total = 0.0
        for level, number in zip(layout.levels[first:], layout.numbers[first:], strict=True):
            error = weighted_error[level]
            multiplier = _PER_MULTIPLIER * min(self.multiplier_norms.get(number, 0.0), _LARGEST_MULTIPLIER)
            self._peaks[number] = max(math.sqrt(error.dot(error)), multiplier, held.get(number, 0.0))
            total += self._peaks[number]
            dampings.append(_REGULARISATION + self._scale * total)
        return dampings
