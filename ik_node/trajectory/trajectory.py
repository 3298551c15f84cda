"""A whole motion as arrays. Every writer and every measure takes one."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ik_node.geometry.rotations import Array, skew
from ik_node.geometry.units import RATES
from ik_node.model.model import Model
from ik_node.model.tree import BASE_BODY, Site
from ik_node.trajectory.spool import spooled

USUAL_STEP = 1 / 60  # seconds, where a motion does not show its own
PIECE = 256  # frames that are worked on at a time, which bounds the memory that a long motion takes
_SURVEYED = 200  # frames that show the rate


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Arrays with a row for each frame, in SI units and the world's frame. Those of a long motion lie on disk.

    What is derived from them is held in memory, so take a long motion in `pieces`.
    """

    model: Model
    times: Array  # as they were recorded, so they may repeat or jump. Velocities need them to rise.
    q: Array  # each frame's `Configuration.q`
    contacts: Array  # (frames, 2): whether the left and the right foot bear weight
    folder: Path | None = None  # for arrays on disk; the default is the system's temporary one
    beside: Mapping[str, Any] = field(default_factory=dict)  # what a file of arrays holds too, such as contact labels

    @staticmethod
    def of_poses(model: Model, q: Array) -> "Trajectory":
        """Configurations alone, for their forward kinematics."""
        return Trajectory(model, USUAL_STEP * np.arange(len(q)), q, np.zeros((len(q), 2), bool))

    @staticmethod
    def joined(model: Model, pieces: Iterable["Trajectory"], folder: Path | None) -> "Trajectory":
        """The pieces, one after another, on disk. There must be one at least."""
        arrays = ({"times": each.times, "q": each.q, "contacts": each.contacts} for each in pieces)
        times, q, contacts = spooled(arrays, folder).values()
        return Trajectory(model, times, q, contacts, folder)

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, frames: slice | Array) -> "Trajectory":
        return replace(self, times=self.times[frames], q=self.q[frames], contacts=self.contacts[frames])

    def pieces(self, margin: float = 0.0) -> Iterator[tuple["Trajectory", slice]]:
        """Short runs that overlap by `margin` seconds and a frame, each with the slice of it that is its own."""
        overlap = self.frames_in(margin) + 1
        size = max(PIECE, 6 * overlap)
        for start in range(0, len(self), size):
            first = max(min(start, len(self) - size) - overlap, 0)  # the last is no shorter than the others
            yield self[first : start + size + overlap], slice(start - first, start - first + size)

    def derived(self, arrays_of: Callable[["Trajectory"], Mapping[str, Array]]) -> dict[str, Array]:
        """What `arrays_of` gives for the whole motion, made in pieces and kept on disk."""
        pieces = ({key: each[own] for key, each in arrays_of(piece).items()} for piece, own in self.pieces())
        return spooled(pieces, self.folder)

    @cached_property
    def rate(self) -> float:
        """The usual number of frames in a second."""
        steps = np.diff(self.times[:_SURVEYED])
        return min(1 / float(np.median(steps[steps > 0]) if (steps > 0).any() else USUAL_STEP), RATES[1])

    def frames_in(self, seconds: float) -> int:
        """How many usual steps it takes to span that long."""
        return math.ceil(seconds * self.rate - 0.01)  # files round their times

    def around(self, frames: int) -> tuple[Array, Array]:
        """For each frame, the frames that many before and after it, or the ends."""
        each = np.arange(len(self))
        return np.maximum(each - frames, 0), np.minimum(each + frames, len(self) - 1)

    def rate_of(self, values: Array, frames: int = 1) -> Array:
        """The one definition of velocity, a central difference: (x[i + 1] - x[i - 1]) / (t[i + 1] - t[i - 1]).

        It is one-sided at the ends. With more `frames` to each side, it is the mean over those.
        """
        before, after = self.around(frames)
        return self._per_second(values[after] - values[before], before, after)

    def angular_velocity(self, rotations: Array) -> Array:
        """As `rate_of`, for (frames, ..., 3, 3) rotations, in the world's axes."""
        before, after = self.around(1)
        turns = (rotations[after] @ rotations[before].swapaxes(-1, -2)).reshape(-1, 3, 3)
        return self._per_second(Rotation.from_matrix(turns).as_rotvec().reshape(rotations.shape[:-1]), before, after)

    def _per_second(self, changes: Array, before: Array, after: Array) -> Array:
        seconds = np.where(after > before, self.times[after] - self.times[before], np.inf)
        return np.asarray((changes.T / seconds).T)

    @property
    def positions(self) -> Array:
        """Of the joints."""
        return self.q[:, 7:]

    @property
    def velocities(self) -> Array:
        """Of the joints."""
        return self.rate_of(self.positions)

    @property
    def base_velocity(self) -> tuple[Array, Array]:
        """Linear and angular, in the world's axes."""
        return self.rate_of(self.q[:, :3]), self.angular_velocity(self.body_poses[:, BASE_BODY, :3, :3])

    def in_base(self, vectors: Array) -> Array:
        """A vector for each frame, turned from the world's axes to the base's."""
        return np.asarray((vectors[:, None] @ self.body_poses[:, BASE_BODY, :3, :3])[:, 0])

    @cached_property
    def body_poses(self) -> Array:
        """(frames, bodies, 4, 4): forward kinematics, as `Kinematics.body_poses`, of all frames at once."""
        tree = self.model.tree
        poses = np.tile(np.eye(4), (tree.pinocchio.njoints, len(self), 1, 1))
        poses[BASE_BODY, :, :3, :3] = Rotation.from_quat(self.q[:, 3:7]).as_matrix()
        poses[BASE_BODY, :, :3, 3] = self.q[:, :3]
        for body, joint, position in zip(tree.moving_bodies[1:], tree.joints, self.positions.T, strict=True):
            if joint.kind == "prismatic":
                poses[body, :, :3, 3] = np.outer(position, joint.axis)
            else:  # Rodrigues
                cross, angle = skew(joint.axis), position[:, None, None]
                poses[body, :, :3, :3] += np.sin(angle) * cross + (1 - np.cos(angle)) * (cross @ cross)
            poses[body] = poses[tree.parent(body)] @ tree.pinocchio.jointPlacements[body].homogeneous @ poses[body]
        return poses.swapaxes(0, 1)

    def poses(self, sites: Sequence[Site]) -> Array:
        """(frames, sites, 4, 4)."""
        placements = np.reshape([site.placement.homogeneous for site in sites], (-1, 4, 4))
        return np.asarray(self.body_poses[:, [site.body for site in sites]] @ placements)

    @cached_property
    def body_centres(self) -> Array:
        """(frames, bodies, 3): each rigid body's centre of mass."""
        levers = np.array([[*inertia.lever, 1.0] for inertia in self.model.tree.pinocchio.inertias])
        return np.asarray((self.body_poses[:, :, :3] @ levers[..., None])[..., 0])

    @property
    def centre_of_mass(self) -> Array:
        """(frames, 3). For a model without masses, the base's position."""
        masses = np.array([inertia.mass for inertia in self.model.tree.pinocchio.inertias])
        return np.asarray(masses @ self.body_centres / masses.sum()) if self.model.tree.mass else self.q[:, :3]


def quaternions_of(poses: Array) -> Array:
    """x, y, z, w, from (..., 4, 4) poses."""
    return np.asarray(Rotation.from_matrix(poses[..., :3, :3].reshape(-1, 3, 3)).as_quat().reshape(*poses.shape[:-1]))


def continuous(quaternions: Array) -> Array:
    """The same rotations along the first axis, with no change of sign, and with the first one's w positive."""
    agreements = (quaternions[1:] * quaternions[:-1]).sum(-1, keepdims=True)
    signs = np.cumprod(np.where(np.concatenate((quaternions[:1, ..., 3:], agreements)) < 0, -1, 1), 0)
    return np.asarray(quaternions * signs)
