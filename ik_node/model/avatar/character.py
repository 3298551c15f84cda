"""A glTF or VRM character: its bones and its skin, in metres and ROS axes."""

import logging
import math
from pathlib import Path

import numpy as np

from ik_node.geometry.rotations import FORWARD, Array, Vector, length, unit
from ik_node.model.avatar.body_map import map_body
from ik_node.model.avatar.hinges import ball_hinges, human_hinges
from ik_node.model.avatar.t_pose import FROM_GLTF, facing, t_pose
from ik_node.model.gltf.armature import Armature
from ik_node.model.gltf.gltf import Gltf, reading
from ik_node.model.gltf.skinning import skinned
from ik_node.model.gltf.surfaces import Surface, read_surfaces
from ik_node.model.skeleton import Skeleton

_LIKELY_SIZES = (0.05, 20.0)  # metres; outside them, an exporter has mixed up metres and centimetres
_MOST_BALLS = 60
_log = logging.getLogger(__name__)


class Character:
    """Each bone is a link. With every joint at zero it stands in a T-pose, and every link has the world's axes."""

    def __init__(self, path: Path, height: float | None = None) -> None:
        self.gltf = Gltf(path)
        with reading(path):
            self.armature = armature = Armature(self.gltf)
            drawn = read_surfaces(self.gltf, armature)
            used = (each.bones[np.unique(each.influences[each.weights > 0])] for each in drawn)
            weighted = {int(bone) for bones in used for bone in bones}
            points = armature.rest[:, :3, 3]
            self.skeleton = Skeleton(armature.names, armature.parents, points)
            self.body = map_body(self.skeleton, armature.vrm_bones, [bone in weighted for bone in range(len(points))])

            rotation = facing(points, self.body) if self.body else FROM_GLTF
            self.scale = _scale(np.ptp(np.vstack(list(map(self.at_rest, drawn))) @ rotation.T, axis=0), height, path)
            self.space = np.eye(4)  # from the file's scene
            self.space[:3, :3] = self.scale * rotation
            self.surfaces = [surface.moved(self.space) for surface in drawn]
            self.points = points @ self.space[:3, :3].T  # of each bone's joint, at rest
            is_vrm = bool(armature.vrm_bones)
            self.to_t_pose, self.t_pose_points = t_pose(self.points, armature.parents, self.body, is_vrm)

            self.base = self.body.base if self.body else self.skeleton.common_ancestor(weighted)
            self.hinges = human_hinges(self.body, self.t_pose_points) if self.body else {}
            taken = {f"{hinge.name}_link" for hinges in self.hinges.values() for hinge in hinges}
            self.links = [claim_name(name, taken) for name in armature.names]
            for bone in self._main_bones(weighted) if self.body is None else ():
                self.hinges[bone] = ball_hinges(self.links[bone], self.direction(bone))
            self.root = self.base if self.body else 0  # the link that carries all the others
            self.carriers = self._carriers()  # for each bone, the nearest that has hinges: itself, or one above it

    def at_rest(self, surface: Surface) -> Array:
        """A surface's (n, 3) vertices with every bone at rest, in the frame that the surface is in."""
        return skinned(surface, np.tile(np.eye(4), (len(self.armature.names), 1, 1)), "linear")

    def in_link(self, bone: int, points: Array) -> Array:
        """Points of the rest pose, in a bone's link."""
        return np.asarray((points - self.points[bone]) @ self.to_t_pose[bone].T)

    def direction(self, bone: int) -> Vector:
        """At rest: toward its main child, or else onward from its parent."""
        vectors = [self.points[child] - self.points[bone] for child in self.skeleton.children[bone]]
        vectors.append(self.points[bone] - self.points[self.armature.parents[bone]])
        return unit(next((vector for vector in vectors if length(vector) > 1e-6), FORWARD))

    def link_weights(self, surface: Surface) -> tuple[Array, Array]:
        """The hinged bones that move a surface, and its skin weights summed for each, as (vertices, bones)."""
        carriers = np.array(self.carriers)[surface.bones][surface.influences]
        used, columns = np.unique(carriers, return_inverse=True)
        weights = np.zeros((len(carriers), len(used)), np.float32)
        np.add.at(weights, (np.arange(len(carriers))[:, None], columns.reshape(carriers.shape)), surface.weights)
        return used, weights

    def _main_bones(self, weighted: set[int]) -> list[int]:
        """Of a creature: those that move any skin, and of too many, those that swing the most."""
        carried = {bone: [bone, *self.skeleton.below(bone)] for bone in self.skeleton.below(self.base)}
        moving = [bone for bone, bones in carried.items() if not weighted.isdisjoint(bones)]
        moving.sort(key=lambda bone: -np.ptp(self.points[carried[bone]], axis=0).sum())
        return sorted(moving[:_MOST_BALLS])

    def _carriers(self) -> list[int]:
        carriers = [self.root]
        for bone, parent in enumerate(self.armature.parents[1:], 1):
            carriers.append(bone if bone in self.hinges else carriers[parent])
        return carriers


def _scale(extent: Vector, height: float | None, path: Path) -> float:
    if height:
        return height / float(extent[2])
    if _LIKELY_SIZES[0] < extent.max() < _LIKELY_SIZES[1]:
        return 1.0
    scale = 100.0 ** -round(math.log(extent.max(), 100))
    _log.warning("%s is %.3g m across, so it is scaled by %g; model.height sets its size", path, extent.max(), scale)
    return scale


def claim_name(name: str, taken: set[str]) -> str:
    """The name, made unique with trailing underscores, and added to `taken`."""
    while name in taken:
        name += "_"
    taken.add(name)
    return name
