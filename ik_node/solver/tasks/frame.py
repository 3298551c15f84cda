"""Position and orientation tasks for a site. Weights are one number, or one for each of the world's axes."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, Rotation, Vector, length, skew, to_rotation_vector
from ik_node.model.kinematics import Kinematics
from ik_node.model.tree import Site
from ik_node.solver.tasks.task import Residual, Task

Weights: TypeAlias = float | tuple[float, ...]


def per_axis(weights: Weights) -> tuple[float, ...]:
    return (weights,) * 3 if isinstance(weights, float | int) else tuple(weights) * (3 // len(weights))


def weighted_length(error: Array, weights: Weights) -> float:
    return length(error * np.sign(per_axis(weights)))


@dataclass(slots=True)
class PositionTask(Task):
    """error = target - position, in metres."""

    site: Site
    target: Vector
    weights: Weights = 1.0

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        return self.target - kinematics.matrix(self.site)[:3, 3], kinematics.jacobian(self.site)[:3]

    def row_weights(self) -> tuple[float, ...]:
        return per_axis(self.weights)

    def residual(self, kinematics: Kinematics) -> Residual:
        return Residual(metres=weighted_length(self.linearise(kinematics)[0], self.weights))


@dataclass(slots=True)
class RelativePositionTask(Task):
    """A position in the frame of `root`, in metres. Only the joints between the two sites can serve it."""

    site: Site
    root: Site
    target: Vector
    weights: Weights = 1.0  # along the root's axes

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        root = kinematics.matrix(self.root)
        to_root, carried = root[:3, :3].T, kinematics.jacobian(self.root)
        lever = kinematics.matrix(self.site)[:3, 3] - root[:3, 3]
        jacobian = kinematics.jacobian(self.site)[:3] - carried[:3] + skew(lever).dot(carried[3:])
        return self.target - to_root.dot(lever), to_root.dot(jacobian)

    def row_weights(self) -> tuple[float, ...]:
        return per_axis(self.weights)

    def residual(self, kinematics: Kinematics) -> Residual:
        return Residual(metres=weighted_length(self.linearise(kinematics)[0], self.weights))


@dataclass(slots=True)
class OrientationTask(Task):
    """error = log(target @ rotation.T), in radians."""

    site: Site
    target: Rotation
    weights: Weights = 1.0

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        turn = self.target.dot(kinematics.matrix(self.site)[:3, :3].T)
        return to_rotation_vector(turn), kinematics.jacobian(self.site)[3:]

    def row_weights(self) -> tuple[float, ...]:
        return per_axis(self.weights)

    def residual(self, kinematics: Kinematics) -> Residual:
        return Residual(radians=weighted_length(self.linearise(kinematics)[0], self.weights))


@dataclass(slots=True)
class PoseTask(Task):
    """A position and an orientation task at one level."""

    site: Site
    target: Pose
    position_weights: Weights = 1.0
    orientation_weights: Weights = 0.3  # a radian then counts as much as the 30 cm that it moves a forearm's end

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        matrix = kinematics.matrix(self.site)
        turn = to_rotation_vector(self.target.rotation.dot(matrix[:3, :3].T))
        return np.concatenate((self.target.position - matrix[:3, 3], turn)), kinematics.jacobian(self.site)

    def row_weights(self) -> tuple[float, ...]:
        return per_axis(self.position_weights) + per_axis(self.orientation_weights)

    def residual(self, kinematics: Kinematics) -> Residual:
        error = self.linearise(kinematics)[0]
        metres = weighted_length(error[:3], self.position_weights)
        return Residual(metres, weighted_length(error[3:], self.orientation_weights))
