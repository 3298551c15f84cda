"""Cyclic coordinate descent: from the end to the root, each joint swings the end toward the target."""

import numpy as np

from ik_node.chains.chain import RIGID, Chain, ChainSolution, Hinge, Stretch, checked
from ik_node.chains.iterating import iterate
from ik_node.geometry.rotations import IDENTITY, Array, Vector, swing


def solve_ccd(
    chain: Chain, target: Vector, iterations: int = 50, tolerance: float = 1e-4, stretch: Stretch = RIGID
) -> ChainSolution:
    """Moves the last point to within `tolerance` metres of `target`. The joints near the end move most."""
    goal = checked(target)
    return iterate(
        chain,
        {len(chain.bones): goal},
        lambda turns, scales: ccd_sweep(chain, turns, scales, len(scales), goal),
        iterations,
        tolerance,
        stretch,
    )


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
