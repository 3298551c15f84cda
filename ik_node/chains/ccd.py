"""Cyclic coordinate descent: from the end to the root, each joint swings the end toward the target."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ik_node.chains.chain import RIGID, Chain, ChainSolution, Hinge, Stretch, checked
from ik_node.geometry.rotations import IDENTITY, Array, Vector, length, swing

_CURL = 0.3  # radians at each joint
_LEAST_PROGRESS = 1e-9  # of the chain's length; a pass that changes the error by less has stagnated


def solve_ccd(
    chain: Chain, target: Vector, iterations: int = 50, tolerance: float = 1e-4, stretch: Stretch = RIGID
) -> ChainSolution:
    """Moves the last point to within `tolerance` metres of `target`. The joints near the end move most."""
    end, goal = len(chain.bones), checked(target)
    return iterate(chain, {end: goal}, partial(ccd_sweep, chain, point=end, goal=goal), iterations, tolerance, stretch)


def ccd_sweep(chain: Chain, turns: Array, scales: Array, point: int, goal: Vector) -> Array:
    """One pass from `point` to the root, toward `goal`. Takes and gives each bone's rotation in the chain's frame."""
    points = chain.posed(turns, scales)
    above = np.concatenate(([IDENTITY], turns))[list(chain.parents)]
    local, end = above.swapaxes(1, 2) @ turns, points[point]
    for bone in reversed(chain.path_to(point)):
        limit, joint = chain.limits[bone], points[chain.parents[bone]]
        lever_arm, wanted = (end - joint).dot(turns[bone]), (goal - joint).dot(above[bone])
        if isinstance(limit, Hinge):
            local[bone] = limit.turn(lever_arm, wanted)
        else:
            local[bone] = limit.limited(swing(local[bone].dot(lever_arm), wanted).dot(local[bone]), chain.bones[bone])
        end = joint + above[bone].dot(local[bone].dot(lever_arm))
    for bone, parent in enumerate(chain.parents):
        local[bone] = local[parent - 1].dot(local[bone]) if parent else local[bone]
    return np.asarray(local)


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
