"""Which axis of a capture points up: the one along which its person stands, or that has a floor at zero."""

from typing import NamedTuple

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.model.bone_axes import Poses, is_a_pose
from ik_node.model.skeleton import Humanoid, Skeleton

UP_AXES = dict(zip(("x", "y", "z", "-x", "-y", "-z"), np.vstack((np.eye(3), -np.eye(3))), strict=True))

_UPRIGHT = 0.8  # the cosine of a standing body's lean
# These are in leg lengths.
_TOUCHING = (-0.1, 0.2)  # of the lowest joint above a floor at zero
_LYING_HIPS = (0.05, 1.0)  # above zero: from on the floor to on a table
_DOWN = 0.35  # above the lowest joint, of hips or hands that the body rests on
_LOWER_HEAD = 0.1  # below those; a head alone carries nobody

_GUESS = "which is a guess; set input.up if it is wrong"
_CAMERA = "as in a camera's axes. A tilted camera tilts the motion: save it in world axes if you can, or set input.up"


class Up(NamedTuple):
    """An axis of `UP_AXES`, and why it may be wrong. `doubt` is empty if the motion shows it."""

    axis: str
    doubt: str = ""


class UpFinder:
    """Judges a sample of a capture's frames. `leg` is the length from hip to ankle, in their units."""

    def __init__(self, skeleton: Skeleton, body: Humanoid, motion: Poses, leg: float) -> None:
        self._body = body
        self._motion = Poses(motion.positions / leg, motion.rotations)
        fingers = {bone for arm in body.arms for bone in skeleton.below(arm[2])}  # they may be put through the floor
        self._joints = [bone for bone in range(len(skeleton.names)) if bone not in fingers]
        self._standing = self._lengthwise(motion)
        self._floors = [axis for axis in ("y", "z") if self._has_floor(axis)]

    def of_bvh(self, rest: Poses) -> Up:
        """A rest pose that stands tells it. Otherwise it is y or z."""
        standing = self._standing
        if is_a_pose(rest, self._body):
            return Up(min(standing, self._lengthwise(rest), key=lambda axis: float(np.abs(self._lowest(axis)).mean())))
        likely = self._floors or [axis for axis in ("y", "z") if axis == standing or self._is_supported(axis)]
        best = standing if standing in likely or not likely else likely[0]
        may_stand_on_a_ledge = standing in ("y", "z") and best != standing
        return Up(best, _GUESS if len(likely) != 1 or may_stand_on_a_ledge else "")

    def of_smpl(self) -> Up:
        """AMASS has z up. Tools that work from video have y up in the world, and y down in the camera's axes."""
        standing = self._standing
        if standing in self._floors or (standing == "z" and self._lowest("z").min() > _TOUCHING[0]):
            return Up(standing)
        if self._floors:
            return Up(self._floors[-1], _GUESS if standing in ("y", "-y", "z") or len(self._floors) > 1 else "")
        hips = self._hips("z")
        may_lie_on_a_bed = self._is_supported("z") and _LYING_HIPS[0] < hips.min() and hips.max() < _LYING_HIPS[1]
        if standing in ("y", "z"):
            return Up(standing, _GUESS if may_lie_on_a_bed else "")
        if standing == "-y" and not may_lie_on_a_bed:  # no camera is so near
            return Up(standing, _CAMERA)
        return Up("z" if self._is_supported("z") else standing, _GUESS)

    def _along(self, poses: Poses) -> Array:
        """(frames, 3): from the ankles to the shoulders."""
        return np.asarray(poses.middle(self._body.arms) - poses.middle(self._body.legs, 2))

    def _lengthwise(self, poses: Poses) -> str:
        return max(UP_AXES, key=lambda axis: float(UP_AXES[axis] @ self._along(poses).mean(0)))

    def _lowest(self, axis: str) -> Array:
        return np.asarray((self._motion.positions[:, self._joints] @ UP_AXES[axis]).min(1))

    def _hips(self, axis: str) -> Array:
        return np.asarray(self._motion.middle(self._body.legs) @ UP_AXES[axis])

    def _has_floor(self, axis: str) -> bool:
        low, high = np.quantile(self._lowest(axis), [0.1, 0.7])
        touches = _TOUCHING[0] < low and high < _TOUCHING[1] and np.median(self._hips(axis)) > _LYING_HIPS[0]
        return bool(touches and (axis == self._standing or self._is_supported(axis)))

    def _is_supported(self, axis: str) -> bool:
        """Whether, if this axis is up, the person mostly stands, or rests on their hips or hands."""
        heights = self._motion.positions @ UP_AXES[axis]
        support = np.minimum(self._hips(axis), heights[:, [arm[2] for arm in self._body.arms]].min(1))
        is_down = (support < self._lowest(axis) + _DOWN) & (support < heights[:, self._body.head] + _LOWER_HEAD)
        along = self._along(self._motion)
        is_upright = along @ UP_AXES[axis] > _UPRIGHT * np.linalg.norm(along, axis=1)
        return bool((is_down | is_upright).mean() > 0.5)
