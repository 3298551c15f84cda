"""A stretch of a model's joints, as the bones that chain solvers work on."""

from dataclasses import dataclass

import numpy as np

from ik_node.chains.chain import Chain, Cone, Hinge
from ik_node.errors import SettingsError
from ik_node.geometry.rotations import Array, length
from ik_node.model.branches import SAME_POINT
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model
from ik_node.model.tree import Site, joint_moving


@dataclass(frozen=True)
class Bone:
    """A rigid stretch between two points of a chain."""

    start: int  # a point
    turning: list[int]  # the bodies of the joints there
    slider: int | None  # and of the first along it
    body: int  # that carries its tip


class Bones:
    """The bones above some ends of a model. Joints that meet at one place make one point."""

    def __init__(self, model: Model, ends: list[Site], count: int) -> None:
        """`count` joints above each end, or all if it is 0."""
        self._tree = tree = model.tree
        self._limits = model.limits
        self.end_sites = ends
        paths = [tree.ancestry(end.body)[1:][-count:] for end in ends]
        self.bodies = sorted({body for path in paths for body in path})
        self.joints = [joint_moving(body) for body in self.bodies]
        self.sites: list[Site] = []  # of the points
        self.bones: list[Bone] = []
        self.ends: list[int] = []  # their points
        zero, points = model.kinematics(model.neutral()), dict[int, int]()
        for path, end in zip(paths, ends, strict=True):
            if path[:1] != paths[0][:1]:
                raise SettingsError("the ends of one chain must share its first joint: give it a greater length")
            self.ends.append(self._add_path(path, end, points, zero))
        self._at_zero = [
            (zero.pose(tip).position - zero.pose(self.sites[bone.start]).position)
            @ zero.body_pose(tree.parent(bone.turning[0])).rotation
            for bone, tip in zip(self.bones, self.sites[1:], strict=True)
        ]

    def points(self, kinematics: Kinematics) -> Array:
        """The chain's points in the world, one in each row."""
        return np.array([kinematics.pose(site).position for site in self.sites])

    def chain(self, kinematics: Kinematics) -> Chain:
        """As the chain solvers take it, in the world, with each point's joint limits."""
        limits: list[Hinge | Cone] = []
        for bone, at_zero in zip(self.bones, self._at_zero, strict=True):
            joints = [joint_moving(body) for body in bone.turning]
            lower, upper = self._limits.lower[joints], self._limits.upper[joints]
            if len(joints) == 1:
                now = kinematics.configuration.positions[joints[0]]
                limits.append(Hinge(kinematics.axis(bone.turning[0]), lower[0] - now, upper[0] - now))
            else:  # the solver that fits the joints to the bones has their true ranges
                centre = kinematics.body_pose(self._tree.parent(bone.turning[0])).rotation @ at_zero
                limits.append(Cone(float(np.abs([lower, upper]).max()), centre))
        return Chain(self.points(kinematics), limits, [bone.start for bone in self.bones])

    def _add_path(self, path: list[int], end: Site, points: dict[int, int], zero: Kinematics) -> int:
        tree, point, turning, slider = self._tree, -1, list[int](), None
        for body in [*path, None]:
            if body and tree.joint_of(body).kind == "prismatic":
                slider = slider or body
                continue
            site = tree.site(tree.joint_of(body).child) if body else end
            if point < 0 or length(zero.pose(site).position - zero.pose(self.sites[point]).position) > SAME_POINT:
                key = body or -len(self.ends) - 1
                if key not in points:
                    points[key] = len(self.sites)
                    self.sites.append(site)
                    self.bones += (
                        [Bone(point, turning, slider, tree.parent(body) if body else end.body)] if turning else []
                    )
                point, turning, slider = points[key], [], None
            turning = [*turning, body] if body else turning
        return point
