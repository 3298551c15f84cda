"""An AMASS file: SMPL, SMPL-H or SMPL-X rotations, on a typical skeleton. No body model is needed."""

from collections.abc import Container, Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from ik_node.geometry.rotations import Array
from ik_node.io.read.arrays import Arrays
from ik_node.model.bone_axes import Poses
from ik_node.model.roles import OUTWARD, SIDES

_BODY_JOINTS, _FACE_JOINTS, _SMPL_X = 22, 3, 165
_NAMES = "pelvis *hip spine1 *knee spine2 *ankle spine3 *toe neck *collar head *shoulder *elbow *wrist"
_PARENTS = (-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19)
# Centimetres from each of those to its parent in the rest pose, on the left: leftward, up and forward.
_OFFSETS = {
    "SMPL": [(0, -23, 3), (7, -9, -1), (0, 11, -3), (3, -38, 0), (0, 13, 0), (-1, -40, -4), (0, 5, 3), (3, -6, 12),
             (0, 21, -4), (8, 12, -3), (0, 7, 5), (9, 3, -1), (26, -1, -3), (25, 1, 0)],
    "SMPL-X": [(0, -35, 1), (6, -10, -2), (0, 11, -3), (5, -37, -1), (0, 13, -1), (-3, -40, -3), (0, 5, 3), (4, -6, 12),
               (0, 17, -3), (5, 8, -1), (0, 16, 2), (12, 6, -2), (26, -6, -3), (25, 1, 0)],
}  # fmt: skip
# Likewise for each finger's three joints and its tip, in SMPL-H's order.
_FINGERS = {
    "index": [(9.6, -0.8, 2.4), (3.2, 0, 0.3), (2.2, 0, 0), (2.4, 0, 0)],
    "middle": [(10.8, -0.6, -0.2), (3.1, 0, -0.4), (2.3, 0, -0.4), (2.6, 0, -0.3)],
    "little": [(8.3, -1.3, -4.5), (1.6, 0, -1.1), (1.6, 0, -1.1), (1.9, 0, -1.1)],
    "ring": [(9.7, -0.8, -2.7), (2.8, 0, -0.5), (2.3, 0, -0.7), (2.4, 0, -0.6)],
    "thumb": [(4, -1.8, 2.5), (1.7, 0, 2.6), (2.2, -0.4, 1.6), (2.5, -0.4, 1.7)],
}
_CHUNK = 256  # frames
_LYING = (0.03, 0.45)  # metres, of the pelvis of someone who lies on the floor
_STANCE_SPEED, _LEAST_WALK = (
    0.3,
    0.1,
)  # m/s of a foot that bears weight; and of the pelvis, below which it tells nothing
_SIZES = (0.8, 1.25)  # of the typical skeleton, over the person's


class AmassFile:
    """Bones are in SMPL's order, with both hands' after the body's. Lengths are in metres."""

    def __init__(self, path: Path) -> None:
        arrays = Arrays(path)
        body, hands, is_smpl_x = _rotations(arrays)
        travel = arrays.rows("trans", "transl", widths=(3,), count=len(body))
        self.frame_count, self.frame_time = len(body), 1 / arrays.rate("mocap_framerate", "mocap_frame_rate", "fps")
        self.names, self.parents, offsets = list[str](), list(_PARENTS), list[Array]()
        for name, offset in zip(_NAMES.split(), _OFFSETS["SMPL-X" if is_smpl_x else "SMPL"], strict=True):
            for side, outward in zip(SIDES, OUTWARD, strict=True) if name[0] == "*" else [("", 1.0)]:
                self.names.append(name.replace("*", f"{side}_"))
                offsets.append(np.multiply(offset, (outward, 1, 1)))
        self._turned, self.fingertips = list(range(_BODY_JOINTS)), dict[str, int]()  # the bones that have a rotation
        for side, outward in zip(SIDES, OUTWARD, strict=True) if hands.size else ():
            for finger, bones in _FINGERS.items():
                first = len(self.names)
                self.parents += [self.names.index(f"{side}_wrist"), first, first + 1, first + 2]
                self.names += [f"{side}_{finger}{number}" for number in range(1, 5)]
                offsets += list(np.multiply(bones, (outward, 1, 1)))
                self._turned += [first, first + 1, first + 2]
                self.fingertips[f"{side}_{finger}_tip"] = first + 3
        self._offsets, self._rows = np.array(offsets) / 100, np.hstack((travel, body, hands))
        motion = self.poses(self._rows, range(self.names.index("neck") + 1))
        self.up_axis = "y" if self._stands_along_y(motion) else "z"
        self._rows[:, :3] *= self._travel_scale(motion)

    def chunks(self, stride: int = 1) -> Iterator[Array]:
        """Every `stride`th frame's translation and rotation vectors, as rows, up to 256 at a time."""
        rows = self._rows[::stride]
        return (rows[start : start + _CHUNK] for start in range(0, len(rows), _CHUNK))

    def poses(self, rows: Array, only: Container[int] | None = None) -> Poses:
        """Forward kinematics of these frames. With `only`, which must include its bones' parents, others are unset."""
        bones = [bone for bone in range(len(self.names)) if only is None or bone in only]
        positions, rotations = np.zeros((len(rows), bones[-1] + 1, 3)), np.zeros((len(rows), bones[-1] + 1, 3, 3))
        turns = dict(zip(self._turned, rows[:, 3:].reshape(len(rows), -1, 3).swapaxes(0, 1), strict=True))
        for bone in bones:
            turn = Rotation.from_rotvec(turns[bone]).as_matrix() if bone in turns else np.eye(3)
            if (parent := self.parents[bone]) < 0:  # SMPL turns the body about its pelvis, and not about the origin
                positions[:, bone], rotations[:, bone] = rows[:, :3] + self._offsets[bone], turn
            else:
                positions[:, bone] = positions[:, parent] + rotations[:, parent] @ self._offsets[bone]
                rotations[:, bone] = rotations[:, parent] @ turn
        return Poses(positions, rotations)

    def rest(self) -> Poses:
        """The T-pose, as a single frame."""
        return self.poses(np.zeros_like(self._rows[:1]))

    def _stands_along_y(self, motion: Poses) -> bool:
        """AMASS has z up. SMPL's own axes have y up, and tools that work from video keep those."""
        trunk, heights = motion.vector(0, self.names.index("neck")).mean(0), motion.positions[:, 0, 2]
        return bool(
            trunk[1] > 2 * abs(trunk[[0, 2]]).max() and not _LYING[0] < heights.min() <= heights.max() < _LYING[1]
        )

    def _travel_scale(self, motion: Poses) -> float:
        """The file's travel is that of its own person's legs. This fits it to ours, so that a stance foot stays put."""
        pelvis = np.diff(motion.positions[:, 0], axis=0) / self.frame_time
        toes = (
            np.diff(motion.positions[:, [self.names.index(f"{side}_toe") for side in SIDES]], axis=0) / self.frame_time
        )
        frames, sides = np.nonzero(np.linalg.norm(toes, axis=2) < _STANCE_SPEED)
        carried, prior = pelvis[frames], _LEAST_WALK**2 * len(frames) + 1e-9
        return float(np.clip(1 - (toes[frames, sides] * carried).sum() / ((carried**2).sum() + prior), *_SIZES))


def _rotations(arrays: Arrays) -> tuple[Array, Array, bool]:
    """The body's and the hands' rotation vectors, of which the second may have no columns; and whether it is SMPL-X."""
    if arrays.find("poses") or not arrays.find("pose_body", "body_pose"):
        poses = arrays.rows("poses", widths=(66, 72, 156, _SMPL_X))
        is_smpl_x = poses.shape[1] == _SMPL_X
        hands = poses[:, 3 * (_BODY_JOINTS + _FACE_JOINTS * is_smpl_x) :] if poses.shape[1] > 72 else poses[:, :0]
        return poses[:, : 3 * _BODY_JOINTS], hands, is_smpl_x
    body = arrays.rows("pose_body", "body_pose", widths=(63, 69))
    root = arrays.rows("root_orient", "global_orient", widths=(3,), count=len(body))
    hands = arrays.rows("pose_hand", widths=(90,), count=len(body)) if arrays.find("pose_hand") else body[:, :0]
    return np.hstack((root, body[:, :63])), hands, body.shape[1] == 63
