"""Lever arms: a radian at a hip moves more of the body, and further, than one at a wrist."""

import numpy as np

from ik_node.geometry.rotations import Array, length
from ik_node.model.model import Model

_SHORTEST = 0.1  # of the longest reach


def lever_arms(model: Model, extents: Array | float = 0.0) -> Array:
    """The lever arm of the base, and then of each joint: how many metres from it anything that it carries can be.

    `extents` are how far each body's shape reaches from its joint.
    """
    tree = model.tree.pinocchio
    reaches = np.zeros(tree.njoints) + extents
    for body in range(tree.njoints - 1, 1, -1):
        parent = tree.parents[body]
        reaches[parent] = max(reaches[parent], reaches[body] + length(tree.jointPlacements[body].translation))
    return reaches[1:]


def relative_lever_arms(reaches: Array) -> Array:
    """sqrt(lever arm / the longest) for every joint. The linearisation error grows as (this * dq)^2."""
    return np.asarray(np.sqrt(np.clip(reaches[1:] / max(reaches.max(), 1e-9), _SHORTEST, 1)))
