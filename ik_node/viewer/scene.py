"""Draws a model and one result in a viser scene."""

import logging

import numpy as np
import trimesh
import viser

from ik_node.geometry.polygon import edges_of
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, to_quaternion
from ik_node.model.model import Model
from ik_node.model.shapes import Shape
from ik_node.model.tree import from_se3
from ik_node.result import ABOVE_FLOOR, Result
from ik_node.solver.tasks.task import EXACT
from ik_node.viewer.skin import SkinView

_GREY = (0.7, 0.7, 0.72)
_MET, _MISSED, _BALANCE, _PLANNED = (40, 170, 90), (225, 50, 50), (240, 190, 30), (50, 100, 255)
_log = logging.getLogger(__name__)


class Scene:
    """The model, trackers, residuals, support and gait. Nodes are named by number, never by a user's link names."""

    def __init__(self, scene: viser.SceneApi, model: Model) -> None:
        self._scene = scene
        grey = (170, 170, 175)
        scene.add_grid("/floor", 20, 20, cell_size=0.25, section_size=1, section_color=grey, shadow_opacity=0.15)
        self._bodies = {}
        self.skin = SkinView(scene, model.skin) if model.skin else None
        for body in () if self.skin else range(1, len(model.joint_names) + 2):
            self._bodies[body] = scene.add_frame(f"/model/{body}", show_axes=False)
            for index, (colour, mesh) in enumerate(_meshes_by_colour(model, body).items()):
                rgb = (round(255 * colour[0]), round(255 * colour[1]), round(255 * colour[2]))
                scene.add_mesh_simple(f"/model/{body}/{index}", mesh.vertices, mesh.faces, color=rgb, side="double")
        layers = ("Trackers", "Residuals", "Balance")
        self.layers = {label: scene.add_frame(f"/{label.lower()}", show_axes=False) for label in layers}
        self._devices: dict[str, viser.FrameHandle] = {}
        self._targets: dict[str, viser.IcosphereHandle] = {}
        self._centre = scene.add_icosphere("/balance/centre", 0.02, color=_BALANCE)
        self._misses = scene.add_line_segments("/residuals/lines", np.zeros((1, 2, 3)), colors=_MISSED)
        self._support = scene.add_line_segments("/balance/support", np.zeros((1, 2, 3)), colors=_BALANCE)
        self._footsteps = scene.add_line_segments("/balance/footsteps", np.zeros((1, 2, 3)), colors=_PLANNED)
        self._capture_point = scene.add_icosphere("/balance/capture_point", 0.02, color=_MISSED, visible=False)

    def show(self, result: Result) -> None:
        """Moves every node to where this result has it."""
        for body, handle in self._bodies.items():
            place(handle, result.solution.kinematics.body_pose(body))
        if self.skin:
            self.skin.show(result.solution.kinematics)
        self._show_devices(result)
        self._show_residuals(result)
        centre = result.centre_of_mass
        below = np.array([*centre[:2], ABOVE_FLOOR])
        self._centre.position = below
        lines = [(centre, below)]
        anatomy, steps = result.solution.model.anatomy, list[Array]()
        self._capture_point.visible = result.gait is not None
        if result.gait and anatomy:
            support, steps, self._capture_point.position = result.gait.drawn(anatomy, result.base)
            lines += edges_of(support)
        elif result.support:
            lines += edges_of(np.insert(result.support.corners, 2, ABOVE_FLOOR, axis=1))
        draw_lines(self._support, lines)
        draw_lines(self._footsteps, [edge for step in steps for edge in edges_of(step)])

    def _show_devices(self, result: Result) -> None:
        for name in result.devices.keys() - self._devices.keys():
            node = f"/trackers/{len(self._devices)}"
            self._devices[name] = self._scene.add_frame(node, axes_length=0.1, axes_radius=0.004)
        for name, handle in self._devices.items():
            handle.visible = name in result.devices
            place(handle, result.devices.get(name, Pose()))

    def _show_residuals(self, result: Result) -> None:
        reaches = result.reaches()
        for name in reaches.keys() - self._targets.keys():
            self._targets[name] = self._scene.add_icosphere(f"/residuals/{len(self._targets)}", 0.018, color=_MET)
        for name, handle in self._targets.items():
            handle.visible = name in reaches
            if name in reaches:
                handle.position = reaches[name][0]
                handle.color = _MISSED if result.residuals[name].exceeds(EXACT._replace(radians=None)) else _MET
        draw_lines(self._misses, list(reaches.values()))


def place(handle: viser.SceneNodeHandle, pose: Pose) -> None:
    """Sets a node's pose in its parent's frame. viser's quaternions have w first."""
    handle.position, handle.wxyz = pose.position, np.roll(to_quaternion(pose.rotation), 1)


def draw_lines(handle: viser.LineSegmentsHandle, lines: list[tuple[Array, Array]]) -> None:
    """Replaces a node's segments with these (start, end) pairs, in metres. There may be none."""
    handle.points = np.array(lines or np.zeros((1, 2, 3)), np.float32)


def _meshes_by_colour(model: Model, body: int) -> dict[tuple[float, ...], trimesh.Trimesh]:
    """A body with nothing to show is drawn as sticks to the joints that it carries."""
    tree, groups = model.tree, dict[tuple[float, ...], list[trimesh.Trimesh]]()
    for link in tree.links_of(body):
        for shape in tree.description.links[link].visuals:
            if (mesh := _mesh(shape)) is not None:
                mesh.vertices = (from_se3(tree.site(link).placement) @ shape.origin).apply(mesh.vertices * shape.size)
                groups.setdefault(shape.colour or _GREY, []).append(mesh)
    if not groups:
        ends = [tree.pinocchio.jointPlacements[child].translation for child in tree.pinocchio.children[body]]
        ends += [tree.site(link).placement.translation for link in tree.links_of(body)]
        for end in (end for end in ends if np.linalg.norm(end) > 1e-3):
            groups.setdefault(_GREY, []).append(trimesh.creation.cylinder(0.012, segment=[(0, 0, 0), end]))
    merged = {}
    for colour, meshes in groups.items():
        vertices, faces = trimesh.util.append_faces([mesh.vertices for mesh in meshes], [mesh.faces for mesh in meshes])
        merged[colour] = trimesh.Trimesh(vertices, faces, process=False)
    return merged


def _mesh(shape: Shape) -> trimesh.Trimesh | None:
    """At unit size. Sharp edges get vertices of their own, so that shading does not round them."""
    mesh: trimesh.Trimesh
    if shape.kind == "sphere":
        mesh = trimesh.creation.icosphere(subdivisions=3)
        return mesh
    try:
        makers = {"box": trimesh.creation.box, "cylinder": lambda: trimesh.creation.cylinder(1, 1)}
        mesh = makers[shape.kind]() if shape.kind in makers else trimesh.load_mesh(str(shape.file))
    except Exception as error:  # each mesh format's reader has errors of its own
        _log.warning("cannot show %s: %s", shape.file, error)
        return None
    if shape.kind == "cylinder":
        is_cap = np.abs(mesh.face_normals[:, 2]) > 0.5
        faces = mesh.faces + len(mesh.vertices) * is_cap[:, None]
        mesh = trimesh.Trimesh(np.tile(mesh.vertices, (2, 1)), faces, process=False)
    else:
        mesh.unmerge_vertices()
    return mesh
