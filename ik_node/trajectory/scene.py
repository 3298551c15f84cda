"""The solid things around a body: the floor, terrain, obstacles and a handled object."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple, Protocol

import numpy as np
from scipy.spatial import KDTree

from ik_node.geometry.rotations import UP, Array, directions
from ik_node.trajectory.series import PerFrame, dots, norms, turned

_MOST_SAMPLES = 1_000_000  # a larger surface is sampled more thinly
_NEIGHBOURS = 8  # samples that a distance is taken from
_ROUGHLY = 0.1  # the share by which a sample that is found may be further than the nearest; exact searches are slow


class Solid(Protocol):
    """Anything with an inside."""

    def distances(self, points: Array, frames: Array) -> tuple[Array, Array]:
        """Metres from its surface to (n, 3) points in their frames, negative inside; and the surface's normals."""


class Fixed(NamedTuple):
    """A solid that stays where it is."""

    measure: Callable[[Array], tuple[Array, Array]]

    def distances(self, points: Array, frames: Array) -> tuple[Array, Array]:
        """As any solid's."""
        return self.measure(points)


FLOOR = Fixed(lambda points: (points[:, 2], np.broadcast_to(UP, points.shape)))


class Mesh:
    """Triangles that face outward, and need not be convex or closed. They are known by samples `spacing` apart."""

    def __init__(self, vertices: Array, faces: Array, spacing: float, is_hidden: Array | bool = False) -> None:
        """Hidden faces, such as those that lie on the floor, are left out, so that nothing is pushed through them."""
        self.vertices = vertices
        corners = vertices[faces]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        areas = norms(normals) / 2 * np.logical_not(is_hidden)
        count = int(np.clip(areas.sum() / spacing**2, _NEIGHBOURS, _MOST_SAMPLES))
        self._gap = 1.5 * np.sqrt(areas.sum() / count)  # few points of the surface are further from a sample
        chosen = np.searchsorted(np.cumsum(areas), (np.arange(count) + 0.5) / count * areas.sum())
        shares = np.random.default_rng(0).dirichlet(np.ones(3), count)
        self._samples = KDTree(np.einsum("ij,ijk->ik", shares, corners[chosen]), compact_nodes=False)
        self._normals = directions(normals[chosen])

    def distances(self, points: Array) -> tuple[Array, Array]:
        """As a solid's, in its own units: the mean over the nearest samples of (point - sample) . normal.

        That rounds the edges a little, and outvotes a scan's folds. A point beside those samples, and not under them,
        is outside an edge.
        """
        nearest = self._samples.query(points, _NEIGHBOURS, eps=_ROUGHLY)[1]
        offsets, normals = points[:, None] - self._samples.data[nearest], self._normals[nearest]
        above, normal = dots(offsets, normals).mean(1), directions(normals.sum(1))
        sideways = offsets[:, 0] - normal * dots(offsets[:, 0], normal)[:, None]
        beyond = norms(sideways) - self._gap
        is_beside = beyond > np.maximum(-above, 0)
        away = above[:, None] * normal + beyond[:, None] * directions(sideways)
        return np.where(is_beside, norms(away), above), np.where(is_beside[:, None], directions(away), normal)


@dataclass(frozen=True, eq=False)
class Placed(PerFrame):
    """A mesh in the world, with a pose for each frame: x = position + size * rotation * x_mesh."""

    mesh: Mesh
    size: float  # metres for each of the mesh's units
    positions: Array
    rotations: Array

    def distances(self, points: Array, frames: Array) -> tuple[Array, Array]:
        """As any solid's."""
        distances, normals = self.mesh.distances(self.local(points, frames))
        return self.size * distances, turned(self.rotations[frames], normals)

    def local(self, points: Array, frames: Array) -> Array:
        """Points of the world in the mesh's own coordinates."""
        return turned(self.rotations[frames].swapaxes(1, 2), points - self.positions[frames]) / self.size

    def in_world(self, points: Array, frames: Array) -> Array:
        """The inverse of `local`."""
        return np.asarray(self.positions[frames] + self.size * turned(self.rotations[frames], points))


class Support(IntEnum):
    """What a part of the body touches."""

    NOTHING = 0
    FLOOR = 1
    TERRAIN = 2  # with or without a mesh: a bench, a stair or a bar
    OBJECT = 3
    HAND = 4


@dataclass(frozen=True, eq=False)
class Scene(PerFrame):
    """What was captured with the person, at the size of the body that is in it. The floor is z = 0."""

    terrain: Placed | None = None
    handled: Placed | None = None  # the object
    scale: float = 1.0  # metres for each unit of the capture's file
    object_size: float | None = None  # the same for the object, if that is not to be scaled with the rest

    @property
    def solids(self) -> dict[Support, Solid]:
        """Those that it has, the floor first."""
        meshes = {Support.TERRAIN: self.terrain, Support.OBJECT: self.handled}
        return {Support.FLOOR: FLOOR} | {support: solid for support, solid in meshes.items() if solid}

    def scaled(self, factor: float) -> "Scene":
        """About the origin. An object's lowest point follows the scaled path, so it still rests where it did."""
        terrain, handled = (
            solid and replace(solid, size=factor * solid.size, positions=factor * solid.positions)
            for solid in (self.terrain, self.handled)
        )
        if handled and self.object_size:
            depths = -np.array([(handled.mesh.vertices @ up).min() for up in handled.rotations[:, 2]])
            positions = handled.positions + np.outer((self.object_size - handled.size) * depths, UP)
            handled = replace(handled, size=self.object_size, positions=positions)
        return Scene(terrain, handled, factor * self.scale)
