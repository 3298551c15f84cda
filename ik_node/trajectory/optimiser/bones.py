"""A humanoid as a stick figure, in the order in which a person's joints and bones are given."""

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.model.anatomy import Anatomy
from ik_node.model.model import Model
from ik_node.model.tree import Site, body_moved_by
from ik_node.motion.rest import rest_configuration
from ik_node.trajectory.series import dots

HIPS_MIDDLE = 12  # the pelvis, among the joints
# The joints at which each bone starts, and those at which it ends: the limbs' upper bones, their lower ones, the trunk.
BONES = np.array([[*range(8), HIPS_MIDDLE], [*range(4, 12), HIPS_MIDDLE + 1]])


def joint_sites(anatomy: Anatomy) -> list[Site]:
    """The roots of both arms and both legs, then their middles, their ends, the pelvis and the chest."""
    limbs = anatomy.arms + anatomy.legs
    in_limbs = [limb.root for limb in limbs] + [limb.middle for limb in limbs] + [limb.end for limb in limbs]
    return [*in_limbs, anatomy.pelvis, anatomy.chest]


def joint_shares(model: Model, bodies: Array, points: Array) -> Array:
    """(points, joints): each point of a body as a blend of the two joints of its bone, by how far along that it is."""
    assert model.anatomy
    at_rest, limbs = model.kinematics(rest_configuration(model)), model.anatomy.arms + model.anatomy.legs
    joints = np.array([at_rest.pose(site).position for site in joint_sites(model.anatomy)])
    firsts = [limb.root_joints[0] for limb in limbs] + [limb.middle_joints[0] for limb in limbs]
    shares = np.zeros((len(points), len(joints)))
    for row, body, point in zip(shares, bodies.tolist(), points, strict=True):
        above = [bone for bone, joint in enumerate(firsts) if body_moved_by(joint) in model.tree.ancestry(body)]
        start, end = BONES[:, max(above, default=-1)]
        span = joints[end] - joints[start]
        along = np.clip(dots(at_rest.body_pose(body).apply(point) - joints[start], span) / dots(span, span), 0, 1)
        row[[start, end]] = 1 - along, along
    return shares
