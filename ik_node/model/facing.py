"""Which way is up, and which is forward, for a humanoid as its file draws it."""

import numpy as np

from ik_node.geometry.rotations import (
    FORWARD,
    LEFT,
    ORIGIN,
    UP,
    Rotation,
    Vector,
    cross,
    from_heading,
    from_rotation_vector,
)
from ik_node.model.branches import Branches, Chain, Pair, has_named_legs
from ik_node.model.kinematics import Kinematics
from ik_node.model.large_kinematics import kinematics_at_zero
from ik_node.model.limb import LimbLayout
from ik_node.model.roles import leftness
from ik_node.model.tree import Tree

_PARALLEL = 0.99  # a cosine
_LEAST_VOTE = 0.5  # an elbow's; with a smaller lead, the weakest clue decided which way is forward
_QUARTER_TURNS = (ORIGIN, FORWARD, -FORWARD, LEFT, -LEFT, 2 * FORWARD)  # which bring each axis up
_UPRIGHTS = [from_rotation_vector(np.pi / 2 * turn).round() for turn in _QUARTER_TURNS]


def upright_turn(tree: Tree) -> Rotation:
    """The turn of the base link that stands the model up. Those made from motion capture often have y up.

    Up is the link's axis that the file draws highest, unless it is plain that the model stands along another.
    """
    drawn_up = tree.description.root_pose.rotation[2]
    drawn, *others = sorted(_UPRIGHTS, key=lambda turn: -float(turn[2] @ drawn_up))
    if not has_named_legs(tree) or all(Branches(tree, kinematics_at_zero(tree, drawn)).arms_and_legs()):
        return drawn
    return next((turn for turn in others if Branches(tree, kinematics_at_zero(tree, turn)).plainly_stands()), drawn)


def guess_forward(tree: Tree, kinematics: Kinematics, arms: Pair | None, legs: Pair | None) -> tuple[Vector, str]:
    """The way that an upright model faces in the world, and any reason to doubt it.

    The limbs give the left-right line. Which way along it is left is put to a vote.
    """
    pairs = [pair for pair in (legs, arms) if pair]
    ahead = cross(_mirror_normal(kinematics, pairs[0]), UP)
    square = [axis for axis in (FORWARD, -FORWARD, LEFT, -LEFT) if axis @ ahead > _PARALLEL]
    ahead = square[0] if square else ahead
    votes = 0.75 * float(ahead @ FORWARD)  # the ROS convention
    for pair in pairs:
        # A prefix on both, such as `r2_`, cancels.
        one, other = (leftness([tree.joint_of(body).child for body in chain]) for chain in pair.chains)
        votes += 0.6 * np.sign(one - other) * np.sign(pair.sideways @ cross(UP, ahead))
        limb = LimbLayout(tree, kinematics, joint_points(kinematics, *pair.chains, ahead), {}, ahead)
        bend = limb.flexion_by_range() * float(limb.bends_toward() @ ahead)
        votes += -1.5 * bend if pair is legs else 0.5 * bend  # knees bend back, elbows forward
    doubt = "the opposite way is about as likely" if abs(votes) < _LEAST_VOTE else ""
    return (ahead if votes >= 0 else -ahead), (doubt if square else "that is no axis of it")


def joint_points(kinematics: Kinematics, chain: Chain, twin: Chain, forward: Vector) -> dict[int, Vector]:
    """By body. Motors that face the same way on both sides put one origin ahead of the limb and one behind it."""
    points = {body: kinematics.body_pose(body).position for body in chain}
    for body, other in zip(chain, twin, strict=False):
        if min(abs(kinematics.axis(each) @ forward) for each in (body, other)) > _PARALLEL:
            gap = kinematics.body_pose(other).position - points[body]
            points[body] = points[body] + forward * (gap @ forward) / 2
    return points


def _mirror_normal(kinematics: Kinematics, pair: Pair) -> Vector:
    """The level direction across which the limbs' axes are mirrored. A joint's origin is anywhere on its axis.

    Mirrored axes have headings a + b = 2 n, up to half turns. So 2 (a + b) = 4 n, and the origins pick the quarter.
    """
    heading = np.arctan2(pair.sideways[1], pair.sideways[0])
    one, other = ([complex(*kinematics.axis(body)[:2]) for body in chain] for chain in pair.chains)
    total = sum((a * b) ** 2 for a, b in zip(one, other, strict=False)) * np.exp(-4j * heading)
    return from_heading(heading + np.angle(total + 1e-6) / 4)[:, 0]  # upright axes say nothing
