"""Keeps some joints off the ends of their ranges."""

from collections.abc import Sequence

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model


class JointReserve:
    """Leaves `radians` at each end for a controller to balance with, or half of the way there from zero."""

    def __init__(self, model: Model, joints: Sequence[int], radians: float) -> None:
        lower, upper = (np.clip(ends[list(joints)], -np.pi, np.pi) for ends in model.limits.stated)
        reserve = np.minimum(radians, np.minimum(-lower, upper).clip(0) / 2)
        picked = np.eye(6 + len(model.joint_names))[np.add(joints, 6)]
        self._rows = np.vstack([picked, -picked])
        self._least = np.concatenate([lower + reserve, reserve - upper])

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """clearance = the distance to an end - reserve, in radians."""
        return self._rows[:, 6:].dot(kinematics.configuration.positions) - self._least, self._rows
