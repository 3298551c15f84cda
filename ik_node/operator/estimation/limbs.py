"""The way that elbows and knees point."""

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import LEFT, UP, Array, cross, unit
from ik_node.model.proportions import Proportions
from ik_node.model.roles import CHEST, ELBOWS, FEET, HANDS, KNEES, OUTWARD, PELVIS
from ik_node.operator.estimation import features
from ik_node.operator.estimation.network import run_network
from ik_node.operator.tracking.tracked import Tracked

# The axis about which each limb bends, in its upper segment's T-pose frame: arms, then legs.
BEND_AXES = np.array([[0.0, 0, -1], [0, 0, 1], [0, 1, 0], [0, 1, 0]])
# From a frame with x on that axis and z along the bone, to the T-pose frame.
BONE_TO_T_POSE = [
    np.array([axis, np.cross(bone, axis), bone]) for axis, bone in zip(BEND_AXES, (LEFT, -LEFT, -UP, -UP), strict=True)
]
_ENDS, _MIDDLES, _TRUNKS = np.array([*HANDS, *FEET]), (*ELBOWS, *KNEES), np.repeat([CHEST, PELVIS], 2)


class BendEstimator:
    """Gives the axis that each elbow and knee bends about, in the world."""

    def __init__(self) -> None:
        self._person: Proportions | None = None
        self._vectors = np.zeros((4, 4, 3))
        self._vectors[:, 3] = UP

    def axes(self, poses: list[Pose], tracked: Tracked) -> Array:
        """Each limb's bend axis: from its tracker, or else from how its end is held."""
        if tracked.calibration.trusted and min(tracked.weights[features.PARTS :]) == 1:
            return np.array(
                [tracked.poses[role].rotation.dot(axis) for role, axis in zip(_MIDDLES, BEND_AXES, strict=True)]
            )
        person = tracked.calibration.operator
        if person is not self._person:
            self._person, self._lengths = person, np.repeat([person.arm, person.leg], 2)[:, None]
            self._sideways = np.outer([person.shoulder, person.hip], OUTWARD).reshape(4, 1)
        positions, rotations = map(np.array, zip(*poses[: features.PARTS], strict=True))
        trunks = rotations.take(_TRUNKS, 0)
        roots = positions.take(_TRUNKS, 0) + trunks[..., 1] * self._sideways
        reaches = positions.take(_ENDS, 0) - roots
        axes = np.zeros((4, 3))
        if min(tracked.weights[features.PARTS :]) < 1:
            self._vectors[:, 0] = reaches / self._lengths
            self._vectors[:, 1:3] = rotations.take(_ENDS, 0)[..., ::2].swapaxes(1, 2)
            axes = features.limb_axes(run_network("limb", features.limb_inputs(self._vectors, trunks)), trunks)
        for limb, role in enumerate(_MIDDLES):
            if weight := tracked.weights[role]:
                # Both segments share the hinge's axis, so the tracker may be on either side of the joint.
                position, rotation = tracked.poses[role]
                axis = rotation.dot(BEND_AXES[limb])
                if not tracked.calibration.trusted:
                    upper = position - roots[limb]
                    axis = unit(axis + cross(unit(upper), unit(reaches[limb] - upper)))
                axes[limb] += weight * (axis - axes[limb])
        return axes
