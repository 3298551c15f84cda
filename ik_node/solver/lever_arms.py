"""How much each joint bends the way of what it carries: a wrist matters less than a hip."""

import numpy as np

from ik_node.geometry.rotations import Array, length
from ik_node.model.model import Model

_SHORTEST = 0.1  # of the longest reach


def lever_arms(model: Model, extents: Array | float = 0.0) -> Array:
    """The furthest that anything on the base, and then on each joint, can be from it.

    `extents` are how far each body's shape reaches from its joint.
    """
    tree = model.tree.pinocchio
    reaches = np.zeros(tree.njoints) + extents
    for body in range(tree.njoints - 1, 1, -1):
        parent = tree.parents[body]
        reaches[parent] = max(reaches[parent], reaches[body] + length(tree.jointPlacements[body].translation))
    return reaches[1:]


def relative_lever_arms(reaches: Array) -> Array:
    """Up to 1, for every joint. A straight line is out by about the square of a joint's move times this."""
    return np.asarray(np.sqrt(np.clip(reaches[1:] / max(reaches.max(), 1e-9), _SHORTEST, 1)))
