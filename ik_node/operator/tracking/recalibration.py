"""Carries the body smoothly from one calibration to the next."""

from dataclasses import astuple, replace

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import IDENTITY, slerp
from ik_node.geometry.smoothing import smoothstep
from ik_node.model.proportions import Proportions
from ik_node.operator.tracking.tracked import Tracked

_BLEND_TIME = 1.5  # seconds


class Recalibration:
    """What the new calibration changes in each part's pose, and in the operator's size, is faded in."""

    def __init__(self, before: Tracked, after: Tracked) -> None:
        """The same moment, by the old and by the new calibration."""
        self._size, self._elapsed = np.array(astuple(before.calibration.operator)), 0.0
        self._offsets = {
            role: Pose(old.position - new.position, new.rotation.T @ old.rotation)
            for role, (old, new) in enumerate(zip(before.poses, after.poses, strict=True))
            if before.weights[role] and after.weights[role]
        }

    @property
    def is_done(self) -> bool:
        """Whether the new calibration counts in full."""
        return self._elapsed >= _BLEND_TIME

    def blended(self, tracked: Tracked, dt: float) -> Tracked:
        """`tracked` is by the new calibration, `dt` seconds after the last."""
        self._elapsed += dt
        share, poses = 1 - smoothstep(self._elapsed / _BLEND_TIME), list(tracked.poses)
        for role, (shift, turn) in self._offsets.items():
            position, rotation = poses[role]
            poses[role] = Pose(position + share * shift, rotation @ slerp(IDENTITY, turn, share))
        size = share * self._size + (1 - share) * np.array(astuple(tracked.calibration.operator))
        calibration = replace(tracked.calibration, operator=Proportions(*size.tolist()))
        return tracked._replace(calibration=calibration, poses=poses)
