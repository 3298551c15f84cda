"""The way that elbows and knees point."""

import numpy as np

from ik_node.body import features
from ik_node.body.network import Network
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import UP, Array, cross, unit
from ik_node.model.roles import CHEST, ELBOWS, FEET, HANDS, KNEES, PELVIS
from ik_node.tracking.tracking import Tracked

# The axis about which each limb bends, in its upper segment's T-pose frame: arms, then legs.
BEND_AXES = np.array([[0.0, 0, -1], [0, 0, 1], [0, 1, 0], [0, 1, 0]])
_ENDS, _MIDDLES, _TRUNKS = (*HANDS, *FEET), (*ELBOWS, *KNEES), (CHEST, CHEST, PELVIS, PELVIS)
_ORIENTATION_WORTH = 1.0  # against the sine of the bend, in telling a worn tracker's bend axis


class BendEstimator:
    def __init__(self) -> None:
        self._network = Network("limb")
        self._vectors = np.zeros((4, 4, 3))
        self._vectors[:, 3] = UP

    def axes(self, poses: list[Pose], tracked: Tracked) -> Array:
        """Each limb's bend axis: from its tracker, or else from how its end is held."""
        person = tracked.calibration.operator
        trunks = np.array([poses[role].rotation for role in _TRUNKS])
        sideways = np.array([[person.shoulder], [-person.shoulder], [person.hip], [-person.hip]])
        roots = np.array([poses[role].position for role in _TRUNKS]) + trunks[..., 1] * sideways
        reaches = np.array([poses[role].position for role in _ENDS]) - roots
        self._vectors[:2, 0], self._vectors[2:, 0] = reaches[:2] / person.arm, reaches[2:] / person.leg
        self._vectors[:, 1:3] = np.array([poses[role].rotation.T[::2] for role in _ENDS])
        axes = features.limb_axes(self._network(features.limb_inputs(self._vectors, trunks)), trunks)
        for limb, role in enumerate(_MIDDLES):
            if weight := tracked.weights[role]:
                # Both segments share the hinge's axis, so the tracker may be on either side of the joint.
                position, rotation = tracked.poses[role]
                axis = rotation.dot(BEND_AXES[limb])
                if not tracked.calibration.trusted:
                    upper = position - roots[limb]
                    axis = unit(_ORIENTATION_WORTH * axis + cross(unit(upper), unit(reaches[limb] - upper)))
                axes[limb] += weight * (axis - axes[limb])
        return axes
