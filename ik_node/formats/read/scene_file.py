"""Reads the terrain and the object that were captured with a person, and checks that they fit the capture."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ik_node.errors import InputError, SettingsError
from ik_node.formats.read.capture import Capture
from ik_node.formats.read.object_poses import read_object_poses
from ik_node.formats.read.scene_settings import SceneSettings, scene_file
from ik_node.formats.read.terrain_file import LARGEST_FILE, read_mesh
from ik_node.formats.tabular.text import refuse_pipe
from ik_node.geometry.rotations import UP, Array
from ik_node.geometry.units import METRES
from ik_node.model.roles import FEET
from ik_node.trajectory.person.person import Person, interpolated, interpolated_rotations
from ik_node.trajectory.scene import Mesh, Placed, Scene
from ik_node.trajectory.series import dots
from ik_node.trajectory.whole import Clip

# Lengths are metres, at the size of a typical person.
_SPACING = 0.01  # between the samples of a mesh
_SAME_FLOOR = 0.15  # within which the floor that the person shows is the file's own zero
_OBJECT_SIZES, _TERRAIN_SIZES = (0.03, 4.0), (0.1, 500.0)  # of the longest side
_OUT_OF_REACH = 1.0  # from every joint
_BURIED, _SELDOM = 0.15, 0.1  # a joint is so deep in a mesh in no more than this share of the frames
_CONVEX = 0.8  # of its hull's volume
_SURVEYED = 200  # frames


def with_scene(clip: Clip, capture: Capture, settings: SceneSettings, start: float, own_rate: float) -> Clip:
    """The clip with the scene that the settings name. It begins `start` seconds into a capture at `own_rate` Hz.

    The person is put back where the file has them, as the floor that they alone showed is less exact than a mesh.
    """
    if not settings.object and (settings.poses or settings.keep_size):
        raise SettingsError("scene.poses and scene.keep_size need scene.object, the object's mesh")
    if not (settings.terrain or settings.object):
        return clip
    person, scale, count = clip.person, capture.scene_scale, len(clip.person)
    floors = person.positions[..., 2] - capture.to_world(person.positions @ capture.rotation / capture.scale)[..., 2]
    floor = float(floors.mean()) * (abs(floors.mean()) > _SAME_FLOOR)
    terrain = handled = None
    if settings.terrain:
        vertices, faces = _mesh_in(
            scene_file(settings.terrain, capture.path), scale, _TERRAIN_SIZES, capture.rotation[2]
        )
        heights = scale * vertices @ capture.rotation[2]
        floor = float(heights.min()) if heights.min() < floor + _SAME_FLOOR * bool(floor) else floor
        is_hidden = (heights[faces].max(1) < floor + _SPACING) & (_normals(vertices, faces) @ capture.rotation[2] < 0)
        poses = np.tile(-floor * UP, (count, 1)), np.broadcast_to(capture.rotation, (count, 3, 3))
        terrain = Placed(Mesh(vertices, faces, _SPACING / scale, is_hidden), scale, *poses)
    if settings.object:
        mesh = _mesh_in(scene_file(settings.object, capture.path), scale, _OBJECT_SIZES, np.zeros(3))
        vertices, faces = _hull_if_close(*mesh)
        path = scene_file(settings.poses, capture.path) if settings.poses else capture.path
        times, positions, quaternions = read_object_poses(path, len(capture), own_rate)
        wanted = start + np.arange(count) / person.rate
        positions = scale * interpolated(times, positions, wanted) @ capture.rotation.T - floor * UP
        rotations = capture.rotation @ interpolated_rotations(times, quaternions, wanted)
        handled = Placed(Mesh(vertices, faces, _SPACING / scale), scale, positions, rotations)
    rises = floors - floor
    if abs(rises.mean()) < _SAME_FLOOR:  # then it is the soles that are thicker or thinner than a typical person's
        rises[:, FEET] = 0
    person = replace(person, positions=person.positions + rises[..., None] * UP)
    for name, solid in ((settings.terrain, terrain), (settings.object, handled)):
        if solid and (problem := _misfit(solid, person)):
            remedy = (
                "It must be in the units and axes of"
                if solid is terrain
                else "It and its poses must be in the units of"
            )
            raise InputError(f"{scene_file(name, capture.path)} does not fit: {problem}. {remedy} {capture.path}")
    unit = min(METRES.values(), key=lambda metres: abs(np.log(metres / scale)))
    return replace(clip, person=person, scene=Scene(terrain, handled, scale, unit if settings.keep_size else None))


def _mesh_in(path: Path, scale: float, sizes: tuple[float, float], up: Array) -> tuple[Array, Array]:
    """Its vertices, and its faces turned outward. A sheet has no volume to show that, and faces `up`."""
    refuse_pipe(path)
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise ValueError(f"it is larger than the limit of {LARGEST_FILE // 10**6} MB")
        vertices, faces = read_mesh(path)
        if not (len(faces) and np.isfinite(vertices).all() and _normals(vertices, faces).any()):
            raise ValueError("it has no triangles, or a corner that is not finite")
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"cannot read the mesh {path}: {' '.join(str(error).split())[:200]}") from None
    side = np.ptp(vertices, axis=0).max()
    if not sizes[0] < scale * side < sizes[1]:
        raise InputError(
            f"{path} would be {scale * side:.3g} m long beside the person. It must be in the capture's units"
        )
    volume = dots(vertices[faces[:, 0]] - (vertices.mean(0) - side * up), _normals(vertices, faces)).sum()
    return vertices, faces if volume >= 0 else faces[:, ::-1]


def _hull_if_close(vertices: Array, faces: Array) -> tuple[Array, Array]:
    """A simulator collides with an object's convex hull. So that is used where it only fills in dents."""
    try:
        hull = ConvexHull(vertices)
    except QhullError:  # flat
        return vertices, faces
    if dots(vertices[faces[:, 0]] - vertices.mean(0), _normals(vertices, faces)).sum() / 6 < _CONVEX * hull.volume:
        return vertices, faces
    is_outward = dots(_normals(vertices, hull.simplices), hull.equations[:, :3]) > 0
    return vertices, np.where(is_outward[:, None], hull.simplices, hull.simplices[:, ::-1])


def _normals(vertices: Array, faces: Array) -> Array:
    first, second, third = vertices[faces.T]
    return np.cross(second - first, third - first)


def _misfit(solid: Placed, person: Person) -> str:
    frames = np.arange(0, len(person), max(len(person) // _SURVEYED, 1))
    joints = person.positions[frames]
    distances = solid.distances(joints.reshape(-1, 3), frames.repeat(joints.shape[1]))[0].reshape(joints.shape[:2])
    if distances.min() > _OUT_OF_REACH:
        return f"the person never comes within {distances.min():.1f} m of it"
    if (share := (distances.min(1) < -_BURIED).mean()) > _SELDOM:
        return f"the person is deep inside it in {share:.0%} of the frames"
    return ""
