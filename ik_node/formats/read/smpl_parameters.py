"""The rotations and the travel in an SMPL file, under the names and in the shapes that tools save them with."""

import logging
import math
import re
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ik_node.errors import InputError
from ik_node.formats.read.arrays import Arrays
from ik_node.geometry.rotations import Array

_log = logging.getLogger(__name__)

# Of the keys for one thing, the first that a file has is read. WHAM has world axes beside the camera's.
_WHOLE = ("poses", "pose_world", "pose", "pose_aa")
_ROOT, _BODY = ("root_orient", "global_orient"), ("pose_body", "body_pose")
_BOTH_HANDS, _EACH_HAND = "pose_hand", ("left_hand_pose", "right_hand_pose")
_TRAVEL = ("trans_world", "trans", "transl", "Th")
RATE_KEYS = ("mocap_framerate", "mocap_frame_rate", "fps")
_FACE = ("pose_jaw", "pose_eye", "jaw_pose", "leye_pose", "reye_pose", "expression", "expressions", "face_expr")
_NO_MOTION = re.compile("betas|shape|dmpl|marker|label")  # the person's build, and what the pose was fitted to

# Columns of a whole pose. EasyMocap has 6 PCA components for each hand, which only the body model can expand.
_BODY_END, _HAND = 66, 45
_SMPL, _SMPL_H, _SMPL_X, _PCA_H, _PCA_X = 72, 156, 165, 78, 87
_ROOTLESS = (63, 69)
_WIDTHS = (_BODY_END, _SMPL, _SMPL_H, _SMPL_X, _PCA_H, _PCA_X, *_ROOTLESS)


class SmplParameters(NamedTuple):
    """A row for each frame, in the file's units. Rotations are rotation vectors."""

    body: Array  # the root's rotation, and 21 joints'
    hands: Array  # 15 joints of the left hand and 15 of the right, or no columns
    travel: Array
    is_smpl_x: bool  # SMPL and SMPL-H share a skeleton
    turns_about_origin: bool  # as EasyMocap's body does; SMPL's turns about its pelvis


def read_parameters(arrays: Arrays) -> SmplParameters:
    """Warns of any motion in the file that is not read."""
    main = arrays.find(*_WHOLE, *_BODY) or arrays.require(_WHOLE[0])
    poses = _rotations(arrays, main, _ROOTLESS if main in _BODY else _WIDTHS)
    count, width = poses.shape
    if width in _ROOTLESS:
        poses = np.hstack((np.zeros((count, 3)), poses))
    if key := arrays.find(*_ROOT):
        poses[:, :3] = _rotations(arrays, key, (3,), count)
    elif width in _ROOTLESS:
        arrays.require(*_ROOT, "Rh")
    if turns_about_origin := arrays.find("Rh") is not None and not key:
        turn = Rotation.from_rotvec(_rotations(arrays, "Rh", (3,), count))
        poses[:, :3] = (turn * Rotation.from_rotvec(poses[:, :3])).as_rotvec()
    hands = _hands(arrays, poses)
    travel = arrays.rows(*_TRAVEL, widths=(3,), count=count)

    unread = _unread(arrays, count) + [f"the hands' PCA components in {main}"] * (width in (_PCA_H, _PCA_X))
    if unread:
        _log.warning("%s: this motion is not read: %s", arrays.path, ", ".join(unread)[:300])
    return SmplParameters(poses[:, :_BODY_END], hands, travel, _is_smpl_x(arrays, width), turns_about_origin)


def read_rate(arrays: Arrays) -> float:
    """Frames a second."""
    if not arrays.find(*RATE_KEYS):
        raise InputError(f"{arrays.path} has no array {' or '.join(map(repr, RATE_KEYS))}: set input.rate, in Hz")
    return arrays.rate(*RATE_KEYS)


def _rotations(arrays: Arrays, key: str, widths: tuple[int, ...], count: int | None = None) -> Array:
    """From rotation vectors, or from a 3 by 3 matrix for each joint."""
    if len(shape := arrays.shape(key)) < 3 or shape[-2:] != (3, 3):
        return arrays.rows(key, widths=widths, count=count)
    matrices = arrays.rows(key, widths=tuple(3 * width for width in widths), count=count).reshape(-1, 3, 3)
    if np.abs(np.linalg.det(matrices) - 1).max() > 0.1:
        raise InputError(f"{arrays.path}: {key} has the shape {shape}, but does not hold rotation matrices")
    return np.asarray(Rotation.from_matrix(matrices).as_rotvec().reshape(shape[0], -1))


def _hands(arrays: Arrays, poses: Array) -> Array:
    count, width = poses.shape
    if arrays.find(_BOTH_HANDS) and _is_whole(arrays, _BOTH_HANDS, 2 * _HAND):
        return _rotations(arrays, _BOTH_HANDS, (2 * _HAND,), count)
    if keys := [key for key in _EACH_HAND if arrays.find(key) and _is_whole(arrays, key, _HAND)]:
        flat = np.zeros((count, _HAND))
        return np.hstack([_rotations(arrays, key, (_HAND,), count) if key in keys else flat for key in _EACH_HAND])
    return poses[:, -2 * _HAND :] if width >= _SMPL_H else poses[:, :0]


def _is_whole(arrays: Arrays, key: str, width: int) -> bool:
    """Whether a hand has a rotation for each joint, and not a few PCA components."""
    return math.prod(arrays.shape(key)[1:]) >= width


def _is_smpl_x(arrays: Arrays, width: int) -> bool:
    """`width` is that of the file's pose. With 21 joints and no face, only the spelling of the keys tells."""
    if key := arrays.find("surface_model_type", "model_type"):
        return "smplx" in re.sub("[-_]", "", str(arrays.read(key)).lower())
    if width not in (63, _BODY_END):
        return width in (_PCA_X, _SMPL_X)
    return arrays.find(*_FACE, "mocap_frame_rate", "body_pose") is not None


def _unread(arrays: Arrays, count: int) -> list[str]:
    """The keys that have a row for each frame, and neither were read nor repeat what was."""
    known = (*_WHOLE, *_BODY, *_TRAVEL)
    keys = [key for key in arrays.unread() if key not in known and not _NO_MOTION.search(key)]
    keys = [key for key in keys if len(shape := arrays.shape(key)) > 1 and shape[0] == count and all(shape)]
    return [key for key in keys if key not in _FACE or np.count_nonzero(arrays.read(key))]
