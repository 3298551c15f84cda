"""A humanoid's glTF animation or a VRM Animation as a capture, so that it can move any other humanoid."""

import logging
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

import numpy as np

from ik_node.errors import IkError, InputError
from ik_node.formats.read.capture_file import CaptureFile
from ik_node.formats.read.recording import InputSettings
from ik_node.geometry.rotations import Array, nearest_rotation
from ik_node.model.avatar.body_map import map_body
from ik_node.model.avatar.t_pose import FROM_GLTF, facing, t_pose
from ik_node.model.bone_axes import Poses
from ik_node.model.gltf.animation import Animation
from ik_node.model.gltf.armature import Armature
from ik_node.model.gltf.gltf import SUFFIXES, Gltf, document_of, reading
from ik_node.model.skeleton import Humanoid, Skeleton

ANIMATIONS = (*SUFFIXES, ".vrma")
_LEAST_RATE = 24  # Hz, as in film. An animation with fewer keys was set by hand, and is sampled between them.
_log = logging.getLogger(__name__)


def holds_animation(path: Path) -> bool:
    """Whether it is a glTF file that has one."""
    with suppress(IkError), reading(path):
        return path.suffix.lower() in ANIMATIONS and bool(document_of(path).get("animations"))
    return False


class GltfFile(CaptureFile):
    """A row is a time. Rotations are from the T-pose, as a character's are, whatever the file's rest pose."""

    def __init__(self, path: Path, settings: InputSettings) -> None:
        self._path = path
        gltf = Gltf(path)
        with reading(path):
            if not gltf.json.get("animations"):
                raise InputError(f"{path} has no animation. To move this character, give it as --robot")
            armature = Armature(gltf, with_animated=True)
            parts = {bone: part for part, bone in armature.vrm_bones.items()}
            self.names = [parts.get(bone, name) for bone, name in enumerate(armature.names)]
            self.parents = armature.parents
            points = armature.rest[:, :3, 3]
            skeleton = Skeleton(self.names, self.parents, points)
            if not (body := map_body(skeleton, armature.vrm_bones, [True] * len(points))):
                raise InputError(f"{path} animates no humanoid. To play it on its own character, give it as --layer")
            pelvis, chest = (skeleton.common_ancestor(limb[0] for limb in pair) for pair in (body.legs, body.arms))
            self.body = Humanoid(pelvis, chest, body.neck[-1], body.arms, body.legs)
            turn = facing(points, body)
            to_t_pose, t_points = t_pose(points @ turn.T, self.parents, body, bool(parts))
            self._facing_z = FROM_GLTF.T @ turn  # as glTF asks; VRM 0.x and many others face -z
            self._t_points = t_points @ FROM_GLTF
            self._from_t_pose = (FROM_GLTF.T @ to_t_pose @ turn @ _rotations(armature.rest)).swapaxes(1, 2)
        self._animation = animation = Animation(gltf, settings.animation, armature, gltf)
        if len(animation.names) > 1 and not settings.animation:
            first, others = animation.names[0], ", ".join(map(repr, animation.names[1:]))
            _log.warning("%s: taking the animation %r; input.animation chooses among %.300s", path, first, others)
        self._rows = animation.times(_LEAST_RATE)[:, None]
        self.frame_count = len(self._rows)
        own_rate = (self.frame_count - 1) / np.ptp(self._rows) if self.frame_count > 1 else _LEAST_RATE
        self.frame_time = 1 / (settings.rate or float(own_rate))

    def poses(self, rows: Array, only: Container[int] | None = None) -> Poses:
        """Every bone's pose at these times."""
        with reading(self._path):
            placed = self._animation.at(rows[:, 0])
            return Poses(placed[..., :3, 3] @ self._facing_z.T, self._facing_z @ _rotations(placed) @ self._from_t_pose)

    def rest(self) -> Poses:
        """The T-pose, as a single frame."""
        return Poses(self._t_points[None], np.tile(np.eye(3), (1, len(self.names), 1, 1)))


def _rotations(transforms: Array) -> Array:
    return nearest_rotation(transforms[..., :3, :3])
