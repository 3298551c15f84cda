"""Where a humanoid stands, and how it holds itself, when no operator says."""

from typing import Any

import numpy as np

from ik_node.geometry.polygon import Polygon
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import LEVEL, UP, Array, Vector, from_heading, heading
from ik_node.goals import RESTING_HALF_LIFE, Goals, resting_posture
from ik_node.model.anatomy import Anatomy
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.model import Model
from ik_node.model.roles import CHEST, FEET, PELVIS
from ik_node.solver.tasks.centre_of_mass import CentreOfMassTask
from ik_node.solver.tasks.frame import OrientationTask
from ik_node.solver.tasks.task import HINT, Level

_JOINT_WEIGHT, _UPRIGHT_WEIGHT = 0.05, 0.06  # per radian, against a metre of the centre of mass


def upright_at(pose: Pose) -> Pose:
    """On the floor below the pose, with its heading."""
    return Pose(pose.position * LEVEL, from_heading(heading(pose.rotation)))


def midway(feet: list[Pose]) -> Pose:
    """On the floor between the feet, with their mean heading."""
    return upright_at(Pose((feet[0].position + feet[-1].position) / 2, feet[0].rotation + feet[-1].rotation))


def flat_on_floor(anatomy: Anatomy, side: int, ankle: Pose) -> Pose:
    """The ankle's pose with its sole flat on z = 0, at the same place and heading."""
    return upright_at(ankle) @ Pose(UP * anatomy.soles[side].depth)


def support_polygon(anatomy: Anatomy, feet: dict[int, Pose]) -> Polygon:
    """The convex hull of the soles of these ankles, which are given by side, in the world."""
    return Polygon.around(np.vstack([ankle.apply(anatomy.soles[side].outline) for side, ankle in feet.items()]))


def support_centre(anatomy: Anatomy, feet: dict[int, Pose]) -> Vector:
    """The mean of the centres of their soles."""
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


def standing_in_place(model: Model, kinematics: Kinematics, positions: Array) -> Configuration:
    """These joint positions, with the base moved so that the lower foot is flat on the floor where it is now."""
    base, anatomy = kinematics.configuration.base, model.anatomy
    if not (model.floating and anatomy and anatomy.legs):
        return Configuration.of(base, positions)
    places = [flat_on_floor(anatomy, side, kinematics.pose(leg.end)) for side, leg in enumerate(anatomy.legs)]
    kinematics.update(Configuration.of(Pose(), positions))
    ankles = [kinematics.pose(leg.end) for leg in anatomy.legs]
    side = int((ankles[0].inverse() @ ankles[1]).position @ UP < 0)
    return Configuration.of(places[side] @ ankles[side].inverse(), positions)


class Standing:
    """Below every target: weight over the feet, trunk upright, joints at rest. So the pelvis counters a reach."""

    def __init__(self, model: Model, anatomy: Anatomy) -> None:
        self._anatomy, self._has_mass = anatomy, model.tree.mass > 0
        self._posture = resting_posture(model, _JOINT_WEIGHT)

    def add_goals(self, goals: Goals) -> None:
        """Over the feet in `goals.contacts`. An authored pose says instead where the weight and the trunk are."""
        anatomy, feet = self._anatomy, goals.contacts
        goals.posture = self._posture
        if not feet:
            return
        here, trunk = midway(list(feet.values())), (anatomy.pelvis, anatomy.chest)
        rotations, centre = [here.rotation] * len(trunk), support_centre(anatomy, feet)
        if authored := goals.authored:
            to_here = here @ midway([authored.pose(anatomy.legs[side].end) for side in feet]).inverse()
            rotations = [(to_here @ authored.pose(site)).rotation for site in trunk]
            centre = to_here.apply(authored.centre_of_mass())
        hint: dict[str, Any] = {"level": Level.POSTURE, "half_life": RESTING_HALF_LIFE, "tolerance": HINT}
        for site, rotation in zip(trunk, rotations, strict=True):
            goals.tasks.append(OrientationTask(site, rotation, _UPRIGHT_WEIGHT, **hint))
        if self._has_mass:
            goals.tasks.append(CentreOfMassTask(centre, **hint))
