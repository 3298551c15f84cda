"""SMPL, SMPL-H or SMPL-X rotations, as AMASS and video tools save them, on a typical skeleton."""

import math
from collections.abc import Container
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from ik_node.formats.read.arrays import Arrays
from ik_node.formats.read.capture_file import CaptureFile
from ik_node.formats.read.plausibility import HIGHEST, LENGTH_ADVICE, refuse
from ik_node.formats.read.recording import InputSettings
from ik_node.formats.read.smpl_parameters import read_parameters, read_rate
from ik_node.geometry.rotations import Array
from ik_node.geometry.units import METRES, RADIANS
from ik_node.model.bone_axes import Poses
from ik_node.model.roles import OUTWARD, SIDES

_NAMES = "pelvis *hip spine1 *knee spine2 *ankle spine3 *toe neck *collar head *shoulder *elbow *wrist"
_PARENTS = (-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19)
# Centimetres from its parent to each of those in the neutral model's rest pose: outward, up and forward. They are the
# means of the two sides. The models' feet point straight ahead, from ankles that lie at their inner edges, so the toes
# are put straight ahead too.
_OFFSETS = {
    "SMPL": [(0, -22.3, 2.8), (6.9, -9.1, -0.6), (0, 10.9, -2.7), (3.6, -37.9, -0.7), (0, 13.5, 0.1),
             (-1.5, -39.8, -4.3), (0, 5.3, 2.5), (0, -5.2, 12.1), (0, 21.4, -4.3), (8.0, 12.0, -3.6), (0, 6.5, 5.1),
             (9.4, 3.2, -0.9), (25.7, -1.3, -2.4), (25.2, 0.8, -0.3)],
    "SMPL-X": [(0, -35.1, 1.2), (6.1, -9.8, -2.4), (0, 11.0, -2.8), (4.9, -37.1, -1.3), (0, 13.2, -0.6),
               (-2.9, -40.7, -2.6), (0, 5.2, 2.8), (0, -5.8, 11.9), (0, 16.5, -3.2), (4.7, 8.5, -1.0), (0, 16.1, 2.1),
               (11.1, 5.6, -1.4), (26.3, -5.4, -3.5), (25.1, 0.9, -0.9)],
}  # fmt: skip
# Likewise for each finger's three joints and its tip, in SMPL-H's order.
_FINGERS = {
    "index": [(9.6, -0.8, 2.4), (3.2, 0, 0.3), (2.2, 0, 0), (2.4, 0, 0)],
    "middle": [(10.8, -0.6, -0.2), (3.1, 0, -0.4), (2.3, 0, -0.4), (2.6, 0, -0.3)],
    "little": [(8.3, -1.3, -4.5), (1.6, 0, -1.1), (1.6, 0, -1.1), (1.9, 0, -1.1)],
    "ring": [(9.7, -0.8, -2.7), (2.8, 0, -0.5), (2.3, 0, -0.7), (2.4, 0, -0.6)],
    "thumb": [(4, -1.8, 2.5), (1.7, 0, 2.6), (2.2, -0.4, 1.6), (2.5, -0.4, 1.7)],
}
_STANCE_SPEED = 0.3  # m/s of a foot that bears weight
_LEAST_WALK = 0.1  # m/s of the pelvis, below which it tells nothing
_FASTEST = 15.0  # m/s; more than any person's pelvis
_SIZES = (0.8, 1.25)  # of the typical skeleton, over the person's


class AmassFile(CaptureFile):
    """Bones are in SMPL's order, with both hands' after the body's. Lengths are in metres."""

    def __init__(self, path: Path, settings: InputSettings) -> None:
        arrays = Arrays(path)
        body, hands, travel, is_smpl_x, turns_about_origin = read_parameters(arrays)
        self.frame_count = len(body)
        self.frame_time = 1 / (settings.rate or read_rate(arrays))
        self.names = list[str]()
        self.parents = list(_PARENTS)
        offsets = list[Array]()
        for name, offset in zip(_NAMES.split(), _OFFSETS["SMPL-X" if is_smpl_x else "SMPL"], strict=True):
            for side, outward in zip(SIDES, OUTWARD, strict=True) if name[0] == "*" else [("", 1.0)]:
                self.names.append(name.replace("*", f"{side}_"))
                offsets.append(np.multiply(offset, (outward, 1, 1)))
        self._turned = list(range(len(_PARENTS)))  # the bones that have a rotation
        for side, outward in zip(SIDES, OUTWARD, strict=True) if hands.size else ():
            for finger, bones in _FINGERS.items():
                first = len(self.names)
                self.parents += [self.names.index(f"{side}_wrist"), first, first + 1, first + 2]
                self.names += [f"{side}_{finger}{number}" for number in range(1, 5)]
                offsets += list(np.multiply(bones, (outward, 1, 1)))
                self._turned += [first, first + 1, first + 2]
        self._offsets = np.array(offsets) / 100
        self._rows = np.hstack((travel, body, hands))
        self._convert_units(str(path), settings)
        if turns_about_origin:
            self._rows[:, :3] += Rotation.from_rotvec(self._rows[:, 3:6]).apply(self._offsets[0]) - self._offsets[0]
        self.travel_scale = self._travel_scale()
        self._rows[:, :3] *= self.travel_scale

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

    def _convert_units(self, label: str, settings: InputSettings) -> None:
        """The settings' units may be meant for a table in the same run, so they apply only where SMPL's cannot."""
        travel, turns = self._rows[:, :3], self._rows[:, 3:]
        if _angle_problem(turns):
            turns *= RADIANS[settings.angle]
        if self._length_problem():
            travel *= METRES[settings.length]
        if settings.check:
            refuse(label, _angle_problem(turns) or self._length_problem())

    def _length_problem(self) -> str:
        travel = self._rows[:, :3]
        trunk = Rotation.from_rotvec(self._rows[:, 3:6]).apply([0, 1, 0]).mean(0)
        if (height := np.abs(travel[:, np.abs(trunk).argmax()]).min()) > HIGHEST:
            return f"its translation puts the body {height:.0f} m from the floor. {LENGTH_ADVICE}"
        steps = np.linalg.norm(np.diff(travel, axis=0), axis=1)
        speed = np.quantile(steps, 0.8, method="lower") / self.frame_time if len(steps) else 0.0
        return f"its translation moves at {speed:.0f} m/s. {LENGTH_ADVICE}" if speed > _FASTEST else ""

    def _travel_scale(self) -> float:
        """The file's travel is that of its own person's legs. This fits it to ours, so that a stance foot stays put."""
        toes = [self.names.index(f"{side}_toe") for side in SIDES]
        points = np.vstack([self.poses(rows, range(toes[1] + 1)).positions[:, [0, *toes]] for rows in self.chunks()])
        velocities = np.diff(points, axis=0) / self.frame_time
        pelvis, feet = velocities[:, 0], velocities[:, 1:]
        frames, sides = np.nonzero(np.linalg.norm(feet, axis=2) < _STANCE_SPEED)
        carried, prior = pelvis[frames], _LEAST_WALK**2 * len(frames) + 1e-9
        return float(np.clip(1 - (feet[frames, sides] * carried).sum() / ((carried**2).sum() + prior), *_SIZES))


def _angle_problem(turns: Array) -> str:
    """Only the root may wind up past a whole turn, and it does not start so."""
    sizes = np.abs(turns[:, : 3 * len(_PARENTS)])
    angle = max(np.median(sizes[:, 3:].max(1)), sizes[:, :3].max(1).min())
    advice = "If they are rotation vectors in degrees, set input.angle to deg"
    return f"its poses turn a joint by {angle:.0f} radians. {advice}" if angle > math.tau else ""
