"""The one-sided terms that keep a model out of solid things, and out of itself. Their values are metres."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ik_node.geometry.rotations import Array, directions
from ik_node.geometry.segments import nearest_points
from ik_node.model.hulls import DistanceQuery, HullPair, close_pairs
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.motion.clearance import capsules_of
from ik_node.motion.rest import rest_configuration
from ik_node.trajectory.optimiser.bones import joint_shares, joint_sites
from ik_node.trajectory.optimiser.least_squares import Clearances
from ik_node.trajectory.optimiser.linearised import Linearised
from ik_node.trajectory.optimiser.surface import Surface
from ik_node.trajectory.scene import Solid
from ik_node.trajectory.series import dots, norms, turned

# Radians across which the nearest points of two hulls are taken as the same; and the share of the clearance that needs
# a row, within which a finer cell is looked at. Close links move little against each other.
_CELLS = ((0.45, 1.0), (0.15, 0.5), (0.05, 0.4))
_MOST_CELLS = 5000  # that are kept for a pair
_DEEPEST = 2.0  # times the clearance that needs a row: the most that two links are parted in a step
_GUIDED = 10.0  # so the side of the person counts for as much as the shortest way, at a tenth of the radii deep


def from_solid(now: Linearised, surface: Surface, solid: Solid, near: float, margins: Array) -> Clearances:
    """c = the distance from the solid to a patch's nearest point - margin, for each patch where that is within `near`.

    `margins` are (frames, bodies), by Pinocchio's numbers.
    """

    def distances(frames: Array, bodies: Array, points: Array) -> tuple[Array, Array, Array]:
        """Of (n, k, 3) points of bodies in n frames."""
        poses = now.motion.body_poses[frames, bodies]
        placed = points @ poses[:, :3, :3].swapaxes(1, 2) + poses[:, None, :3, 3]
        values, normals = solid.distances(placed.reshape(-1, 3), frames.repeat(points.shape[1]))
        return values.reshape(points.shape[:2]) - margins[frames, bodies, None], normals.reshape(points.shape), placed

    def are_near(frames: Array, bodies: Array, spheres: Array) -> tuple[Array, ...]:
        return np.nonzero(distances(frames, surface.bodies[bodies], spheres[..., :3])[0] < spheres[..., 3] + near)

    frames, bodies = np.indices((len(now), len(surface.bodies))).reshape(2, -1)
    kept, _ = are_near(frames, bodies, surface.body_spheres[bodies, None])
    frames, bodies = frames[kept], bodies[kept]
    kept, patches = are_near(frames, bodies, surface.patch_spheres[bodies])
    frames, points, bodies = frames[kept], surface.points[bodies[kept], patches], surface.bodies[bodies[kept]]
    values, normals, points = distances(frames, bodies, points)
    kept = np.flatnonzero(values.min(1) < near)
    nearest = kept, values[kept].argmin(1)
    rates = now.rates_along(frames[kept], normals[nearest], points[nearest], bodies[kept], 0)
    return Clearances(frames[kept], values[nearest], rates)


@lru_cache(maxsize=8)
def self_clearance(model: Model, margin: float) -> "SelfClearance":
    """It takes a moment to make, so the clips of a batch share one."""
    return SelfClearance(model, margin)


class SelfClearance:
    """By capsules, and by the true hulls of the links that sit too close together for those."""

    def __init__(self, model: Model, margin: float) -> None:
        self._capsules = capsules = capsules_of(model)
        self._least = capsules.least_distances(margin)
        self._half_lengths = norms(capsules.ends[:, 1] - capsules.ends[:, 0])[capsules.pairs].sum(0) / 2
        self._hulls = [_HullDistance(model, pair) for pair in close_pairs(model, rest_configuration(model))]
        assert model.anatomy
        self._joints = joint_sites(model.anatomy)
        self._shares = joint_shares(model, capsules.bodies.repeat(2), capsules.ends.reshape(-1, 3))

    def rows(self, now: Linearised, near: float, person: Array | None) -> Iterator[Clearances]:
        """c = the distance between two links - margin, for each pair that is within `near`.

        A robot is wider than a person, so a first guess may swing a hand through a thigh. The shortest way out is then
        forward in one frame and backward in the next. With a `person`, links part to the side that theirs are on.
        """
        yield self._capsule_rows(now, near, person)
        for hulls in self._hulls:
            yield hulls.rows(now, near)

    def _capsule_rows(self, now: Linearised, near: float, person: Array | None) -> Clearances:
        capsules = self._capsules
        ends = capsules.in_world(now.motion.body_poses)
        starts, spans = ends[:, :, 0], ends[:, :, 1] - ends[:, :, 0]
        middles = (starts + spans / 2 - now.motion.q[:, None, :3]).astype(np.float32)
        products = middles @ middles.swapaxes(1, 2)
        squares = products.diagonal(0, 1, 2)
        first, second = capsules.pairs
        apart = squares[:, first] + squares[:, second] - 2 * products[:, first, second]
        frames, pairs = np.nonzero(apart < (self._least + self._half_lengths + near) ** 2)
        one, other = (frames, first[pairs]), (frames, second[pairs])
        points, others = nearest_points(starts[one], spans[one], starts[other], spans[other])
        distances = norms(points - others) + 1e-12
        kept = np.flatnonzero(distances - self._least[pairs] < near)
        frames, pairs, points, gaps = frames[kept], pairs[kept], points[kept], points[kept] - others[kept]
        ways = directions(gaps)
        if person is not None:
            ends += (self._shares @ (person - now.poses(self._joints)[0])).reshape(ends.shape)
            (start, end), (its_start, its_end) = (ends[frames, each[pairs]].swapaxes(0, 1) for each in capsules.pairs)
            theirs = np.subtract(*nearest_points(start, end - start, its_start, its_end - its_start))
            depths = (1 - norms(gaps) / self._least[pairs]).clip(0)
            ways += _GUIDED * (depths / np.maximum(norms(theirs), self._least[pairs]))[:, None] * theirs
        normals = directions(ways)
        rates = now.rates_along(frames, normals, points, *capsules.bodies[capsules.pairs[:, pairs]])
        return Clearances(frames, np.maximum(dots(normals, gaps) - self._least[pairs], -_DEEPEST * near), rates)


class _HullDistance:
    """How two close hulls lie depends on two or three joints only. So it is kept, for each cell of their angles."""

    def __init__(self, model: Model, pair: HullPair) -> None:
        self._pair = pair
        self._joints = list(pair.lever_arms)
        self._kinematics = model.kinematics(model.neutral())
        self._witness = lru_cache(_MOST_CELLS)(self._measured)

    def rows(self, now: Linearised, near: float) -> Clearances:
        """Large cells tell in which frames the hulls are near, and small ones measure those."""
        bodies = self._pair.first.site.body, self._pair.second.site.body
        frames: Array = np.arange(len(now))
        for size, within in _CELLS:
            on_one, on_other, ways = self._witnesses(now.motion.positions[frames][:, self._joints], size)
            one, other = (now.motion.body_poses[frames, body, :3] for body in bodies)
            points, normals = turned(one, on_one), turned(other, ways)
            values = dots(normals, points - turned(other, on_other)) - self._pair.margin
            frames = frames[is_near := values < within * near]
        return Clearances(frames, values[is_near], now.rates_along(frames, normals[is_near], points[is_near], *bodies))

    def _witnesses(self, angles: Array, size: float) -> Array:
        """(3, frames, 4), from the middle of each frame's cell."""
        middles = np.rint(angles / size) * size
        firsts = np.flatnonzero(np.diff(middles, axis=0, prepend=middles[:1] - 1).any(1))
        found = np.reshape([self._witness(tuple(middle)) for middle in middles[firsts].tolist()], (-1, 3, 4))
        return found.repeat(np.diff(firsts, append=len(angles)), 0).swapaxes(0, 1)

    def _measured(self, angles: tuple[float, ...]) -> Array:
        """In homogeneous coordinates of their bodies: each hull's nearest point, and the way to part them."""
        q = self._kinematics.configuration.q.copy()
        q[7:][self._joints] = angles
        self._kinematics.update(Configuration(q))
        query = DistanceQuery(self._pair)  # a used one starts from its last answer, which shows in the last digits
        distance, (way, point) = query.distance(self._kinematics), query.witness()
        one, other = (self._kinematics.body_pose(hull.site.body) for hull in (query.pair.first, query.pair.second))
        on_one, on_other = point - one.position, point - distance * way - other.position
        return np.array([[*on_one @ one.rotation, 1], [*on_other @ other.rotation, 1], [*way @ other.rotation, 0]])
