"""Keeps a body in view."""

import numpy as np
import viser

from ik_node.geometry.rotations import Array, length
from ik_node.geometry.smoothing import decay_factor
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model
from ik_node.model.tree import BASE_BODY
from ik_node.result import Result
from ik_node.viewer.nodes import WORLD

_HALF_LIFE = 0.25  # seconds
_APART = 0.44  # of two models' sizes together
_TALLEST_OPERATOR = 1.6  # of the model's size, for whose trackers there is room in the picture
_SLACK = np.array([0.1, 0.1, 0.6])  # sizes of the body by which it may sway and crouch unfollowed


class Camera:
    """It follows by moving the world the other way, so it never fights a user who is turning the view."""

    def __init__(self, server: viser.ViserServer, first: Result) -> None:
        self._server, self._world = server, server.scene.add_frame(WORLD, show_axes=False)
        model, kinematics = first.solution.model, first.solution.kinematics
        points = _points(model, kinematics)
        self._middle, self.size = (points.min(0) + points.max(0)) / 2, _size(points)
        ahead = kinematics.pose(model.anatomy.pelvis).rotation[:, 0] if model.anatomy else (1, 0)
        facing = np.arctan2(ahead[1], ahead[0])
        self._ahead, self.left = np.array([[np.cos(facing), np.sin(facing), 0], [-np.sin(facing), np.cos(facing), 0]])
        highest = max([pose.position[2] for pose in first.devices.values()], default=0.0)
        self._operator_size = min(float(highest), _TALLEST_OPERATOR * self.size)
        self._start, self._travel = first.base.position, np.zeros(3)

    def aim(self, beside: Model | None) -> Array:
        """At the first pose, and at any model beside it. Gives the way from the one to where the other has room."""
        other = _size(_points(beside, beside.kinematics(beside.neutral()))) if beside else 0.0
        aside, size = (
            _APART * (self.size + other) * self.left * bool(beside),
            max(self.size, other, self._operator_size),
        )
        camera, middle = self._server.initial_camera, self._middle + aside / 2 + [0, 0, size / 1.9 - self.size / 2]
        distance = 2.25 * size + 0.5 * length(aside)
        camera.fov, camera.look_at = 0.65, middle
        camera.position = middle + distance * (0.85 * self._ahead + 0.5 * self.left + [0, 0, 0.2])
        return np.asarray(aside)

    def follow(self, result: Result, dt: float) -> None:
        """A body that is out of the picture, as after a jump in time, is caught up with at once."""
        behind = result.base.position - self._start - self._travel
        behind -= np.clip(behind, -_SLACK * self.size, _SLACK * self.size)
        if length(behind) > 1e-3:
            self._travel = self._travel + behind * (
                1 if length(behind) > self.size else 1 - decay_factor(_HALF_LIFE, dt)
            )
            self._world.position = -self._travel


def _points(model: Model, kinematics: Kinematics) -> Array:
    links = [kinematics.pose(model.site(link)).position for link in model.tree.links]
    bodies = range(BASE_BODY, len(model.joint_names) + 2)
    shapes = [kinematics.body_pose(body).apply(model.tree.surface(body)) for body in bodies]
    return np.vstack([*links, *shapes, *(model.skin.vertices(kinematics) if model.skin else ())])


def _size(points: Array) -> float:
    return max(float(np.ptp(points, axis=0).max()), 0.4)
