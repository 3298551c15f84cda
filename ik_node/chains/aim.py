"""Look-at: pointing a chain by the shortest-arc rotation."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ik_node.chains.chain import RIGID, Chain, ChainSolution, checked
from ik_node.errors import InputError
from ik_node.geometry.rotations import Array, Vector, cross, from_rotation_vector, length, swing, to_rotation_vector

_ITERATIONS, _TOLERANCE = 100, 1e-9


def solve_aim(
    chain: Chain, target: Vector, forward: Vector | None = None, shares: Sequence[float] = ()
) -> ChainSolution:
    """The last bone looks from its start toward `target`, along `forward` or else along itself.

    Each joint takes its share of the turn, so a spine follows through. The residual is in radians. Limits are not used.
    """
    weights = np.array(shares or [1.0] * len(chain.bones), float)
    if len(weights) != len(chain.bones) or weights.min() < 0 or not weights.sum():
        raise InputError(f"an aim needs a share for each of {len(chain.bones)} bones, and one above zero")
    goal, look = checked(target), chain.bones[-1] if forward is None else checked(forward)
    portions, scales = np.cumsum(weights) / weights.sum(), np.ones(len(weights))

    def sight(turn: Vector) -> tuple[Array, Vector]:
        turns = np.array([from_rotation_vector(turn * portion) for portion in portions])
        return turns, goal - chain.posed(turns, scales)[chain.parents[-1]]

    turn = np.zeros(3)
    for number in range(_ITERATIONS):  # as the turn moves the eye too
        change = to_rotation_vector(swing(look, sight(turn)[1])) - turn
        turn = turn + change * (1.0 if number < 10 else 0.3)
        if length(change) < _TOLERANCE:
            break
    turns, way = sight(turn)
    looks = turns[-1].dot(look)
    residual = math.atan2(length(cross(looks, way)), float(looks.dot(way)))
    return replace(chain.solution(turns, scales, RIGID, {}), residual=residual)
