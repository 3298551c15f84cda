"""The terms that keep a person's contacts: a part touches its support, and neither slides nor turns on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.model.limb import Limb
from ik_node.model.model import Model
from ik_node.model.proportions import measure
from ik_node.model.tree import Site, body_moved_by
from ik_node.motion.rest import rest_configuration
from ik_node.trajectory.optimiser.least_squares import Cost, PoseRows, StepRows
from ik_node.trajectory.optimiser.linearised import Linearised
from ik_node.trajectory.optimiser.surface import surface_of
from ik_node.trajectory.optimiser.targets import ContactTargets
from ik_node.trajectory.scene import Support
from ik_node.trajectory.series import PerFrame, dots, norms, small_turns, turned

_TOUCH = 25.0  # per leg length, so that a gap of a millimetre costs about as much as 2 degrees of a bone
_HOPELESS = 0.05  # leg lengths of gap, beyond which the pull on a part grows no more
_SLIGHT = 1e-3  # of a weight, below which a part is left out
_SLIDE = 2.5  # per leg length a second, so that it takes seconds for the other terms to drag a part along
_SPIN_RADIUS = 0.08  # leg lengths: about that of a sole, whose rim slides as it turns
_SOFTNESS = 0.006  # leg lengths above a part's lowest point, within which its points share the load
_REACH = 0.35  # leg lengths from a wrist or from between the hips, within which a point is the hand or the seat


class _Touch(NamedTuple):
    """Where a part is nearest to its support, in each frame."""

    gaps: Array  # metres
    bodies: Array
    points: Array  # in those bodies' frames: the middle of the points that are nearest


@dataclass(frozen=True, eq=False)
class _Point(PerFrame):
    """A point of each part in each frame, in the world, with its body's rotation."""

    positions: Array
    rotations: Array
    jacobians: Array
    turn_jacobians: Array


def _point_at(now: Linearised, bodies: Array, points: Array) -> _Point:
    poses = now.motion.body_poses[np.arange(len(now))[:, None], bodies, :3]
    positions = turned(poses[..., :3], points) + poses[..., 3]
    return _Point(positions, poses[..., :3], now.point_jacobians(positions, bodies), now.turn_jacobians(bodies))


def _spin_rows(here: _Point, later: _Point, targets: ContactTargets, rate: float) -> tuple[Array, ...]:
    """r = normal . the turn from t to t + 1."""
    about = (_SLIDE * rate * _SPIN_RADIUS * targets.steadies[..., None] * targets.normals)[:, :, None]
    turns = small_turns(later.rotations, here.rotations)
    return turned(about, turns), -about @ here.turn_jacobians, about @ later.turn_jacobians


class Touching:
    """The model's feet, hands, shins and seat. Each touches with whichever of its points is nearest, so it can roll."""

    def __init__(self, model: Model) -> None:
        anatomy, tree = model.anatomy, model.tree
        assert anatomy
        self._model = model
        self._leg = measure(model).leg

        def below(site: Site) -> list[int]:
            return list(tree.pinocchio.subtrees[site.body])

        hips = [body_moved_by(joint) for leg in anatomy.legs for joint in leg.root_joints]
        self._parts = [self._points(below(leg.end)) for leg in anatomy.legs]
        self._parts += [self._points(below(arm.end), arm.end) for arm in anatomy.arms]
        self._parts += [self._points(_shin(leg)) for leg in anatomy.legs]
        self._parts += [self._points([anatomy.pelvis.body, *hips], anatomy.pelvis)]
        self.members = np.array([np.isin(range(tree.pinocchio.njoints), list(part)) for part in self._parts])

    def costs(self, now: Linearised, targets: ContactTargets, rate: float) -> Iterator[Cost]:
        """All of them, at these poses."""
        if not len(parts := np.flatnonzero(np.maximum(targets.nearness, targets.grips).max(0) > _SLIGHT)):
            return
        touches = [self._touch(now, targets, part) for part in parts.tolist()]
        gaps, bodies, points = (np.stack(each, 1) for each in zip(*touches, strict=True))
        targets = targets[:, parts]
        here = _point_at(now, bodies, points)
        yield self._gap_rows(gaps, here, targets)
        # Where the point that touches in each frame is in the next. By then another may be the one that touches.
        later = _point_at(now, np.roll(bodies, 1, 0), np.roll(points, 1, 0))
        rows = (
            self._slide_rows(here[:-1], later[1:], targets[:-1], rate),
            _spin_rows(here[:-1], later[1:], targets[:-1], rate),
        )
        residuals, before, after = (np.concatenate(each, 2) for each in zip(*rows, strict=True))
        shape = len(now) - 1, 4 * len(parts)
        yield StepRows(residuals.reshape(shape), *(each.reshape(*shape, each.shape[-1]) for each in (before, after)))

    def _gap_rows(self, gaps: Array, point: _Point, targets: ContactTargets) -> PoseRows:
        """r = normal . p - level. A large gap costs only in proportion, so a hopeless one wrecks nothing else."""
        weights = _TOUCH / self._leg * targets.nearness / np.sqrt(1 + np.abs(gaps) / (_HOPELESS * self._leg))
        return PoseRows(weights * gaps, weights[..., None] * (targets.normals[:, :, None] @ point.jacobians)[:, :, 0])

    def _slide_rows(self, here: _Point, later: _Point, targets: ContactTargets, rate: float) -> tuple[Array, ...]:
        """r = p_t+1 - p_t - move, along the support."""
        along = np.eye(3) - targets.normals[..., None] * targets.normals[:, :, None]
        along *= _SLIDE * rate / self._leg * targets.grips[..., None, None]
        slides = later.positions - here.positions - targets.moves
        return turned(along, slides), -along @ here.jacobians, along @ later.jacobians

    def gaps(self, now: Linearised, targets: ContactTargets) -> Array:
        """(frames, parts): metres from a part to the support that it should touch, or else zero."""
        gaps = [self._touch(now, targets, part).gaps for part in range(len(self._parts))]
        return np.asarray(np.abs(gaps).T * (targets.supports != Support.NOTHING))

    def _touch(self, now: Linearised, targets: ContactTargets, part: int) -> _Touch:
        touches, normals = [], targets.normals[:, part]
        for body, points in self._parts[part].items():
            poses = now.motion.body_poses[:, body, :3]
            heights = (normals[:, None] @ poses[..., :3])[:, 0] @ points.T
            lowest = heights.min(1)
            shares = np.maximum(1 + (lowest[:, None] - heights) / (_SOFTNESS * self._leg), 0)
            gaps = lowest + dots(normals, poses[..., 3]) - targets.levels[:, part]
            touches.append((gaps, np.full(len(now), body), shares @ points / shares.sum(1, keepdims=True)))
        gaps, bodies, points = map(np.array, zip(*touches, strict=True))
        nearest = gaps.argmin(0), np.arange(len(now))
        return _Touch(gaps[nearest], bodies[nearest], points[nearest])

    def _points(self, bodies: list[int], near: Site | None = None) -> dict[int, Array]:
        """By body, the points of the surface that are within reach of `near` at rest."""
        surface, at_rest = surface_of(self._model), self._model.kinematics(rest_configuration(self._model))
        found = {}
        for body, patches in zip(surface.bodies.tolist(), surface.points, strict=True):
            points = np.unique(patches.reshape(-1, 3), axis=0)
            if near and body in bodies:
                distances = norms(at_rest.body_pose(body).apply(points) - at_rest.pose(near).position)
                points = points[distances <= max(_REACH * self._leg, distances.min() * (body == near.body))]
            if body in bodies and len(points):
                found[body] = points
        return found


def _shin(leg: Limb) -> list[int]:
    return list(map(body_moved_by, leg.middle_joints))
