"""How closely one solved frame meets what was asked of it."""

import math
from collections.abc import Iterator

import numpy as np

from ik_node.checking.faults import Check
from ik_node.frame import TARGET_PREFIXES
from ik_node.geometry.rotations import cross, length
from ik_node.model.roles import ELBOWS, FEET, HANDS, KNEES, ROLES
from ik_node.outcome import Outcome
from ik_node.result import Result
from ik_node.solver.tasks.frame import OrientationTask

MISS = Check(100, "mm", "from its target", "residual_worst_mm")


def is_end(name: str) -> bool:
    """Whether a task of this name places a hand, a foot or a link target."""
    return name.startswith(TARGET_PREFIXES) or name.endswith(("_hand", "_foot"))


def misses(result: Result) -> list[tuple[float, str]]:
    """The millimetres by which each hand, foot and link target is missed, and its name."""
    solution = result.solution
    gait = Outcome.of(result).gait  # a robot that walks chooses its own footsteps
    tasks = [task for task in solution.tasks if is_end(task.name) and not (gait and task.name.endswith("_foot"))]
    distances = [(task.residual(solution.kinematics).metres, task.name) for task in tasks]
    return [(1000 * metres, name) for metres, name in distances if metres is not None]


def bone_errors(result: Result) -> Iterator[float]:
    """Radians between the way that each bone of an arm or a leg points, and the way that it was asked to.

    The upper bone has a goal of its own. The lower one should lead from there to the goal of the hand or foot.
    """
    anatomy, kinematics, reaches = result.solution.model.anatomy, result.solution.kinematics, result.reaches()
    goals = {task.name: task for task in result.solution.tasks if isinstance(task, OrientationTask)}
    for limbs, middles, ends in ((anatomy.arms, ELBOWS, HANDS), (anatomy.legs, KNEES, FEET)) if anatomy else ():
        for limb, middle, end in zip(limbs, middles, ends, strict=False):
            if ROLES[middle] in goals and ROLES[end] in reaches:
                root, joint, tip = map(kinematics.pose, (limb.root, limb.middle, limb.end))
                upper, lower = joint.position - root.position, tip.position - joint.position
                turn = goals[ROLES[middle]].in_world(kinematics) @ joint.rotation.T
                wanted, miss = turn @ upper, np.subtract(*reaches[ROLES[end]])
                for bone, goal in ((upper, wanted), (lower, upper + lower + miss - wanted)):
                    yield math.atan2(length(cross(bone, goal)), bone.dot(goal))
