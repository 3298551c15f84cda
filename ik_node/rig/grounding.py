"""Moves a motion that was made for a flat floor onto terrain."""

from dataclasses import dataclass, replace

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import IDENTITY, LEVEL, UP, Array, Vector, between, capped, swing
from ik_node.geometry.smoothing import ease, remaining, spring
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model
from ik_node.model.tree import Site, from_se3
from ik_node.rig.terrain import Terrain
from ik_node.solver.tasks.chained import SiteTask, moved
from ik_node.solver.tasks.frame import PoseTask
from ik_node.solver.tasks.task import Level, Task

# These are in leg lengths.
_DOWN, _CLEAR = 0.012, 0.06  # a sole's height at which it is planted, and at which it is wholly in the air
_LOOKS = np.linspace(-0.35, 0.35, 29)  # along its way, for something to step over
_MOST_LAG, _FLAT = 0.3, 0.01
_CLIMB = 1.0  # the slope by which a foot rises to what lies ahead
_LAG_HALF_LIFE, _FOOT_HALF_LIFE, _BODY_HALF_LIFE = 0.06, 0.015, 0.09  # seconds


@dataclass(frozen=True)
class Foot:
    site: Site
    sole: Array  # points, in the site's frame
    radius: float  # of a foot that is a ball, whose orientation does not matter
    leg: float

    def lift(self, pose: Pose) -> float:
        return float(pose.apply(self.sole)[:, 2].min()) - self.radius

    def is_down(self, pose: Pose) -> bool:
        return self.lift(pose) < _DOWN * self.leg


def feet_of(model: Model, links: tuple[str, ...], rest: Kinematics) -> list[Foot]:
    if not links:
        pairs = zip(model.anatomy.legs, model.anatomy.soles, strict=True) if model.anatomy else ()
        return [Foot(leg.end, sole.outline, 0.0, leg.length) for leg, sole in pairs]
    feet = []
    for site in map(model.site, links):
        shapes = model.tree.description.links[site.link].collisions or model.tree.description.links[site.link].visuals
        balls = [shape for shape in shapes if shape.kind == "sphere"]
        joints = [rest.body_pose(body).position for body in model.tree.ancestry(site.body)[1:]]
        leg = float(np.linalg.norm(np.diff([*joints, rest.pose(site).position], axis=0), axis=1).sum())
        feet.append(
            Foot(
                site.moved(balls[0].origin) if balls else site,
                np.zeros((1, 3)),
                float(balls[0].size[0]) if balls else 0.0,
                leg,
            )
        )
    return feet


class _Stepping:
    """One foot. It stays where it lands, lies on the slope, and rises over what is in its way."""

    def __init__(self, foot: Foot, terrain: Terrain) -> None:
        self._foot, self._terrain = foot, terrain
        self._last: Array | None = None  # the sole's corners on the flat
        self._lag, self._way = np.zeros(3), np.zeros(3)
        self.ground, self._rise, self._tilt = 0.0, 0.0, IDENTITY

    def grounded(self, flat: Pose, dt: float) -> Pose:
        foot, corners, is_first = self._foot, flat.apply(self._foot.sole), self._last is None
        lift, lowest = max(foot.lift(flat), 0.0), corners[:, 2].argmin()
        air, shift = (
            ease(lift, _DOWN * foot.leg, _CLEAR * foot.leg),
            0 * corners if self._last is None else (corners - self._last) * LEVEL,
        )
        if foot.is_down(flat):
            self._lag = capped(self._lag - shift[lowest], _MOST_LAG * foot.leg)
        else:
            self._lag = self._lag * remaining(_LAG_HALF_LIFE, dt * air)
            self._way = capped(self._way + shift.mean(0) / (_DOWN * foot.leg), 1)
        self._last, corners = corners, corners + self._lag
        pivot = corners.mean(0) * LEVEL
        slope = between(self._slope(corners), IDENTITY, air)
        self._tilt = slope if is_first else between(slope, self._tilt, remaining(_FOOT_HALF_LIFE, dt))
        pose = Pose(pivot, self._tilt) @ Pose(self._lag - pivot) @ flat
        corners = pose.apply(foot.sole)
        touching = float((self._terrain.heights(corners) - corners[:, 2]).max()) + foot.radius
        self.ground = touching + lift
        looks = _LOOKS * foot.leg
        under = self._terrain.heights((corners[:, None] + np.outer(looks, self._way)).reshape(-1, 3)).reshape(
            len(corners), -1
        )
        ahead = float((under - _CLIMB * np.abs(looks) - corners[:, 2:]).max()) + foot.radius
        rise = touching + lift + air * (ahead - touching)
        self._rise = (
            rise if is_first else max(rise + (self._rise - rise) * air * remaining(_FOOT_HALF_LIFE, dt), touching)
        )
        return Pose(pose.position + UP * self._rise, pose.rotation)

    def _slope(self, corners: Array) -> Array:
        """On the edge of a step, which no plane fits, it stays level."""
        if len(corners) < 3:
            return IDENTITY
        normal, unevenness = _plane(corners, self._terrain.heights(corners))
        middle = self._terrain.normal(corners.mean(0))
        is_even = ease(unevenness / self._foot.leg, 2 * _FLAT, _FLAT) * ease(float(middle @ normal), 0.94, 0.98)
        return between(IDENTITY, swing(UP, normal), is_even)


class Grounding:
    def __init__(self, feet: list[Foot], terrain: Terrain) -> None:
        self._feet, self._steppings = feet, [_Stepping(foot, terrain) for foot in feet]
        self._state: tuple[Array, Array] | None = None  # the body's rise and its up, and their rates

    def grounded(self, tasks: list[Task], dt: float) -> list[Task]:
        """Feet go onto the ground, and every other target in the world goes with the body."""
        tasks, feet = list(tasks), {}
        for foot, stepping in zip(self._feet, self._steppings, strict=True):
            for index, task in enumerate(tasks):
                if isinstance(task, PoseTask) and task.site.body == foot.site.body:
                    to_foot = from_se3(task.site.placement.inverse() * foot.site.placement)
                    pose = stepping.grounded(flat := task.target @ to_foot, dt)
                    level = Level.CONTACT if foot.is_down(flat) else task.level
                    tasks[index] = replace(task, target=pose @ to_foot.inverse(), level=level)
                    feet[index] = np.append(pose.position[:2], stepping.ground)
        if not feet:
            return tasks
        by = self._body_shift(np.array(list(feet.values())), dt)
        return [
            moved(task, by) if index not in feet and isinstance(task, SiteTask) else task
            for index, task in enumerate(tasks)
        ]

    def _body_shift(self, grounds: Array, dt: float) -> Pose:
        """Two legs stay upright, low enough for the lower foot. More lean with the ground."""
        middle, heights = grounds.mean(0) * LEVEL, grounds[:, 2]
        goal = (
            np.array([heights.min(), *UP])
            if len(grounds) < 3
            else np.array([heights.mean(), *_plane(grounds, heights)[0]])
        )
        value, rate = self._state or (goal, 0 * goal)
        offset, rate = spring(value - goal, rate, _BODY_HALF_LIFE, dt)
        self._state = goal + offset, rate
        rise, *up = self._state[0]
        return Pose(middle + UP * rise, swing(UP, np.array(up))) @ Pose(-middle)


def _plane(points: Array, heights: Array) -> tuple[Vector, float]:
    """Its normal, and how far the furthest point is from it."""
    spread, rises = points[:, :2] - points[:, :2].mean(0), heights - heights.mean()
    slope = np.linalg.solve(spread.T @ spread + 1e-9 * np.eye(2), rises @ spread)
    return np.append(-slope, 1) / np.hypot(np.hypot(*slope), 1), float(np.abs(spread @ slope - rises).max())
