"""Measures of one pose after another. Lengths are metres."""

import math
from collections.abc import Iterator

import numpy as np

from ik_node.geometry.rotations import Array, cross, length
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model
from ik_node.model.proportions import TYPICAL
from ik_node.model.roles import ELBOWS, FEET, HANDS, KNEES, ROLES
from ik_node.model.tree import BASE_BODY, from_se3
from ik_node.motion.clearance import capsules_of
from ik_node.result import Result
from ik_node.solver.tasks.frame import OrientationTask

TOUCHING = 0.015  # metres above the floor, for a body of human size
_ROUNDING = 1e-5  # metres


class FootSlipMeter:
    """How fast a humanoid's soles slide on the floor. Give it frames in order."""

    def __init__(self, model: Model) -> None:
        anatomy = model.anatomy if model.floating else None
        legs, soles = (anatomy.legs, anatomy.soles) if anatomy else ((), ())
        self._soles = [(leg.end, np.insert(sole.outline, 3, 1, axis=1)) for leg, sole in zip(legs, soles, strict=True)]
        self._touching = TOUCHING * min(1, legs[0].length / TYPICAL.leg if legs else 1)
        self.corners: list[list[list[float]]] = []  # of each sole

    def slips(self, kinematics: Kinematics, dt: float) -> list[float]:
        """For each foot that is down, its slowest touching corner's speed in m/s."""
        before, slips = self.corners, []
        self.corners = [outline.dot(kinematics.placement(site).homogeneous.T).tolist() for site, outline in self._soles]
        for side, corners in enumerate(self.corners):
            pairs = zip(corners, before[side], strict=True) if before and dt > 0 else ()
            if moves := [math.hypot(a[0] - b[0], a[1] - b[1]) for a, b in pairs if a[2] < self._touching > b[2]]:
                slips.append(min(moves) / dt)
        return slips


class FloorMeter:
    """How far the links of a floating model go below the floor, z = 0. A fixed base does not say where that is."""

    def __init__(self, model: Model) -> None:
        tree, anatomy = model.tree, model.anatomy
        clouds = {body: tree.surface(body) for body in range(BASE_BODY, len(tree.joints) + 2) if model.floating}
        for leg, sole in zip(anatomy.legs, anatomy.soles, strict=True) if anatomy and clouds else ():
            clouds[leg.end.body] = np.vstack([clouds[leg.end.body], from_se3(leg.end.placement).apply(sole.outline)])
        # Of a link without a shape, only its joint's centre is known.
        clouds = {body: points if len(points) else np.zeros((1, 3)) for body, points in clouds.items()}
        self._bodies = [body for body in clouds if tree.links_of(body)]
        self._links = [tree.links_of(body)[0] for body in self._bodies]
        self._clouds = [clouds[body] for body in self._bodies]
        self._radii = np.array([np.linalg.norm(points, axis=1).max() for points in self._clouds])

    def deepest(self, kinematics: Kinematics) -> tuple[float, str]:
        """The metres below the floor and the link's name, or zero and no name."""
        heights, deepest = kinematics.body_poses()[self._bodies, 2], (0.0, "")
        for index in np.flatnonzero(heights[:, 3] < self._radii):
            depth = -float(self._clouds[index].dot(heights[index, :3]).min() + heights[index, 3])
            deepest = max(deepest, (depth, self._links[index])) if depth > _ROUNDING else deepest
        return deepest


class PenetrationMeter:
    """How deep the model's capsules are in each other, beyond what they are at rest."""

    def __init__(self, model: Model) -> None:
        self.capsules = capsules_of(model)
        self._least = self.capsules.least_distances()

    def depths(self, kinematics: Kinematics) -> Array:
        """Metres of overlap for each pair of capsules, negative where they are apart."""
        return np.asarray(self._least - self.capsules.distances(kinematics.body_poses()))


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
