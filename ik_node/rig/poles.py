"""Pole targets for a humanoid's elbows and knees, whatever moves its hands and feet."""

from collections.abc import Mapping

from ik_node.chains.two_bone import upper_bone
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import cross, length
from ik_node.goals import Goal, Owner, Priority
from ik_node.model.anatomy import Anatomy
from ik_node.model.kinematics import Kinematics
from ik_node.model.limb import Limb
from ik_node.model.roles import SIDES
from ik_node.operator.estimation.limbs import BONE_TO_T_POSE
from ik_node.solver.tasks.task import HINT, Level

_PRIORITY = Priority(Level.SHAPE, None, 0.15, tolerance=HINT)  # as for an operator's elbow


def poled_limbs(anatomy: Anatomy | None) -> dict[str, tuple[Limb, int]]:
    """By the pole's name: its limb, and that limb's place among arms and legs."""
    kinds = ((anatomy.arms, "elbow", 0), (anatomy.legs, "knee", 2)) if anatomy else ()
    return {
        f"{SIDES[side]}_{part}_pole": (limb, first + side)
        for limbs, part, first in kinds
        for side, limb in enumerate(limbs)
    }


def pole_goals(limbs: Mapping[str, tuple[Limb, int]], poses: Mapping[str, Pose], kinematics: Kinematics) -> list[Goal]:
    """Each turns a limb's upper bone so that its middle joint points at the pole."""
    goals = []
    for name, (limb, place) in limbs.items():
        if name in poses:
            root = kinematics.pose(limb.root).position
            reach = kinematics.pose(limb.end).position - root
            if length(axis := cross(poses[name].position - root, reach)) > 1e-6:
                rotation = upper_bone(reach, axis, limb.upper, limb.lower) @ BONE_TO_T_POSE[place]
                part = name.removesuffix("_pole")
                goals.append(Goal(part, limb.middle, Pose(rotation=rotation), _PRIORITY, Owner.TARGET))
    return goals
