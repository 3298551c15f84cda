"""Keeps every body in view."""

import math

import numpy as np
import viser

from ik_node.geometry.rotations import LEVEL, UP, Array, cross, length, unit
from ik_node.geometry.smoothing import decay_factor
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model
from ik_node.result import Result
from ik_node.viewer.nodes import WORLD

_HALF_LIFE = 0.25  # seconds
_APART = 0.44  # of two models' sizes together
_TALLEST_OPERATOR = 1.6  # of the model's size, for whose trackers there is room in the picture
_SLACK = np.array([0.1, 0.1, 0.6])  # sizes of the body by which it may sway and crouch unfollowed
_ROOM = 0.55  # sizes of the body, from its middle to just past an outstretched hand, its head or its feet
_USUAL_FOV, _WIDEST_FOV = 0.65, 2.0  # radians, from the top of the picture to the bottom


class Camera:
    """It follows by moving the world the other way, so it never fights a user who is turning the view.

    `left` is the model's left at the start, and `aside` is the way from it to where the model `beside` has room.
    """

    def __init__(self, server: viser.ViserServer, first: Result, beside: Model | None) -> None:
        self._server = server
        self.world = server.scene.add_frame(WORLD, show_axes=False)
        model, kinematics = first.solution.model, first.solution.kinematics
        points = _points(model, kinematics)
        own_size = _size(points)
        other_size = _size(_points(beside, beside.kinematics(beside.neutral()))) if beside else 0.0
        highest_tracker = max([float(pose.position[2]) for pose in first.devices.values()], default=0.0)
        self._size = max(own_size, other_size, min(highest_tracker, _TALLEST_OPERATOR * own_size))

        forward = kinematics.pose(model.anatomy.pelvis).rotation[:, 0] if model.anatomy else (1, 0)
        facing = math.atan2(forward[1], forward[0])
        ahead = np.array([math.cos(facing), math.sin(facing), 0])
        self.left = cross(UP, ahead)
        self.aside = _APART * (own_size + other_size) * self.left * bool(beside)
        self._start = first.base.position + self.aside / 2
        self._travel = np.zeros(3)

        middle = (points.min(0) + points.max(0)) / 2 + self.aside / 2 + UP * (self._size / 1.9 - own_size / 2)
        to_camera = (2.25 * self._size + 0.5 * length(self.aside)) * (0.85 * ahead + 0.5 * self.left + 0.2 * UP)
        camera = server.initial_camera
        camera.fov = _USUAL_FOV
        camera.look_at = middle
        camera.position = middle + to_camera
        back, right = unit(to_camera), unit(cross(UP, to_camera))
        self._axes = np.array([right, cross(back, right), back])
        self._distance = length(to_camera)

    def follow(self, bases: list[Array], dt: float) -> None:
        """`bases` has where each body is drawn, the model's first. A jump in time is caught up with at once."""
        middle = (np.min(bases, axis=0) + np.max(bases, axis=0)) / 2
        middle[2] = bases[0][2]
        behind = middle - self._start - self._travel
        behind -= np.clip(behind, -_SLACK * self._size, _SLACK * self._size)
        if length(behind) > 1e-3:
            share = 1 if length(behind) > self._size else 1 - decay_factor(_HALF_LIFE, dt)
            self._travel = self._travel + share * behind
            self.world.position = -self._travel
        self._widen((bases - middle) * LEVEL)

    def _widen(self, offsets: Array) -> None:
        """Opens each window's field of view until it holds a body at each of these offsets from its middle."""
        seen = offsets @ self._axes.T
        depths = np.maximum(self._distance - seen[:, 2:], self._size)
        across, up = ((np.abs(seen[:, :2]) + _ROOM * self._size) / depths).max(axis=0)  # tangents of half the angles
        for client in self._server.get_clients().values():
            camera = client.camera
            if camera.image_width and camera.image_height:
                fov = min(max(2 * math.atan(max(up, across / camera.aspect)), _USUAL_FOV), _WIDEST_FOV)
                if not math.isclose(fov, camera.fov, rel_tol=1e-3):
                    camera.fov = fov


def _points(model: Model, kinematics: Kinematics) -> Array:
    links = [kinematics.pose(model.site(link)).position for link in model.tree.links]
    bodies = model.tree.moving_bodies
    shapes = [kinematics.body_pose(body).apply(model.tree.surface(body)) for body in bodies]
    return np.vstack([*links, *shapes, *(model.skin.vertices(kinematics) if model.skin else ())])


def _size(points: Array) -> float:
    return max(float(np.ptp(points, axis=0).max()), 0.4)
