"""FABRIK: forward and backward reaching inverse kinematics (Aristidou and Lasenby, 2011)."""

from collections.abc import Mapping

import numpy as np

from ik_node.chains.ccd import ccd_sweep, iterate
from ik_node.chains.chain import FREE, RIGID, Chain, ChainSolution, Hinge, Stretch, checked
from ik_node.errors import InputError
from ik_node.geometry.rotations import IDENTITY, Array, Vector, cross, length, swing, unit

_SLOW_CONVERGENCE = 0.9  # the share of its error that a pass may leave


def solve_fabrik(
    chain: Chain,
    targets: Vector | Mapping[int, Vector],
    iterations: int = 50,
    tolerance: float = 1e-4,
    stretch: Stretch = RIGID,
) -> ChainSolution:
    """Moves the last point, or several by index, to within `tolerance` metres of `targets`. It bends evenly."""
    given = targets if isinstance(targets, Mapping) else {len(chain.bones): targets}
    if not given or not all(0 < point <= len(chain.bones) for point in given):
        raise InputError(f"the targets must be for points 1 to {len(chain.bones)}")
    goals = {point: checked(goal) for point, goal in given.items()}
    has_limits = any(limit is not FREE for limit in chain.limits)

    def cost(turns: Array, scales: Array) -> float:
        points = chain.posed(turns, scales)
        return sum(length(points[point] - goal) ** 2 for point, goal in goals.items())

    def sweep(turns: Array, scales: Array) -> Array:
        reached = _forward_reaching(chain, chain.posed(turns, scales), scales, goals)
        new = _backward_reaching(chain, reached, turns, scales)
        if has_limits and cost(new, scales) > _SLOW_CONVERGENCE**2 * cost(turns, scales):
            # The forward pass knows no limits, and can ask for what they undo. Turning joint by joint cannot.
            new = min(new, turns, key=lambda each: cost(each, scales))
            for point, goal in goals.items():
                new = ccd_sweep(chain, new, scales, point, goal)
        return new

    return iterate(chain, goals, sweep, iterations, tolerance, stretch)


def _forward_reaching(chain: Chain, points: Array, scales: Array, goals: dict[int, Vector]) -> dict[int, Vector]:
    """From the targets to the root: each point's new position. A sub-base goes to the centroid of its branches'."""
    proposals, reached = {point: [goal] for point, goal in goals.items()}, {}
    for bone in reversed(range(len(scales))):
        if bone + 1 in proposals:
            tip = reached[bone + 1] = goals.get(bone + 1, np.add.reduce(proposals[bone + 1]) / len(proposals[bone + 1]))
            parent, size = chain.parents[bone], chain.lengths[bone] * scales[bone]
            proposals.setdefault(parent, []).append(tip + unit(points[parent] - tip) * size)
    return reached


def _backward_reaching(chain: Chain, reached: dict[int, Vector], before: Array, scales: Array) -> Array:
    points, turns, before = chain.points.copy(), [IDENTITY], np.concatenate(([IDENTITY], before))
    for index, (bone, limit, parent) in enumerate(zip(chain.bones, chain.limits, chain.parents, strict=True)):
        local = before[parent].T.dot(before[index + 1])
        if index + 1 in reached:
            wanted = (reached[index + 1] - points[parent]).dot(turns[parent])
            if not isinstance(limit, Hinge):
                local = limit.limited(swing(local.dot(bone), wanted).dot(local), bone)
            elif length(cross(limit.axis, bone)) > 1e-9:  # one that only twists its bone has no say in where that goes
                local = limit.turn(bone, wanted)
        turns.append(turns[parent].dot(local))
        points[index + 1] = points[parent] + turns[-1].dot(bone) * scales[index]
    return np.array(turns[1:])
