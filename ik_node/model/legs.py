"""Tells a model that walks on more than two legs from one that is bolted down."""

import numpy as np
from scipy.spatial.distance import cdist

from ik_node.geometry.rotations import Array, length
from ik_node.model.branches import LEG_WORDS
from ik_node.model.large_kinematics import kinematics_at_zero
from ik_node.model.tree import BASE_BODY, Tree

_FEWEST_NAMED, _FEWEST_UNNAMED = 3, 4  # a delta robot has three limbs that hang down
_MIRRORED = 0.05  # of the hips' spread


def has_many_legs(tree: Tree) -> bool:
    """Whether its limbs are named as legs, or hang down from hips that are laid out as a quadruped's are."""
    limbs = _limbs(tree)
    names = [" ".join(f"{joint.name} {joint.child}" for joint in map(tree.joint_of, limb)) for limb in limbs]
    if sum(bool(LEG_WORDS.search(name)) for name in names) >= _FEWEST_NAMED:
        return True
    kinematics, hips = kinematics_at_zero(tree), []
    for limb in limbs:
        hip = kinematics.body_pose(limb[0]).position
        ends = [kinematics.pose(tree.site(link)).position - hip for link in tree.links_of(limb[-1])]
        if any(-end[2] > length(end) / 2 for end in ends):
            hips.append(hip)
    return len(hips) >= _FEWEST_UNNAMED and _surround_the_trunk(np.array(hips))


def _limbs(tree: Tree) -> list[list[int]]:
    """The bodies from each leaf up to a fork, where two or more of their joints are no wheels."""
    limbs = []
    for leaf in (body for body in tree.moving_bodies[1:] if not tree.children(body)):
        limb = [leaf]
        while (parent := tree.parent(limb[0])) != BASE_BODY and len(tree.children(parent)) == 1:
            limb.insert(0, parent)
        if sum(tree.joint_of(body).kind != "continuous" for body in limb) >= 2 or len(limb) > 2:
            limbs.append(limb)
    return limbs


def _surround_the_trunk(hips: Array) -> bool:
    """They are mirrored from side to side, and not in one row as a hand's fingers are."""
    around = hips - hips.mean(0)
    spread = np.ptp(around[:, :2], axis=0)
    mirrored = around * [1, -1, 1], around * [-1, 1, 1]
    miss = min(cdist(around, other).min(1).max() for other in mirrored)
    return bool(miss < _MIRRORED * spread.max() < spread.min())
