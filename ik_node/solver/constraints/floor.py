"""Keeps parts of the body above the floor, z = 0."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ik_node.geometry.rotations import UP, Array, skew
from ik_node.model.kinematics import Kinematics
from ik_node.model.tree import Site, Tree

_RISE = skew(UP)  # a lever arm times this is how far its end rises for each radian about each axis
# Directions about 10 degrees apart on a Fibonacci spiral, which miss a round hull by under 1% of its radius.
_HEIGHTS, _TURNS = np.linspace(-1, 1, 100), np.arange(100) * (np.sqrt(5) - 1) / 2 % 1 * np.pi / 2
_QUARTER = np.column_stack([*np.sqrt(1 - _HEIGHTS**2) * (np.cos(_TURNS), np.sin(_TURNS)), _HEIGHTS])
_QUARTERS = np.array([_QUARTER * (x, y, 1) for x in (-1, 1) for y in (-1, 1)])


@dataclass(frozen=True)
class FloorPoints:
    """Keeps spheres of `radius` metres, which are fixed to a site, above the floor."""

    site: Site
    points: Array  # (n, 3), in the site's frame
    radius: float = 0.0

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """clearance = height - radius, in metres, for every sphere."""
        matrix, jacobian = kinematics.placement(self.site).homogeneous, kinematics.jacobian(self.site)
        lever_arms = self.points.dot(matrix[:3, :3].T)
        return lever_arms[:, 2] + (matrix[2, 3] - self.radius), lever_arms.dot(_RISE).dot(jacobian[3:]) + jacobian[2]


class FloorHulls:
    """Keeps the true shapes of rigid bodies above the floor, by the lowest point of each quarter of each hull."""

    def __init__(self, tree: Tree, bodies: Iterable[int], near: float, margin: float = 0.0) -> None:
        """Only points within `near` metres of the floor are constrained. Bodies without shapes are left out."""
        hulls = {body: outline for body in bodies if (outline := _outline(tree, body)) is not None}
        self.bodies = set(hulls)
        self._near = near + margin
        self._margin = margin
        self._owners = np.repeat(np.array(list(hulls), int), len(_QUARTERS))
        self._points = np.reshape(list(hulls.values()), (-1, _QUARTERS.shape[1], 3))
        self._columns, self._numbers = np.ascontiguousarray(self._points.swapaxes(1, 2)), np.arange(len(self._owners))

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """clearance = height - margin, in metres."""
        poses = kinematics.body_poses().take(self._owners, 0)[:, :3]
        lowest = self._points[self._numbers, (poses[:, None, 2, :3] @ self._columns).argmin(2)[:, 0]]
        points = (poses[..., :3] @ lowest[..., None])[..., 0] + poses[..., 3]
        is_near = points[:, 2] < self._near
        points, bodies = points[is_near], self._owners[is_near]
        rates = kinematics.rates_along(np.tile(UP, (len(points), 1)), points, bodies, 0 * bodies)
        return points[:, 2] - self._margin, rates


@lru_cache(maxsize=512)  # or each engagement of a robot would wait for it
def _outline(tree: Tree, body: int) -> Array | None:
    """(4, n, 3): the hull's furthest points in each of the directions, which are split along its two longest axes."""
    # Collision shapes are often a sketch: the G1's foot is four small balls under its sole.
    if not len(points := tree.surface(body, ("collisions", "visuals"))):
        return None
    axes = np.linalg.svd(points - points.mean(0), full_matrices=False)[2]
    columns = np.ascontiguousarray(points.T)
    return np.array([[points[direction.dot(columns).argmax()] for direction in each] for each in _QUARTERS @ axes])
