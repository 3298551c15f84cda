"""How a model stands when nothing is asked of it."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import FORWARD, IDENTITY, UP, Array, from_rotation_vector
from ik_node.model.kinematics import Configuration
from ik_node.model.limb import Limb
from ik_node.model.model import Model
from ik_node.model.roles import OUTWARD
from ik_node.solver.solver import Solver
from ik_node.solver.tasks.frame import OrientationTask, PoseTask
from ik_node.solver.tasks.posture import PostureTask
from ik_node.solver.tasks.task import Task

_ELBOW_BEND, _KNEE_BEND = 0.5, 0.3  # radians; straight limbs cannot tell which way to bend
_ARM_DROP = 1.3  # radians below a T-pose, which leaves the hands clear of the hips
_LEG_EXTENSION = 0.985


def rest_configuration(model: Model) -> Configuration:
    """A humanoid stands at the origin facing +x, arms down and knees soft. Others keep off their limits."""
    return Configuration(_solved_rest(model).q.copy())


@lru_cache(maxsize=8)
def _solved_rest(model: Model) -> Configuration:
    limits, anatomy = model.limits, model.anatomy
    if anatomy is None:
        room = 0.25 * np.minimum(limits.upper - limits.lower, np.pi)
        positions = np.clip(0, limits.lower + room, limits.upper - room)
        return Configuration.of(model.neutral().base, _with_preferences(model, positions))

    positions = model.neutral().positions.copy()
    for limbs, bend in ((anatomy.arms, _ELBOW_BEND), (anatomy.legs, _KNEE_BEND)):
        for limb in limbs:
            positions[limb.hinge] = limb.straight + limb.flexion * bend
    base = Pose(rotation=anatomy.facing.T if model.floating else IDENTITY)
    solver = Solver(model, Configuration.of(base, limits.clipped(positions)))
    kinematics = model.kinematics(solver.configuration)
    facing, pelvis = base.rotation @ anatomy.facing, kinematics.pose(anatomy.pelvis)

    tasks: list[Task] = [PoseTask(site, kinematics.pose(site), level=1) for site in (anatomy.pelvis, anatomy.chest)]
    for arm, outward in zip(anatomy.arms, OUTWARD, strict=False):
        hanging = facing @ from_rotation_vector(-outward * _ARM_DROP * FORWARD)
        tasks += [OrientationTask(arm.middle, hanging, level=3), OrientationTask(arm.end, hanging, 0.05, level=3)]
    for leg in anatomy.legs:
        ankle = kinematics.pose(leg.root).position - UP * _LEG_EXTENSION * leg.length
        sideways = facing[:, 1] @ (kinematics.pose(leg.end).position - ankle)
        tasks.append(PoseTask(leg.end, Pose(ankle + sideways * facing[:, 1], facing), level=2))
    stiffness = np.full(len(positions), 0.02)
    stiffness[[arm.hinge for arm in anatomy.arms] + [j for arm in anatomy.arms for j in arm.collar_joints]] = 1
    tasks.append(PostureTask(positions, tuple(stiffness), level=3, half_life=0))
    solution = solver.settle(tasks, ranges=unflipped_ranges(model, dict.fromkeys(anatomy.arms + anatomy.legs, 0.0)))

    if model.floating:
        soles = zip(anatomy.legs, anatomy.soles, strict=True)
        floor = min(
            (solution.kinematics.pose(leg.end).apply(sole.outline)[:, 2].min() for leg, sole in soles),
            default=-model.tree.description.root_pose.position[2],
        )
        base = Pose(-np.array([*pelvis.position[:2], floor]), base.rotation)
    return Configuration.of(base, _with_preferences(model, solution.configuration.positions))


def unflipped_ranges(model: Model, least_bends: Mapping[Limb, float]) -> tuple[Array, Array]:
    """The model's ranges, narrowed so that each of these limbs bends the right way, by those radians at least."""
    lower, upper = model.limits.lower.copy(), model.limits.upper.copy()
    for limb, bend in least_bends.items():
        (lower if limb.flexion > 0 else upper)[limb.hinge] = limb.straight + limb.flexion * bend
    return lower, upper


def _with_preferences(model: Model, positions: Array) -> Array:
    positions = positions.copy()
    for name, chosen in model.settings.joints.items():
        if chosen.preferred is not None:
            positions[model.joint_index(name)] = chosen.preferred
    return model.limits.clipped(positions)
