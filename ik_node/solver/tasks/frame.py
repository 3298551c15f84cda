"""Position and orientation tasks for a site. Weights are one number, or one for each of the world's axes."""

from dataclasses import dataclass, field

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, Rotation, Vector, skew, to_rotation_vector
from ik_node.model.kinematics import Kinematics
from ik_node.model.tree import Site
from ik_node.solver.tasks.task import Residual, Rows, Task, VectorTask, Weights, row_weights, weighted_length


@dataclass(slots=True)
class PositionTask(VectorTask):
    """Moves a site to a point in the world, or in the frame of `root`, by the joints between the two."""

    site: Site
    target: Vector
    weights: Weights = 1.0
    root: Site | None = field(default=None, kw_only=True)

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """error = target - R_root' (position - root's position), in metres along the world's axes or the root's."""
        position, jacobian = kinematics.placement(self.site).translation, kinematics.jacobian(self.site)[:3]
        if self.root is None:
            return self.target - position, jacobian
        root, carried = kinematics.placement(self.root), kinematics.jacobian(self.root)
        to_root = root.rotation.T
        lever_arm = position - root.translation
        jacobian = jacobian - carried[:3] + skew(lever_arm).dot(carried[3:])
        return self.target - to_root.dot(lever_arm), to_root.dot(jacobian)


@dataclass(slots=True)
class OrientationTask(VectorTask):
    """Turns a site to an orientation in the world, or in the frame of `root`, by the joints between the two."""

    site: Site
    target: Rotation
    weights: Weights = 1.0
    root: Site | None = field(default=None, kw_only=True)

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """error = log(target R' R_root), in radians about the world's axes or the root's."""
        turn = self.target.dot(kinematics.placement(self.site).rotation.T)
        jacobian = kinematics.jacobian(self.site)[3:]
        if self.root is None:
            return to_rotation_vector(turn), jacobian
        axes = kinematics.placement(self.root).rotation
        return to_rotation_vector(turn.dot(axes)), axes.T.dot(jacobian - kinematics.jacobian(self.root)[3:])

    def in_world(self, kinematics: Kinematics) -> Rotation:
        """The target, as any root now stands."""
        return np.asarray(kinematics.pose(self.root).rotation.dot(self.target)) if self.root else self.target

    def residual(self, kinematics: Kinematics) -> Residual:
        """The error's angle in radians."""
        return Residual(radians=weighted_length(self.linearise(kinematics)[0], self.weights))


@dataclass(slots=True)
class PoseTask(Task):
    """A position and an orientation task in one."""

    site: Site
    target: Pose
    position_weights: Weights = 1.0
    orientation_weights: Weights = 0.3  # a radian then counts as much as the 30 cm that it moves a forearm's end
    orientation_level: int | None = None  # where it is not the position's
    height_level: int | None = None  # of the position's z, where it is not that of x and y

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """error = (target's position - position, log(R_target R')), in metres and radians, in the world's axes."""
        placement = kinematics.placement(self.site)
        position, rotation = self.target
        error = np.empty(6)
        np.subtract(position, placement.translation, error[:3])
        error[3:] = to_rotation_vector(rotation.dot(placement.rotation.T))
        return error, kinematics.jacobian(self.site)

    def rows(self) -> tuple[Rows, ...]:
        """The position's three, and then the orientation's."""
        level = self.level if self.orientation_level is None else self.orientation_level
        orientation = 3, level, self.half_life, self.orientation_weights
        if self.height_level is None:
            return (3, self.level, self.half_life, self.position_weights), orientation
        x, y, z = row_weights(3, self.position_weights)
        return (2, self.level, self.half_life, (x, y)), (1, self.height_level, self.half_life, z), orientation

    def residual(self, kinematics: Kinematics) -> Residual:
        """The distance and the angle from the target."""
        position, rotation = kinematics.pose(self.site)
        metres = weighted_length(self.target.position - position, self.position_weights)
        turn = to_rotation_vector(self.target.rotation.dot(rotation.T))
        return Residual(metres, weighted_length(turn, self.orientation_weights))


@dataclass(slots=True)
class RockingTask(PoseTask):
    """A pose task whose orientation is about the target's own axes, with the roll about x at a level of its own."""

    roll_level: int = field(kw_only=True)

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """As a pose task's, with the last three rows turned by R_target'."""
        error, jacobian = PoseTask.linearise(self, kinematics)
        to_own = self.target.rotation.T
        error[3:] = to_own.dot(error[3:])
        return error, np.concatenate((jacobian[:3], to_own.dot(jacobian[3:])))

    def rows(self) -> tuple[Rows, ...]:
        """The position's three, the roll's, and the other two."""
        roll, *others = row_weights(3, self.orientation_weights)
        place = 3, self.level, self.half_life, self.position_weights
        return place, (1, self.roll_level, self.half_life, roll), (2, self.level, self.half_life, tuple(others))
