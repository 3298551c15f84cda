"""How far a robot may walk and turn before it meets an obstacle. Points on the floor are x + iy."""

import math
from collections.abc import Mapping

import numpy as np

from ik_node.geometry.leeway import Fence, Leeway
from ik_node.geometry.place import Place
from ik_node.geometry.rotations import UP, Array, from_heading
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model
from ik_node.model.tree import body_moved_by
from ik_node.motion.clearance import capsules_of
from ik_node.solver.constraints.obstacles import Obstacle, Spheres

# These are in leg lengths.
_MARGIN = 0.15  # for the sway of a stride, and a last step that comes out long
_DROP = 0.1  # of a body that walks, below its solved pose
_SIGHT = 3.0  # further than a destination leads
_SPACING = 0.07  # of the spheres that stand for the body

_OVERHEAD = 0.1  # the sine of the angle from the vertical within which a part is right above or below an obstacle
_SECTORS = 16  # of directions. Only the nearest fence in each is kept.
_TURNS = 0.15, 0.3, 0.45, 0.6  # radians that are tried. No step turns by more.
_SLACK = 1e-6  # metres


class Lookout:
    """Measures the whole body, as it is held now, so hands that are carried high pass over a table and low ones do not.

    Each obstacle is convex, so the plane that touches it nearest to a part of the body keeps that part out of it.
    """

    def __init__(self, model: Model) -> None:
        assert model.anatomy
        self._leg = model.anatomy.legs[0].length
        self._spheres = Spheres(capsules_of(model), _SPACING * self._leg)
        legs = [body_moved_by(joint) for leg in model.anatomy.legs for joint in leg.joints]
        self._is_upper = ~np.isin(self._spheres.bodies, legs)
        self._radii = np.concatenate([self._spheres.radii, self._spheres.radii[self._is_upper]])

    def leeway(
        self, obstacles: Mapping[str, Obstacle], kinematics: Kinematics, here: Place, is_walking: bool
    ) -> Leeway | None:
        """None if no obstacle is near. A robot that stands too near is never sent away: it may be at work there."""
        centres, pivot = self._spheres.centres(kinematics), here.pose().position
        centres = np.vstack([centres, centres[self._is_upper] - UP * _DROP * self._leg])
        margin = _MARGIN * self._leg
        fences: dict[int, tuple[float, str, complex]] = {}
        near: list[Obstacle] = []
        for name, obstacle in obstacles.items():
            rooms, normals, is_pinned = self._rooms(obstacle, centres)
            if is_pinned:
                return Leeway(here, _pinned(name, here.point), (0.0, 0.0), name)
            seen = np.flatnonzero(rooms < _SIGHT * self._leg)
            seen = seen[rooms[seen].argsort()]
            sectors = np.round(np.angle(normals[seen]) * (_SECTORS / math.tau)).astype(int) % _SECTORS
            for sector, first in zip(*np.unique(sectors, return_index=True), strict=True):
                found = float(rooms[seen[first]]) - margin, name, complex(normals[seen[first]])
                fences[sector] = min(fences.get(sector, found), found, key=lambda fence: fence[0])
            near += [obstacle] * bool(rooms.min() < self._leg)
        if not fences:
            return None
        ordered = sorted(fences.values(), key=lambda fence: fence[0])
        least = min(ordered[0][0] + margin, margin / 2) - _SLACK
        right, left = (self._furthest_turn(near, centres - pivot, pivot, way, least) for way in (-1, 1))
        kept = tuple(
            Fence(name, normal, (here.point * normal.conjugate()).real - (room if is_walking else max(room, 0)))
            for room, name, normal in ordered
        )
        return Leeway(here, kept, (right, left), ordered[0][1])

    def _rooms(self, obstacle: Obstacle, centres: Array) -> tuple[Array, Array, bool]:
        """How far each sphere can go level toward the obstacle, from which way, and whether one would sink onto it."""
        distances, normals = obstacle.distances(centres)
        gaps, level = distances - self._radii, normals[:, 0] + 1j * normals[:, 1]
        slopes = np.abs(level)
        is_overhead = slopes < _OVERHEAD
        slopes = np.maximum(slopes, _OVERHEAD)
        is_pinned = bool((is_overhead & (gaps < 0))[len(self._is_upper) :].any())
        return np.where(is_overhead, np.inf, gaps / slopes), level / slopes, is_pinned

    def _furthest_turn(self, near: list[Obstacle], arms: Array, pivot: Array, way: int, least: float) -> float:
        """In radians, that way round, which leaves `least` metres of room."""
        for before, turn in zip((0.0, *_TURNS), _TURNS if near else (), strict=False):
            centres = pivot + arms.dot(from_heading(way * turn).T)
            if any(self._rooms(obstacle, centres)[0].min() < least for obstacle in near):
                return way * before
        return way * math.inf


def _pinned(obstacle: str, point: complex) -> tuple[Fence, ...]:
    return tuple(Fence(obstacle, way, (point * way.conjugate()).real) for way in (1 + 0j, 1j, -1 + 0j, -1j))
