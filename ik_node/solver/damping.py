"""How strongly each level's step is held back.

A task that cannot be met keeps pulling, and a steady pull on a jointed body acts like a spring that
the linearisation does not know of. Damping in proportion to the pull stands in for that spring. So
it vanishes while targets are met, and there is no lag; and when they are not, there is no chatter.
"""

import math

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.solver.hierarchical_qp import Problem
from ik_node.solver.stack import Layout

_LEAST = 1e-5
_PER_PULL = 1.0  # metres; about the longest lever in a body
# A level that pulls against a nearly straight limb is geared up by it, and so is the spring.
_PER_STRAIN, _MOST_STRAIN = 0.25, 12.0
_MEMORY = 0.7  # per step, so that damping fades instead of flickering
_WORTH_AIMING = 0.003  # a smaller pull damps every joint alike, which is cheaper
_MOMENTUM, _HEAVY_MOMENTUM = 0.9, 0.15  # a body whose acceleration is limited needs damping to brake it
_TIGHT = 0.03  # metres that a constraint can still give in a step, below which it passes the pull on
# Near a singularity the spring is stiffer than any pull tells. A joint that keeps overshooting shows it.
_CAUTION_GROWTH, _CAUTION_DECAY, _MOST_CAUTION = 2, 0.9, 100.0
_FAINT = 5e-5  # radians a step; a fainter chatter is left alone
_STALLED = 0.03  # the share of what is left, gained in a second, that is not worth moving for
_STALL_AFTER, _STALL_DOUBLING, _MOST_STALL = 0.2, 0.12, 300.0  # seconds, seconds, and a factor


class Damping:
    def __init__(self, size: int, is_heavy: bool) -> None:
        self._momentum = _HEAVY_MOMENTUM if is_heavy else _MOMENTUM
        self._caution = np.ones(size)
        self._overshot = np.zeros(size, bool)
        self._is_wary = False
        self._stall, self._creeping, self._gained = 1.0, 0.0, 0.0
        self._pulls: dict[int, Array] = {}  # by level number
        self._strains: dict[int, float] = {}

    def of_levels(self, layout: Layout, problem: Problem, pull: Array, first: int) -> list[Array]:
        """For each level from `first` on, a value for each entry of the step. A level inherits those above."""
        dampings, pulls, total = [], {}, None
        for level, number in zip(layout.levels[first:], layout.numbers[first:], strict=True):
            rows = pull[level]
            size = math.sqrt(rows.dot(rows))
            own = self._caution * (size * _PER_PULL * self._stall)
            if size > _WORTH_AIMING and level is not layout.levels[-1]:
                # Spare the joints that this pull does not pass through, such as the other arm's.
                is_tight = problem.lower[len(own) :] > -_TIGHT
                held = np.concatenate((problem.jacobian[: level.start], problem.constraints[is_tight])).any(0)
                own *= np.maximum(held, np.minimum(np.abs(rows).dot(problem.jacobian[level] != 0) / size, 1))
            if (geared := _PER_STRAIN * min(self._strains.get(number, 0.0), _MOST_STRAIN)) > _LEAST:
                own = np.maximum(own, geared)
            if number in self._pulls:
                own = np.maximum(own, self._pulls[number] * _MEMORY)
            pulls[number] = own
            total = own + (_LEAST if total is None else total)
            dampings.append(total)
        self._pulls = pulls
        return dampings

    def after_levels(self, numbers: tuple[int, ...], strains: list[float]) -> None:
        """Levels that were not solved have no strain."""
        self._strains = dict(zip(numbers, strains, strict=False))

    def momentum(self) -> Array:
        """The share of each joint's speed that is not damped."""
        return self._momentum / self._caution

    def after_step(self, step: Array, last_step: Array, is_short: bool) -> None:
        self._is_wary = is_short or step.dot(last_step) < 0 or (self._is_wary and self._caution.max() > 1)
        if not self._is_wary:
            return
        overshoots = last_step * (step + 0.5 * last_step) < -(_FAINT**2)
        chatters, self._overshot = overshoots & self._overshot, overshoots
        caution = self._caution * np.where(chatters, _CAUTION_GROWTH, _CAUTION_DECAY)
        self._caution = np.minimum(np.maximum(caution, 1), _MOST_CAUTION)

    def after_progress(self, short: float, gained: float, dt: float) -> None:
        """Brings the body to rest when it is only creeping toward a target that is still and `short` away."""
        is_slow, is_picking_up, self._gained = abs(gained) < _STALLED * short * dt, gained > self._gained, gained
        self._creeping = (self._creeping + dt * (not is_picking_up)) * is_slow
        if self._creeping > _STALL_AFTER:
            self._stall = min(self._stall * 2 ** min(dt / _STALL_DOUBLING, 1), _MOST_STALL)
        elif self._stall > 1:
            self._pulls = {number: pull / self._stall for number, pull in self._pulls.items()}
            self._stall = 1.0
