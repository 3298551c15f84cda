"""Forward kinematics and Jacobians."""

from typing import Any, NamedTuple

import numpy as np
import pinocchio as pin

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, Vector, from_quaternion, to_quaternion
from ik_node.model.tree import Site, Tree, from_se3

_WORLD_AXES = pin.LOCAL_WORLD_ALIGNED
_POSITIONS_ONLY = pin.KinematicLevel.POSITION
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).reshape(9, 3)  # from an outer product, at a tenth of np.cross's cost


class Configuration(NamedTuple):
    """Where the base is, and every joint's position in radians or metres."""

    q: Array  # x, y, z, qx, qy, qz, qw, then the joints

    @staticmethod
    def of(base: Pose, positions: Array) -> "Configuration":
        """From the base's pose in the world, and the joints' positions."""
        return Configuration(np.concatenate((base.position, to_quaternion(base.rotation), positions)))

    @property
    def base(self) -> Pose:
        """The base link's pose in the world."""
        return Pose(self.q[:3], from_quaternion(self.q[3:7].tolist()))

    @property
    def positions(self) -> Array:
        """The joints' part of `q`, in the order of the model's `joint_names`."""
        return self.q[7:]


class Kinematics:
    """A tree at one configuration. Jacobians have a column for each of the base's six and every joint.

    What is worked out is kept until the next update, so the arrays that it gives must not be changed.
    """

    def __init__(self, tree: Tree, configuration: Configuration) -> None:
        self._tree = tree
        self._model = tree.pinocchio
        self._data = self._model.createData()
        self._bodies = list(self._data.oMi)  # live views, which cost less to keep than to look up
        self.update(configuration)

    def update(self, configuration: Configuration) -> None:
        """Computes forward kinematics and the joints' Jacobians at this configuration, in place."""
        self.configuration = configuration
        self._placements: dict[Site, Any] = {}
        self._jacobians: dict[Site, Array] = {}
        self._body_poses: Array | None = None
        self._centre: Vector | None = None
        self._centre_jacobian: Array | None = None
        # Each coordinate's spatial velocity at the world's origin.
        self._twists: Array = pin.computeJointJacobians(self._model, self._data, configuration.q)

    def at(self, configuration: Configuration) -> "Kinematics":
        """This same object, updated to the configuration if it is not there yet. A new one takes megabytes."""
        if configuration is not self.configuration:
            self.update(configuration)
        return self

    def body_pose(self, body: int) -> Pose:
        """The pose in the world of a rigid body, by Pinocchio's number for it."""
        return from_se3(self._bodies[body])

    def axis(self, body: int) -> Vector:
        """The unit axis in the world of the joint that moves this body."""
        return np.asarray(self.body_pose(body).rotation.dot(self._tree.joint_of(body).axis))

    def body_poses(self) -> Array:
        """Every body's homogeneous transform in the world, as (bodies, 4, 4), with the world itself first."""
        if self._body_poses is None:
            self._body_poses = np.array([body.homogeneous for body in self._bodies])
        return self._body_poses

    def rates_along(self, directions: Array, points: Array, bodies: Array, others: Array) -> Array:
        """(n, 6 + joints): how fast each point of a body moves along its direction, as seen from the other body."""
        moments = (points[:, :, None] * directions[:, None]).reshape(-1, 9).dot(_CROSS)
        moved_by = self._tree.moved_by.take(bodies, 0) - self._tree.moved_by.take(others, 0)
        return np.asarray(np.concatenate((directions, moments), 1).dot(self._twists) * moved_by)

    def pose(self, site: Site) -> Pose:
        """The site's pose in the world."""
        return from_se3(self.placement(site))

    def placement(self, site: Site) -> Any:
        """The site's pose as a `pin.SE3`, which costs less where only a part of it is read."""
        if (placement := self._placements.get(site)) is None:
            placement = self._placements[site] = self._bodies[site.body].act(site.placement)
        return placement

    def jacobian(self, site: Site) -> Array:
        """(6, n): the site's linear and then angular velocity, along the world's axes."""
        if (jacobian := self._jacobians.get(site)) is None:
            jacobian = pin.getFrameJacobian(self._model, self._data, site.body, site.placement, _WORLD_AXES)
            self._jacobians[site] = jacobian
        return jacobian

    def centre_of_mass(self) -> Vector:
        """In the world, in metres. For a model without masses, the base's position."""
        if not self._tree.mass:
            return self.configuration.q[:3]
        if self._centre is None:
            self._centre = np.array(pin.centerOfMass(self._model, self._data, _POSITIONS_ONLY, False))
        return self._centre

    def centre_of_mass_jacobian(self) -> Array:
        """(3, 6 + joints): the centre of mass's velocity along the world's axes."""
        if self._centre_jacobian is None:
            self._centre_jacobian = pin.jacobianCenterOfMass(self._model, self._data, False)
        return self._centre_jacobian
