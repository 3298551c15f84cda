"""Forward kinematics and Jacobians of many frames at once."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from ik_node.geometry.rotations import IDENTITY, Array
from ik_node.model.hands import hands_of
from ik_node.model.model import Model
from ik_node.model.tree import Site
from ik_node.trajectory.series import turned
from ik_node.trajectory.trajectory import Trajectory

TRANSLATION, ROTATION, JOINTS = slice(0, 3), slice(3, 6), slice(6, None)  # of a step


class Coordinates:
    """What a step moves: the base along and about the world's axes, and the free joints other than the fingers'."""

    def __init__(self, model: Model) -> None:
        fingers = [joint for hand in hands_of(model).values() for joint in hand.joints]
        is_moved = ~np.isin(model.limits.free, fingers)
        self.joints = model.limits.free[is_moved]
        self.size = 6 + len(self.joints)
        self.coupling = model.limits.coupling[:, is_moved]  # from those joints to all

    def advanced(self, q: Array, steps: Array) -> Array:
        """Each frame's configuration after its step."""
        turns = Rotation.from_rotvec(steps[:, ROTATION]) * Rotation.from_quat(q[:, 3:7])
        return np.hstack(
            [q[:, :3] + steps[:, TRANSLATION], turns.as_quat(), q[:, 7:] + steps[:, JOINTS] @ self.coupling.T]
        )


class Linearised:
    """Some frames of a motion, and how each point of it moves with a step's coordinates."""

    def __init__(self, motion: Trajectory, coordinates: Coordinates) -> None:
        self.motion = motion
        self.coordinates = coordinates
        self.joints = motion.positions[:, coordinates.joints]
        self._moving = np.flatnonzero(coordinates.coupling.any(1))  # with those that mimic them
        self._moved_by = motion.model.tree.moved_by[:, [*range(6), *(6 + self._moving)]]

    def __len__(self) -> int:
        return len(self.motion)

    def poses(self, sites: Sequence[Site]) -> tuple[Array, Array]:
        """(frames, sites, ...) positions and rotations."""
        poses = self.motion.poses(sites)
        return poses[..., :3, 3], poses[..., :3, :3]

    def point_jacobians(self, points: Array, bodies: Array | Sequence[int]) -> Array:
        """(frames, points, 3, size), of (frames, points, 3) points that are fixed to these bodies."""
        wrenches = np.zeros((*points.shape, 6))
        wrenches[..., :3] = IDENTITY
        wrenches[..., [0, 1, 2], [4, 5, 3]] = points[..., [2, 0, 1]]
        wrenches[..., [0, 1, 2], [5, 3, 4]] = -points[..., [1, 2, 0]]
        rates = (wrenches.reshape(len(self), -1, 6) @ self._twists).reshape(*points.shape, -1)
        rates *= self._moved_by[bodies][..., None, :]
        return self._reduced(rates)

    def turn_jacobians(self, bodies: Array | Sequence[int]) -> Array:
        """(frames, bodies, 3, size), about the world's axes."""
        return self._reduced(self._twists[:, None, 3:] * self._moved_by[bodies][..., None, :])

    def rates_along(
        self, frames: Array, directions: Array, points: Array, bodies: Array | int, others: Array | int
    ) -> Array:
        """(n, size): how each point of a body moves along its direction in its frame, as seen from the other body."""
        wrenches = np.hstack([directions, np.cross(points, directions)])
        rates = (wrenches[:, None] @ self._twists[frames])[:, 0]
        return self._reduced(rates * (self._moved_by[bodies] - self._moved_by[others]))

    def _reduced(self, rates: Array) -> Array:
        if rates.shape[-1] == self.coordinates.size:
            return rates
        return np.concatenate([rates[..., :6], rates[..., JOINTS] @ self.coordinates.coupling[self._moving]], -1)

    @cached_property
    def _twists(self) -> Array:
        """(frames, 6, coordinates): each one's linear velocity at the world's origin, and its angular velocity."""
        tree = self.motion.model.tree
        joints = [tree.joints[joint] for joint in self._moving]
        poses = self.motion.body_poses[:, np.array(tree.moving_bodies[1:])[self._moving], :3]
        axes, origins = np.empty((2, len(self), 6 + len(joints), 3))
        axes[:, :6], origins[:, :6] = np.tile(IDENTITY, (2, 1)), self.motion.q[:, None, :3]
        axes[:, JOINTS], origins[:, JOINTS] = turned(poses[..., :3], np.array([j.axis for j in joints])), poses[..., 3]
        slides = np.array([True] * 3 + [False] * 3 + [joint.kind == "prismatic" for joint in joints])[:, None]
        twists = np.concatenate([np.where(slides, axes, np.cross(origins, axes)), axes * ~slides], 2)
        return np.ascontiguousarray(twists.swapaxes(1, 2))
