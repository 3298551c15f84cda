"""A glTF animation as an authored motion of a character's joints."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ik_node.errors import InputError
from ik_node.formats.read.recording import Recording
from ik_node.frame import BASE_NAMES, Frame
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import LEFT, nearest_rotation
from ik_node.model.gltf.animation import Animation
from ik_node.model.gltf.gltf import Gltf, reading
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.model.roles import OUTWARD
from ik_node.solver.solver import Solver
from ik_node.solver.tasks.aim import AimTask
from ik_node.solver.tasks.frame import OrientationTask, PoseTask
from ik_node.solver.tasks.task import Task

_LEAST_RATE = 60  # Hz
_ROLL_WEIGHT = 0.001  # a forearm's roll is the wrist's to give
_FAR = 1000.0  # metres, so that only the direction counts
_log = logging.getLogger(__name__)


class GltfMotion(Recording):
    """Joint positions that best match each frame's bone rotations, which need not respect the joints' ranges."""

    names = ()

    def __init__(self, path: Path, name: str, model: Model) -> None:
        if model.skin is None:
            raise InputError(f"{path} animates a skinned character, and {model.name} is a URDF")
        self._path = path
        self._model = model
        self._character = model.skin.character
        self._animation = Animation(Gltf(path), name, self._character.armature, self._character.gltf)
        self._times = self._animation.times(_LEAST_RATE)
        if not model.floating:
            _log.warning("%s keeps its trunk in place; set model.base to floating for the animation's own", model.name)

    def __len__(self) -> int:
        return len(self._times)

    def __iter__(self) -> Iterator[Frame]:
        model, solver = self._model, Solver(self._model, self._model.neutral())
        for time in self._times.tolist():
            with reading(self._path):
                base, tasks = self._wanted(time)
            solver.reset(Configuration.of(base, solver.configuration.positions))
            q = solver.settle(tasks, (), 60, 1e-5).configuration.q
            yield Frame(time, {}, joints=dict(zip((*BASE_NAMES, *model.joint_names), q.tolist(), strict=True)))

    def _wanted(self, time: float) -> tuple[Pose, list[Task]]:
        character, site = self._character, self._model.site
        placed = character.space @ self._animation.at(np.array([time]))[0]
        rotations = nearest_rotation((placed @ np.linalg.inv(character.space @ character.armature.rest))[:, :3, :3])
        rotations = rotations @ character.to_t_pose.swapaxes(1, 2)
        trunk = Pose(placed[character.base, :3, 3], rotations[character.base])
        base = trunk @ Pose(character.t_pose_points[character.root] - character.t_pose_points[character.base])
        tasks: list[Task] = [PoseTask(site(character.links[character.root]), base, level=1)]
        forearms = [arm[1] for arm in character.body.arms] if character.body else []
        for bone in character.hinges:
            link = site(character.links[bone])
            tasks.append(OrientationTask(link, rotations[bone], _ROLL_WEIGHT if bone in forearms else 1.0, level=2))
            if bone in forearms:
                along = OUTWARD[forearms.index(bone)] * LEFT
                tasks.append(AimTask(link, along, placed[bone, :3, 3] + _FAR * rotations[bone] @ along, 1.0, level=2))
        return base, tasks
