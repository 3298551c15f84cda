"""A humanoid's outside as points, in small patches, so that most of them need never be looked at."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ik_node.geometry.rotations import Array, directions
from ik_node.model.model import Model
from ik_node.model.proportions import measure
from ik_node.model.tree import body_moved_by, from_se3
from ik_node.trajectory.series import norms

_SPLITS, _PATCH = 4, 12  # a body is halved four times, into patches of twelve points
_POINTS = 2**_SPLITS * _PATCH
_CORNERS = 96  # of those at most, which keep a link's hull within about a millimetre. The rest are spread over it.
_EXACT = 1e-4  # metres by which the hull of the corners may fall short of the link's
_DIRECTIONS = directions(np.random.default_rng(0).normal(size=(600, 3)))
_FLESH = {"knee": 0.05, "elbow": 0.04, "hand": 0.02, "pelvis": 0.09, "chest": 0.08, "head": 0.07}  # leg lengths


@dataclass(frozen=True, eq=False)
class Surface:
    """Points are in their bodies' frames. A sphere is a centre and then a radius."""

    bodies: Array  # (bodies,)
    points: Array  # (bodies, patches, points, 3)
    body_spheres: Array  # (bodies, 4)
    patch_spheres: Array  # (bodies, patches, 4)


@lru_cache(maxsize=8)
def surface_of(model: Model) -> Surface:
    """The hull of each body's collision and visual shapes. A body part that has no shapes is a ball, or a sole."""
    tree, anatomy, leg = model.tree, model.anatomy, measure(model).leg
    assert anatomy
    clouds = {body: _shapes(model, body) for body in tree.moving_bodies}
    shapeless = [body for body, cloud in clouds.items() if not cloud]
    for limb, sole in zip(anatomy.legs, anatomy.soles, strict=True):
        clouds[limb.end.body].append(from_se3(limb.end.placement).apply(sole.outline))
    at_rest = model.kinematics(model.neutral())
    shins = {
        limb.middle: body_moved_by(limb.middle_joints[-1]) for limb in anatomy.legs
    }  # a knee's site is the thigh's
    for part, site in anatomy.parts().items():
        if (body := shins.get(site, site.body)) in shapeless and (radius := _FLESH.get(part.rpartition("_")[2])):
            centre = at_rest.body_pose(body).inverse().apply(at_rest.pose(site).position)
            clouds[body].append(centre + leg * radius * _DIRECTIONS)
    for body in shapeless:
        clouds[body] += [np.zeros((1, 3))] if tree.links_of(body) else []
    bodies = [body for body, cloud in clouds.items() if cloud]
    points = np.array([_in_patches(_outline(np.vstack(clouds[body]))) for body in bodies])
    return Surface(np.array(bodies), points, _spheres(points.reshape(len(bodies), -1, 3)), _spheres(points))


def _shapes(model: Model, body: int) -> list[Array]:
    clouds = []
    for link in model.tree.links_of(body):
        shapes = model.tree.description.links[link]
        for shape in (*shapes.collisions, *shapes.visuals):
            points = shape.points()
            if shape.kind == "sphere":
                points = np.vstack([points, shape.origin.apply(_DIRECTIONS * shape.size)])
            clouds += [from_se3(model.site(link).placement).apply(points)] if len(points) else []
    return clouds


def _outline(cloud: Array) -> Array:
    """The corners that matter most to its hull; then points on the faces, against the edges of a box or a stair."""
    cloud = cloud[np.unique((cloud @ _DIRECTIONS.T).argmax(0))]
    reaches = _DIRECTIONS @ cloud.T
    furthest = reaches.max(1)
    chosen, shortfalls = [0], furthest - reaches[:, 0]
    while len(chosen) < _CORNERS and shortfalls.max() > _EXACT:
        chosen.append(int(reaches[shortfalls.argmax()].argmax()))
        shortfalls = np.minimum(shortfalls, furthest - reaches[:, chosen[-1]])
    points = list(cloud[chosen])
    candidates = _on_faces(cloud)
    gaps = norms(candidates[:, None] - cloud[chosen]).min(1)
    while len(points) < _POINTS:
        points.append(candidates[gaps.argmax()])
        gaps = np.minimum(gaps, norms(candidates - points[-1]))
    return np.array(points)


def _on_faces(cloud: Array) -> Array:
    try:
        corners = cloud[ConvexHull(cloud).simplices]
    except (QhullError, ValueError):  # flat, or a single point
        return cloud
    areas = norms(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    random = np.random.default_rng(0)
    faces = random.choice(len(areas), len(_DIRECTIONS), p=areas / areas.sum())
    return np.asarray(np.einsum("ij,ijk->ik", random.dirichlet(np.ones(3), len(faces)), corners[faces]))


def _in_patches(points: Array) -> Array:
    patches = [points]
    for _ in range(_SPLITS):
        ordered = (patch[np.argsort(patch[:, np.ptp(patch, axis=0).argmax()])] for patch in patches)
        patches = [half for patch in ordered for half in np.split(patch, 2)]
    return np.array(patches)


def _spheres(points: Array) -> Array:
    centres = (points.min(-2) + points.max(-2)) / 2
    return np.concatenate([centres, norms(points - centres[..., None, :]).max(-1, keepdims=True)], -1)
