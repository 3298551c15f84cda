"""Joint limits as line segments: an arc over each range, and a needle at the joint's position."""

from functools import lru_cache

import numpy as np

from ik_node.geometry.rotations import Array, across, any_normal, cross, length, unit
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model
from ik_node.model.tree import body_moved_by

_STEPS = 12


def limit_arcs(model: Model, kinematics: Kinematics, radius: float) -> Array:
    """(segments, 2, 3), in the world."""
    limits, segments = model.limits, [np.empty((0, 2, 3))]
    for joint, (ahead, aside) in _dials(model).items():
        now = kinematics.configuration.positions[joint]
        angles = np.append(np.linspace(limits.lower[joint], limits.upper[joint], _STEPS + 1) - now, 0)
        pose = kinematics.body_pose(body_moved_by(joint))
        points = pose.apply(radius * (np.outer(np.cos(angles), ahead) + np.outer(np.sin(angles), aside)))
        segments += [np.stack((points[:-2], points[1:-1]), 1), np.array([[pose.position, points[-1]]])]
    return np.concatenate(segments)


@lru_cache(maxsize=8)
def _dials(model: Model) -> dict[int, tuple[Array, Array]]:
    """Two directions across each joint's axis, the first of them toward what the joint carries."""
    zero, dials = model.kinematics(model.neutral()), {}
    for index in model.limits.free.tolist():
        if (joint := model.tree.joints[index]).kind == "revolute":
            pose = zero.body_pose(body_moved_by(index))
            carried = [
                zero.body_pose(body).position for body in list(model.tree.pinocchio.subtrees[body_moved_by(index)])[:5]
            ]
            ways = [across(pose.inverse().apply(point), joint.axis) for point in carried]
            ahead = unit(next((way for way in ways if length(way) > 0.02), any_normal(joint.axis)))
            dials[index] = ahead, cross(joint.axis, ahead)
    return dials
