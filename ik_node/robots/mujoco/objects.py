"""What a MuJoCo scene holds besides the robot."""

from typing import Any

import mujoco
import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.model.shapes import Shape

# MuJoCo's kinds of shape, and the matrix from its sizes to ours.
_KINDS = {
    mujoco.mjtGeom.mjGEOM_BOX.value: ("box", 2 * np.eye(3)),
    mujoco.mjtGeom.mjGEOM_CYLINDER.value: ("cylinder", np.array([[1, 0, 0], [1, 0, 0], [0, 2, 0]])),
    mujoco.mjtGeom.mjGEOM_SPHERE.value: ("sphere", np.array([[1, 0, 0]] * 3)),
}


class Objects:
    """The loose objects are the free bodies. `shapes` has their boxes, cylinders and spheres, and the world's as ""."""

    def __init__(self, physics: Any, data: Any, robot: int) -> None:
        """`robot` is the number of the robot's root body."""
        self._physics, self._data = physics, data
        joints = [
            physics.joint(index) for index in np.flatnonzero(physics.jnt_type == mujoco.mjtJoint.mjJNT_FREE.value)
        ]
        bodies = {int(joint.bodyid[0]): joint for joint in joints if joint.bodyid[0] != robot}
        names = {body: physics.body(body).name or f"body_{body}" for body in bodies}
        self._joints = {names[body]: joint for body, joint in bodies.items()}
        self.shapes: dict[str, list[Shape]] = {}
        for geom in map(physics.geom, range(physics.ngeom)):
            if (name := (names | {0: ""}).get(int(geom.bodyid[0]))) is not None and geom.type[0] in _KINDS:
                (kind, to_size), origin = _KINDS[geom.type[0]], _pose(np.concatenate([geom.pos, geom.quat]))
                self.shapes.setdefault(name, []).append(
                    Shape(kind, to_size @ geom.size, origin, tuple(geom.rgba.tolist()))
                )

    def poses(self) -> dict[str, Pose]:
        """Of the loose objects, in the world."""
        return {name: _pose(self._data.qpos[joint.qposadr[0] :][:7]) for name, joint in self._joints.items()}

    def put_back(self) -> None:
        """At rest, where the scene has them at its start."""
        for joint in self._joints.values():
            self._data.qpos[joint.qposadr[0] :][:7] = self._physics.qpos0[joint.qposadr[0] :][:7]
            self._data.qvel[joint.dofadr[0] :][:6] = 0


def _pose(w_first: np.ndarray) -> Pose:
    return Pose.from_values(w_first[[0, 1, 2, 4, 5, 6, 3]].tolist()) or Pose()
