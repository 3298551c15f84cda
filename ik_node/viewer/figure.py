"""Draws a model, and its collision capsules."""

from dataclasses import replace

import numpy as np
import trimesh
import viser

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import FORWARD, Array, from_x_and_z, length
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model
from ik_node.model.shapes import Shape
from ik_node.model.tree import from_se3
from ik_node.motion.clearance import capsules_of
from ik_node.viewer.legend import CAPSULE
from ik_node.viewer.nodes import add_shapes, place
from ik_node.viewer.skin import SkinView

_STICK = 0.012  # metres of radius


class Figure:
    """A model's links or its skin, under the node `name`."""

    def __init__(self, scene: viser.SceneApi, name: str, model: Model) -> None:
        self._scene = scene
        self._model = model
        self.node = scene.add_frame(name, show_axes=False)
        bodies = model.tree.moving_bodies
        self._bodies = {body: scene.add_frame(f"{name}/{body}", show_axes=False) for body in bodies}
        self.skin = SkinView(scene, f"{name}/skin", model.skin) if model.skin else None
        for body, node in () if self.skin else self._bodies.items():
            add_shapes(scene, node.name, _visuals(model, body) or _sticks(model, body))
        self._capsules: list[viser.MeshHandle] = []

    def show(self, kinematics: Kinematics) -> None:
        """Moves it to this pose."""
        for body, handle in self._bodies.items():
            place(handle, kinematics.body_pose(body))
        if self.skin:
            self.skin.show(kinematics)

    def show_capsules(self, is_shown: bool) -> None:
        """They take a moment to fit, so that waits until they are asked for."""
        if is_shown and not self._capsules:
            capsules = capsules_of(self._model)
            for body, ends, radius in zip(capsules.bodies, capsules.ends, capsules.radii, strict=True):
                mesh = trimesh.creation.capsule(length(ends[1] - ends[0]), radius, count=(16, 16))
                name, points = (
                    f"{self._bodies[body].name}/marks/{len(self._capsules)}",
                    _along(*ends).apply(mesh.vertices),
                )
                self._capsules.append(
                    self._scene.add_mesh_simple(
                        name, points, mesh.faces, color=CAPSULE, opacity=0.18, cast_shadow=False, receive_shadow=False
                    )
                )
        for handle in self._capsules:
            handle.visible = is_shown


def _visuals(model: Model, body: int) -> list[Shape]:
    tree = model.tree
    return [
        replace(shape, origin=from_se3(tree.site(link).placement) @ shape.origin)
        for link in tree.links_of(body)
        for shape in tree.description.links[link].visuals
    ]


def _sticks(model: Model, body: int) -> list[Shape]:
    """To the joints and links that a body carries, for one that has nothing to show."""
    tree = model.tree
    ends = [tree.pinocchio.jointPlacements[child].translation for child in tree.pinocchio.children[body]]
    ends += [tree.site(link).placement.translation for link in tree.links_of(body)]
    return [
        Shape("cylinder", np.array([_STICK, _STICK, length(end)]), _along(0 * end, end))
        for end in ends
        if length(end) > 1e-3
    ]


def _along(start: Array, end: Array) -> Pose:
    return Pose((start + end) / 2, from_x_and_z(FORWARD.tolist(), (end - start).tolist()))
