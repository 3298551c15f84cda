"""The true shapes of links that sit close together, where capsules are too coarse: hips, shoulders and wrists."""

from dataclasses import dataclass, replace
from itertools import combinations, takewhile
from typing import Any

import coal
import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ik_node.geometry.rotations import Array, Vector, length
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.model import Model
from ik_node.model.shapes import Shape
from ik_node.model.tree import Site, from_se3, joint_moving

CLOSE = (2, 3)  # joints; a link and its parent overlap by design
_TRIALS = 400
_LONGEST_SLIDE = 10.0  # metres, for a joint without a range
_DEPTH = 0.001  # metres of overlap that make a pair worth watching
_MARGIN = 0.002  # metres, for the error of a linearised step. A pair that is closer in a stride or a squat gets less.
_STRIDE, _SQUAT = 0.5, 2.1  # radians that a thigh swings each way in a walk, and forward in a deep squat


@dataclass(frozen=True, eq=False)
class Hull:
    """The convex hull of one collision shape, at a site."""

    site: Site
    geometry: Any  # coal's
    extent: float  # metres from its body's joint to its furthest point


@dataclass(frozen=True)
class HullPair:
    """Two hulls a few joints apart, whose distance is constrained."""

    first: Hull
    second: Hull
    lever_arms: dict[int, float]  # by joint between them: the most that its radian or metre changes their distance
    margin: float = 0.0  # metres to keep between them, which is negative if they may overlap


class DistanceQuery:
    """The signed distance between a pair of hulls, by GJK and EPA, warm-started from the last call."""

    def __init__(self, pair: HullPair) -> None:
        self.pair = pair  # coal does not keep the geometries alive
        self._measure = coal.ComputeDistance(pair.first.geometry, pair.second.geometry)
        self._request, self._result = coal.DistanceRequest(), coal.DistanceResult()
        self._request.gjk_initial_guess = coal.GJKInitialGuess.CachedGuess  # start from the last answer
        self._request.gjk_tolerance = self._request.epa_tolerance = 1e-4

    def distance(self, kinematics: Kinematics) -> float:
        """Metres between the hulls at this pose, negative where they overlap."""
        here, there = kinematics.placement(self.pair.first.site), kinematics.placement(self.pair.second.site)
        self._result.clear()
        return float(self._measure(here, there, self._request, self._result))

    def witness(self) -> tuple[Vector, Vector]:
        """Of the last distance: the direction in which the first hull would part from the second, and from where."""
        return -self._result.normal, np.array(self._result.getNearestPoint1())


def close_pairs(model: Model, rest: Configuration) -> list[HullPair]:
    """Those collision shapes, a few joints apart, that are clear at rest and that some pose would make overlap.

    Shapes that overlap in a plain stride are drawn too large. They may overlap by as much, and half as much again.
    """
    tree, kinematics = model.tree, model.kinematics(rest)
    strides = [*_swung(model, kinematics, _STRIDE), *_swung(model, kinematics, -_STRIDE)]
    squats = _swung(model, kinematics, _SQUAT)
    limb_ends = {limb.end.body for limb in model.anatomy.arms + model.anatomy.legs} if model.anatomy else set()
    hulls = [
        Hull(site.moved(shape.origin), geometry, _extent(site, shape))
        for site in map(tree.site, tree.links)
        for shape in tree.description.links[site.link].collisions
        if limb_ends.isdisjoint(tree.ancestry(site.body)[:-1]) and (geometry := _geometry(shape))
    ]
    unproven = []
    for first, second in combinations(hulls, 2):
        between = set(tree.ancestry(first.site.body)) ^ set(tree.ancestry(second.site.body))
        if len(between) in CLOSE and not _is_one_joint(model, between):
            lever_arms = _lever_arms(model, first, between) | _lever_arms(model, second, between)
            query = DistanceQuery(HullPair(first, second, lever_arms))
            if query.distance(kinematics) > 0:
                least = min(query.distance(pose) for pose in (kinematics, *strides))
                least = min([least, *(gap for gap in map(query.distance, squats) if gap > 0)])
                unproven.append(DistanceQuery(replace(query.pair, margin=min(_MARGIN, least - abs(least) / 2))))

    pairs, random = [], np.random.default_rng(0)
    lower, upper = np.maximum(model.limits.lower, -np.pi), np.minimum(model.limits.upper, np.pi)
    for _ in range(_TRIALS if unproven else 0):
        # Links meet at the ends of their ranges, so look there most.
        positions = lower + (upper - lower) * random.beta(0.5, 0.5, len(lower))
        kinematics.update(Configuration.of(rest.base, model.limits.clipped(positions)))
        overlaps = [query.distance(kinematics) < -_DEPTH for query in unproven]
        pairs += [query.pair for query, overlap in zip(unproven, overlaps, strict=True) if overlap]
        unproven = [query for query, overlap in zip(unproven, overlaps, strict=True) if not overlap]
    return pairs


def _swung(model: Model, rest: Kinematics, radians: float) -> list[Kinematics]:
    """The pose at rest, with each thigh in turn swung forward by the joint that is best placed to."""
    poses = []
    for leg in model.anatomy.legs if model.anatomy else ():
        pitch_rates = rest.pose(leg.middle).rotation[:, 1] @ rest.jacobian(leg.middle)[3:, 6:]
        joint = np.abs(pitch_rates).argmax()
        positions = rest.configuration.positions.copy()
        positions[joint] -= radians * np.sign(pitch_rates[joint])
        poses.append(model.kinematics(Configuration.of(rest.configuration.base, model.limits.clipped(positions))))
    return poses


def _is_one_joint(model: Model, bodies: set[int]) -> bool:
    """Whether these are the hinges of one MJCF body. MuJoCo lets that overlap its parent, and models are drawn so."""
    tree = model.tree
    real = [body for body in bodies if not set(tree.description.mjcf_bodies).isdisjoint(tree.links_of(body))]
    return len(real) == 1


def _extent(site: Site, shape: Shape) -> float:
    corners = replace(shape, kind="box", size=2 * shape.size) if shape.kind == "sphere" else shape
    return float(np.linalg.norm(from_se3(site.placement).apply(corners.points()), axis=1).max())


def _lever_arms(model: Model, hull: Hull, bodies: set[int]) -> dict[int, float]:
    """By joint, of those bodies that carry the hull: the most metres that a radian or a metre of it moves the hull."""
    tree, arms, radius = model.tree, {}, hull.extent
    for body in takewhile(bodies.__contains__, reversed(tree.ancestry(hull.site.body))):
        joint, slides = joint_moving(body), tree.joint_of(body).kind == "prismatic"
        arms[joint] = 1.0 if slides else radius
        travel = min(max(-model.limits.lower[joint], model.limits.upper[joint]), _LONGEST_SLIDE) if slides else 0
        radius += length(tree.pinocchio.jointPlacements[body].translation) + travel
    return arms


def _geometry(shape: Shape) -> Any:
    x, y, z = shape.size.tolist()
    if shape.kind != "mesh":
        return {"box": coal.Box(x, y, z), "sphere": coal.Sphere(x), "cylinder": coal.Cylinder(x, z)}[shape.kind]
    points: Array = shape.origin.inverse().apply(shape.points())
    try:
        hull = ConvexHull(points)
    except (QhullError, ValueError):
        return None
    vertices, triangles = coal.StdVec_Vec3s(), coal.StdVec_Triangle()
    vertices.extend(points[hull.vertices])
    triangles.extend(coal.Triangle(*corners) for corners in np.searchsorted(hull.vertices, hull.simplices).tolist())
    return coal.Convex(vertices, triangles)
