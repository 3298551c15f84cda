"""Capsules around a model's links, and which pairs of them could collide."""

import math
from dataclasses import dataclass, replace
from itertools import product
from typing import TypeAlias

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, directions, length
from ik_node.geometry.segments import nearest_points
from ik_node.model.anatomy import Anatomy
from ik_node.model.description import Link
from ik_node.model.hulls import CLOSE
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.model import Model
from ik_node.model.tree import body_moved_by

_Capsule: TypeAlias = tuple[Array, float]  # its ends and its radius

_DECIMALS = 9  # of a metre. A symmetric shape's triangles and axes are ties, which its last bits must not decide.
_SAMPLES = 500  # on each shape's hull
_ON_SPHERE = directions(np.random.default_rng(0).normal(size=(_SAMPLES, 3)))
_WIDEST_ROW = 3
_WORTH_SPLITTING = 0.003  # of the model's size: the gain in snugness that is worth twice the capsules
_COVERED = 0.997  # of the surface; the rest is sharp corners, which would fatten a capsule everywhere
_CHEST_WIDTH = 0.7  # of the shoulders'
_NEIGHBOURS = 2  # joints apart, within which capsules are too coarse. Hulls take over where there are shapes.
_ROOM_AT_REST = 0.004  # metres


@dataclass(frozen=True)
class Capsules:
    """A model's collision capsules, in metres, and the pairs of them that are checked against each other."""

    bodies: Array  # (n,)
    ends: Array  # (n, 2, 3), in the body's frame
    radii: Array
    pairs: Array  # (2, m), of capsules
    distances_at_rest: Array  # (m,), between the axes of a pair, less a little room to move

    def least_distances(self, margin: float = 0.0) -> Array:
        """The closest that each pair's axes may come: the radii and `margin`, or the distance at rest if less."""
        return np.asarray(np.minimum(self.radii[self.pairs].sum(0) + margin, self.distances_at_rest))

    def in_world(self, body_poses: Array) -> Array:
        """The (..., n, 2, 3) ends in the world, from every body's 4x4 pose, in one frame or in several."""
        poses = body_poses.take(self.bodies, -3)
        return np.asarray(self.ends @ poses[..., :3, :3].swapaxes(-1, -2) + poses[..., None, :3, 3])

    def distances(self, body_poses: Array) -> Array:
        """Metres between the axes of each pair, from every body's 4x4 pose."""
        (start, end), (other_start, other_end) = self.in_world(body_poses)[self.pairs].swapaxes(1, 2)
        points, others = nearest_points(start, end - start, other_start, other_end - other_start)
        return np.asarray(np.linalg.norm(points - others, axis=1))


def fit_capsules(model: Model, rest: Configuration) -> Capsules:
    """Fits capsules to each body's shapes, or else to its inertia, and chooses the pairs that could collide."""
    tree, anatomy, kinematics = model.tree, model.anatomy, model.kinematics(rest)
    limb_ends = {limb.end.body for limb in anatomy.arms + anatomy.legs} if anatomy else set()
    clouds: dict[int, list[Array]] = {}
    for link in tree.links:
        site = tree.site(link)
        # Fingers go with their hand, and toes with their foot, as they lie at rest.
        body = next((each for each in tree.ancestry(site.body) if each in limb_ends), site.body) if site.body else 0
        to_body = kinematics.body_pose(body).inverse() @ kinematics.pose(site)
        shapes = tree.description.links[link]
        for points in _surfaces(shapes) if body else ():
            if anatomy and anatomy.arms and body == anatomy.chest.body and not (shapes.collisions or shapes.visuals):
                points = _between_shoulders(points, kinematics.pose(site), kinematics, anatomy)
            clouds.setdefault(body, []).append(to_body.apply(points))
    worth = _WORTH_SPLITTING * np.ptp(kinematics.body_poses()[1:, :3, 3], axis=0).max()
    fits = []
    for body, cloud in clouds.items():
        fits += [(body, *fit) for fit in _fit(np.vstack(cloud).round(_DECIMALS), worth, splits=1 + (len(cloud) > 2))]
    bodies, radii = np.array([fit[0] for fit in fits], int), np.array([fit[2] for fit in fits])
    ends = np.reshape([fit[1] for fit in fits], (-1, 2, 3))

    collidable = _collidable_pairs(model, list(clouds))
    candidates = zip(*np.triu_indices(len(fits), 1), strict=True)
    pairs = np.reshape([(a, b) for a, b in candidates if (bodies[a], bodies[b]) in collidable], (-1, 2)).T.astype(int)
    capsules = Capsules(bodies, ends, radii, pairs, np.zeros(pairs.shape[1]))
    at_rest, at_zero = (capsules.distances(kinematics.at(pose).body_poses()) for pose in (rest, model.neutral()))
    # A humanoid's maker draws it clear of itself at zero. An arm's zero may be folded up.
    closest = np.minimum(at_rest, at_zero) if anatomy else at_rest
    return replace(capsules, distances_at_rest=closest - _ROOM_AT_REST)


def _between_shoulders(points: Array, link: Pose, kinematics: Kinematics, anatomy: Anatomy) -> Array:
    """Inertias are often wrong, and no chest is wider than the arms that hang beside it."""
    in_chest = kinematics.pose(anatomy.chest).inverse() @ link
    shoulder = length(kinematics.pose(anatomy.arms[0].root).position - kinematics.pose(anatomy.chest).position)
    limit = np.array([_CHEST_WIDTH * shoulder] * 2 + [np.inf])
    return in_chest.inverse().apply(np.clip(in_chest.apply(points), -limit, limit))


def _collidable_pairs(model: Model, bodies: list[int]) -> set[tuple[int, int]]:
    paths = {body: set(model.tree.ancestry(body)) for body in bodies}
    groups: list[set[int]] = []  # of bodies that never meet each other
    if anatomy := model.anatomy:
        limbs = [set(map(body_moved_by, limb.joints)) for limb in anatomy.arms + anatomy.legs]
        trunk = {body for body in bodies if not any(paths[body] & limb for limb in limbs)}
        thighs = [leg.joints[: leg.joints.index(leg.middle_joints[0])] for leg in anatomy.legs]
        groups = [trunk, *({anatomy.pelvis.body, *map(body_moved_by, thigh)} for thigh in thighs)]
        for limb in anatomy.arms + anatomy.legs:  # a hand can reach its own shoulder, but not its own elbow
            first, last = (limb.joints.index(limb.middle_joints[end]) for end in (0, -1))
            groups += [set(map(body_moved_by, half)) for half in (limb.joints[: last + 2], limb.joints[first - 1 :])]
    shaped = {model.site(name).body for name, link in model.tree.description.links.items() if link.collisions}
    apart = [(a, b) for a, b in product(bodies, bodies) if not any({a, b} <= group for group in groups)]
    return {(a, b) for a, b in apart if len(paths[a] ^ paths[b]) > (max(CLOSE) if {a, b} <= shaped else _NEIGHBOURS)}


def _surfaces(link: Link) -> list[Array]:
    """From its collision shapes; or its visual ones; or the box that would have its inertia, rounded off."""
    for shapes in (link.collisions, link.visuals):
        balls = [shape.origin.apply(_ON_SPHERE * shape.size) for shape in shapes if shape.kind == "sphere"]
        others = [_on_hull(points) for shape in shapes if shape.kind != "sphere" and len(points := shape.points())]
        if balls or others:
            return balls + others
    moments, axes = np.linalg.eigh(link.inertia)
    if link.mass <= 0 or moments[0] <= 0:
        return []
    sides = np.sqrt(np.maximum(6 * (moments.sum() - 2 * moments) / link.mass, 1e-6))
    if link.mass / sides.prod() < 100:  # kg/m3; lighter than any real part, so the inertia is a placeholder
        return []
    return [Pose(link.centre, axes).apply(_ON_SPHERE * 0.55 * sides)]


def _on_hull(points: Array) -> Array:
    """Points spread evenly over the convex hull."""
    points = points.round(_DECIMALS)
    try:
        triangles = points[ConvexHull(points).simplices]
    except QhullError:  # flat
        return points
    areas = np.linalg.norm(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]), axis=1)
    random = np.random.default_rng(0)
    chosen = triangles[random.choice(len(areas), _SAMPLES, p=areas / areas.sum())]
    return np.asarray(np.einsum("ij,ijk->ik", random.dirichlet(np.ones(3), _SAMPLES), chosen))


def _fit(points: Array, worth: float, splits: int) -> list[_Capsule]:
    """One capsule, a row of them side by side for a flat part, or those of its two halves: whichever is snuggest."""
    axes = np.linalg.eigh(np.cov(points.T))[1]  # thinnest first
    local = points @ axes
    middle, (thin, wide, _) = (local.min(0) + local.max(0)) / 2, np.ptp(local, axis=0) / 2
    rows = [np.zeros(1)]
    for spread in np.array([0.6, 1.0]) * (wide - thin) if wide > 1.2 * thin else ():
        rows.append(np.linspace(-spread, spread, min(2 + int(spread / max(thin, 1e-3)), _WIDEST_ROW)))
    options = [[((ends + middle) @ axes.T, radius) for ends, radius in _row(local - middle, row)] for row in rows]
    half = local[:, 2] > middle[2]
    if splits and min(half.sum(), (~half).sum()) > 20:
        options.append([*_fit(points[half], worth, splits - 1), *_fit(points[~half], worth, splits - 1)])
    return min(options, key=lambda capsules: _fit_error(points, capsules) + worth * math.log2(len(capsules)))


def _row(points: Array, offsets: Array) -> list[_Capsule]:
    """Capsules along z, at these values of y, that hold the points."""
    across = np.hypot(points[:, 0], np.abs(points[:, 1:2] - offsets).min(1))
    radius = float(np.quantile(across, _COVERED))
    depth = np.sqrt(np.maximum(radius**2 - across**2, 0))
    low, high = np.quantile(points[:, 2] + depth, 1 - _COVERED), np.quantile(points[:, 2] - depth, _COVERED)
    ends = (low, high) if low < high else ((low + high) / 2,) * 2
    return [(np.array([[0, offset, end] for end in ends]), radius) for offset in offsets]


def _fit_error(points: Array, capsules: list[_Capsule]) -> float:
    """How far the capsules' surface is from the points, as a root mean square."""
    depths = []
    for (start, end), radius in capsules:
        span = end - start
        along = np.clip((points - start) @ span / (span @ span + 1e-12), 0, 1)
        depths.append(radius - np.linalg.norm(points - start - along[:, None] * span, axis=1))
    return float(np.sqrt(np.mean(np.max(depths, 0) ** 2)))
