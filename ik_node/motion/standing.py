"""Where a humanoid stands, and how it holds itself, when no operator says."""

import numpy as np

from ik_node.geometry.polygon import Polygon
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import LEVEL, UP, Vector, from_heading, heading
from ik_node.model.anatomy import Anatomy
from ik_node.model.kinematics import Kinematics
from ik_node.model.roles import CHEST, FEET, PELVIS
from ik_node.motion.figure import Figure, joint_stiffness
from ik_node.solver.tasks.centre_of_mass import CentreOfMassTask
from ik_node.solver.tasks.frame import OrientationTask
from ik_node.solver.tasks.posture import PostureTask
from ik_node.solver.tasks.task import Level, Task

_TOUCHING = 0.012  # leg lengths above the floor
_HALF_LIFE = 0.3
_JOINT_WEIGHT, _UPRIGHT_WEIGHT = 0.05, 0.06  # per radian, against a metre of the centre of mass


def upright_at(pose: Pose) -> Pose:
    """On the floor below the pose, with its heading."""
    return Pose(pose.position * LEVEL, from_heading(heading(pose.rotation)))


def midway(feet: list[Pose]) -> Pose:
    return upright_at(Pose((feet[0].position + feet[-1].position) / 2, feet[0].rotation + feet[-1].rotation))


def touches_floor(anatomy: Anatomy, side: int, ankle: Pose) -> bool:
    """With its whole sole."""
    return bool(ankle.apply(anatomy.soles[side].outline)[:, 2].max() < _TOUCHING * anatomy.legs[side].length)


def flat_on_floor(anatomy: Anatomy, side: int, ankle: Pose) -> Pose:
    return upright_at(ankle) @ Pose(UP * anatomy.soles[side].depth)


def support_polygon(anatomy: Anatomy, feet: dict[int, Pose]) -> Polygon:
    return Polygon.around(np.vstack([ankle.apply(anatomy.soles[side].outline) for side, ankle in feet.items()]))


def support_centre(anatomy: Anatomy, feet: dict[int, Pose]) -> Vector:
    return np.asarray(sum(ankle.apply(anatomy.soles[side].centre) / len(feet) for side, ankle in feet.items()))


def base_under_targets(anatomy: Anatomy, placed: dict[int, Pose], rest: Kinematics) -> Pose:
    """The resting base, carried along to where link targets want the trunk or the feet."""
    base = rest.configuration.base
    feet = {side: placed[role] for side, role in enumerate(FEET) if role in placed}
    if len(feet) == 2:
        for role, site in ((PELVIS, anatomy.pelvis), (CHEST, anatomy.chest)):
            if role in placed:
                return placed[role] @ rest.pose(site).inverse() @ base
    if not feet:
        return base
    resting = [rest.pose(anatomy.legs[side].end) for side in feet]
    rise = min(float(now.position[2] - was.position[2]) for now, was in zip(feet.values(), resting, strict=True))
    lift = Pose(UP * rise * (len(feet) == 2))
    return lift @ midway(list(feet.values())) @ midway(resting).inverse() @ base


class Poise:
    """Below every target: weight over the feet, trunk upright, joints at rest. So the pelvis counters a reach."""

    def __init__(self, figure: Figure) -> None:
        self._anatomy, model = figure.anatomy, figure.model
        self._has_mass = model.tree.mass > 0
        self._posture = PostureTask(
            figure.rest.positions, joint_stiffness(model, np.full(len(model.joint_names), _JOINT_WEIGHT))
        )

    def tasks(self, feet: dict[int, Pose]) -> list[Task]:
        tasks: list[Task] = [self._posture]
        if feet:
            facing = midway(list(feet.values())).rotation
            for site in (self._anatomy.pelvis, self._anatomy.chest):
                tasks.append(OrientationTask(site, facing, _UPRIGHT_WEIGHT, level=Level.POSTURE, half_life=_HALF_LIFE))
            if self._has_mass:
                centre = support_centre(self._anatomy, feet)
                tasks.append(CentreOfMassTask(centre, level=Level.POSTURE, half_life=_HALF_LIFE))
        return tasks
