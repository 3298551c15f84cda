"""A whole motion at a steady rate, as the arrays that every trainer's layout is cut from."""

from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model


class Trajectory:
    """Arrays have a row for each frame. Velocities are central differences, and quaternions never change sign."""

    def __init__(self, model: Model, rate: float, configurations: Array) -> None:
        """`configurations` has each frame's `Configuration.q`."""
        self.model, self.rate, self._configurations = model, rate, configurations
        self.base, self.positions = (
            np.hstack((configurations[:, :3], _continuous(configurations[:, 3:7]))),
            configurations[:, 7:],
        )

    @property
    def velocities(self) -> Array:
        """Of the joints."""
        return self._rate_of(self.positions)

    @property
    def base_velocity(self) -> Array:
        """Linear in the world's axes and then angular in its own, as MuJoCo has it."""
        _, quaternions, linear, angular = (each[:, 0] for each in self.of_links([self.model.tree.base_link], False))
        return np.hstack((linear, Rotation.from_quat(quaternions).inv().apply(angular)))

    @cached_property
    def body_poses(self) -> Array:
        """(frames, bodies, 4, 4), as `Kinematics.body_poses`."""
        kinematics = self.model.kinematics(self.model.neutral())
        return np.array([kinematics.at(Configuration(q)).body_poses() for q in self._configurations])

    def of_links(self, links: list[str], at_centres: bool) -> tuple[Array, Array, Array, Array]:
        """(frames, links, ...) in the world: positions, quaternions, linear velocities and angular velocities.

        With `at_centres`, a linear velocity is that of the centre of mass of the link's rigid body.
        """
        sites, inertias = list(map(self.model.site, links)), self.model.tree.pinocchio.inertias
        bodies = self.body_poses[:, [site.body for site in sites]]
        poses = bodies @ np.array([site.placement.homogeneous for site in sites])
        centres = bodies @ np.array([[*inertias[site.body].lever, 1.0] for site in sites])[..., None]
        rotations, shape, frames = poses[..., :3, :3], poses.shape[:2], np.arange(len(poses))
        before, after = np.maximum(frames - 1, 0), np.minimum(frames + 1, frames[-1])
        turns = Rotation.from_matrix(
            (rotations[after] @ rotations[before].swapaxes(2, 3)).reshape(-1, 3, 3)
        ).as_rotvec()
        angular = turns.reshape(*shape, 3) * (self.rate / np.maximum(after - before, 1))[:, None, None]
        quaternions = Rotation.from_matrix(rotations.reshape(-1, 3, 3)).as_quat().reshape(*shape, 4)
        linear = self._rate_of((centres if at_centres else poses)[..., :3, -1])
        return poses[..., :3, 3], _continuous(quaternions), linear, angular

    def _rate_of(self, values: Array) -> Array:
        return np.asarray(np.gradient(values, 1 / self.rate, axis=0) if len(values) > 1 else 0 * values)


def _continuous(quaternions: Array) -> Array:
    agreements = (quaternions[1:] * quaternions[:-1]).sum(-1, keepdims=True)
    signs = np.cumprod(np.where(np.concatenate((quaternions[:1, ..., 3:], agreements)) < 0, -1, 1), 0)
    return np.asarray(quaternions * signs)
