"""Forward kinematics in numpy, for trees so large that Pinocchio's work space would take gigabytes.

Pinocchio sets aside four tensors of second derivatives, which grow with the cube of the joints and which we never use.
"""

from typing import Any

import numpy as np
import pinocchio as pin

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import IDENTITY, Array, Rotation, Vector, skew
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.tree import Site, Tree

_LARGE = 110  # joints, at which each of Pinocchio's work spaces takes 50 MB


def new_kinematics(tree: Tree, configuration: Configuration) -> Kinematics:
    """Pinocchio's, which is quicker, unless the tree is large."""
    return (LargeKinematics if len(tree.joints) > _LARGE else Kinematics)(tree, configuration)


def kinematics_at_zero(tree: Tree, base: Rotation = IDENTITY) -> Kinematics:
    """With each joint as near to zero as the URDF's own range allows, and the base turned so at the origin."""
    zero = np.array([np.clip(0.0, joint.lower, joint.upper) for joint in tree.joints])
    return new_kinematics(tree, Configuration.of(Pose(rotation=base), zero))


class LargeKinematics(Kinematics):
    """The same results as `Kinematics`."""

    def __init__(self, tree: Tree, configuration: Configuration) -> None:
        self._tree = tree
        model = tree.pinocchio
        self._parents = np.array(model.parents)
        self._origins = np.array([each.homogeneous for each in model.jointPlacements])
        axes = np.array([joint.axis for joint in tree.joints])
        slides = [[each.kind == "prismatic"] for each in tree.joints]
        self._slides, self._turns = axes * slides, axes * np.logical_not(slides)
        self._skews = np.array(list(map(skew, self._turns)))
        self._centres = np.array([[*each.lever, 1.0] for each in model.inertias])
        self._shares = np.array([each.mass for each in model.inertias]) / (tree.mass or 1)
        self.update(configuration)

    def update(self, configuration: Configuration) -> None:
        self.configuration, q, base = configuration, configuration.positions[:, None, None], configuration.base
        motions = np.tile(np.eye(4), (len(self._parents), 1, 1))
        motions[1, :3, :3], motions[1, :3, 3] = base.rotation, base.position
        motions[2:, :3, :3] += np.sin(q) * self._skews + (1 - np.cos(q)) * self._skews @ self._skews  # Rodrigues
        motions[2:, :3, 3] = q[:, 0] * self._slides
        poses, above = self._origins @ motions, self._parents
        while above.any():  # each round doubles the length of the chain that a pose spans
            poses, above = poses[above] @ poses, above[above]
        self._body_poses = poses
        turns, slides = ((poses[2:, :3, :3] @ axes[..., None])[..., 0] for axes in (self._turns, self._slides))
        joints = np.hstack((slides + np.cross(poses[2:, :3, 3], turns), turns)).T
        self._twists = np.hstack((pin.SE3(poses[1]).action, joints))

    def body_pose(self, body: int) -> Pose:
        return Pose(self.body_poses()[body, :3, 3], self.body_poses()[body, :3, :3])

    def placement(self, site: Site) -> Any:
        return pin.SE3(self.body_poses()[site.body]).act(site.placement)

    def jacobian(self, site: Site) -> Array:
        jacobian: Array = self._twists * self._tree.moved_by[site.body]
        jacobian[:3] -= skew(self.placement(site).translation) @ jacobian[3:]
        return jacobian

    def centre_of_mass(self) -> Vector:
        return np.asarray(self._moments().sum(0)) if self._shares.any() else self.configuration.q[:3]

    def centre_of_mass_jacobian(self) -> Array:
        carried, moments = self._shares @ self._tree.moved_by, self._tree.moved_by.T @ self._moments()
        return np.asarray(self._twists[:3] * carried + np.cross(self._twists[3:].T, moments).T)

    def _moments(self) -> Array:
        return np.asarray((self.body_poses() @ self._centres[..., None])[:, :3, 0] * self._shares[:, None])
