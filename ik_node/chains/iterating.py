"""The loop that FABRIK and CCD share."""

import math
from collections.abc import Callable

import numpy as np

from ik_node.chains.chain import Chain, ChainSolution, Stretch
from ik_node.geometry.rotations import IDENTITY, Array, Vector, length

_CURL = 0.3  # radians at each joint
_STUCK = 1e-9  # of the chain's length


def iterate(
    chain: Chain,
    goals: dict[int, Vector],
    sweep: Callable[[Array, Array], Array],
    iterations: int,
    tolerance: float,
    stretch: Stretch,
) -> ChainSolution:
    """`sweep` improves the turns, given them and the scales. The best that it ever gives is kept."""
    scales = chain.scales_toward(goals, stretch)
    best = turns = np.tile(IDENTITY, (len(scales), 1, 1))
    least, last, has_curled = math.inf, math.inf, False
    for decay_factor in range(iterations, -1, -1):
        points = chain.posed(turns, scales)
        misses = [length(points[point] - goal) for point, goal in goals.items()]
        if (miss := math.hypot(*misses)) < least:
            best, least = turns, miss
        is_stuck, last = abs(last - miss) <= _STUCK * chain.lengths.sum(), miss
        if max(misses) <= tolerance or not decay_factor or (is_stuck and has_curled):
            break
        if is_stuck:
            turns, has_curled = chain.curled(_CURL), True
        turns = sweep(turns, scales)
        turns = turns @ (1.5 * IDENTITY - 0.5 * turns.swapaxes(1, 2) @ turns)  # rounding would grow from pass to pass
    return chain.solution(best, scales, stretch, goals)
