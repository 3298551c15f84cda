"""The loop that FABRIK and CCD share."""

import math
from collections.abc import Callable

import numpy as np

from ik_node.chains.chain import Chain, ChainSolution, Stretch
from ik_node.geometry.rotations import IDENTITY, Array, Vector, length

_CURL = 0.3  # radians at each joint
_LEAST_PROGRESS = 1e-9  # of the chain's length; a pass that changes the error by less has stagnated


def iterate(
    chain: Chain,
    goals: dict[int, Vector],
    sweep: Callable[[Array, Array], Array],
    iterations: int,
    tolerance: float,
    stretch: Stretch,
) -> ChainSolution:
    """Repeats `sweep(turns, scales)` until every goal is within `tolerance` metres, and gives the best iterate."""
    scales = chain.scales_toward(goals, stretch)
    best = turns = np.tile(IDENTITY, (len(scales), 1, 1))
    least, last, has_curled = math.inf, math.inf, False
    for remaining in range(iterations, -1, -1):
        points = chain.posed(turns, scales)
        errors = [length(points[point] - goal) for point, goal in goals.items()]
        if (error := math.hypot(*errors)) < least:
            best, least = turns, error
        has_stagnated, last = abs(last - error) <= _LEAST_PROGRESS * chain.lengths.sum(), error
        if max(errors) <= tolerance or not remaining or (has_stagnated and has_curled):
            break
        if has_stagnated:
            turns, has_curled = chain.curled(_CURL), True
        turns = sweep(turns, scales)
        turns = turns @ (1.5 * IDENTITY - 0.5 * turns.swapaxes(1, 2) @ turns)  # rounding would grow from pass to pass
    return chain.solution(best, scales, stretch, goals)
