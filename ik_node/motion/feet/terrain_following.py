"""Moves a motion that was made for a flat floor onto terrain."""

from dataclasses import replace

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import IDENTITY, LEVEL, UP, Array, Vector, clamp_length, slerp, swing
from ik_node.geometry.smoothing import decay_factor, smoothstep, spring
from ik_node.goals import Goals
from ik_node.model.feet import TOUCHING, Foot
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model
from ik_node.model.tree import from_se3
from ik_node.motion.stance.lock import FootLock
from ik_node.rig.terrain import Terrain
from ik_node.solver.tasks.task import Level

# These are in leg lengths.
_CLEAR = 0.06  # a sole's height at which it is wholly in the air
_LOOKS = np.linspace(-0.35, 0.35, 29)  # along its way, for something to step over
_SLIDING = (0.25, 0.3)  # from where it is wanted, over which a locked foot starts to slide
_FLAT = 0.01
_CLIMB = 1.0  # the slope by which a foot rises to what lies ahead
_BANDWIDTH = 60.0  # rad/s, at which a lifted foot returns to where it is wanted
_FOOT_HALF_LIFE, _BODY_HALF_LIFE = 0.015, 0.09  # seconds


class _FootOnTerrain:
    """One foot. It stays where it lands, lies on the slope, and rises over what is in its way."""

    def __init__(self, foot: Foot, terrain: Terrain) -> None:
        self._foot, self._terrain, self._lock = foot, terrain, FootLock(foot.leg)
        self._way, self._is_first = np.zeros(3), True  # the way that it last swung
        self.ground, self._rise, self._tilt = 0.0, 0.0, IDENTITY

    def grounded(self, flat: Pose, dt: float) -> Pose:
        foot, lock, corners, is_first = self._foot, self._lock, flat.apply(self._foot.sole), self._is_first
        lift, self._is_first = max(foot.lift(flat), 0.0), False
        air = smoothstep(lift / foot.leg, TOUCHING, _CLEAR)
        lock.update(corners.tolist(), max(air, smoothstep(abs(lock.offset) / foot.leg, *_SLIDING)), _BANDWIDTH, dt)
        offset, velocity = (np.array((each.real, each.imag, 0.0)) for each in (lock.offset, lock.velocity))
        self._way, corners = clamp_length(self._way + velocity * dt / (TOUCHING * foot.leg), 1), corners + offset
        pivot = corners.mean(0) * LEVEL
        slope = slerp(self._slope(corners), IDENTITY, air)
        self._tilt = slope if is_first else slerp(slope, self._tilt, decay_factor(_FOOT_HALF_LIFE, dt))
        pose = Pose(pivot, self._tilt) @ Pose(offset - pivot) @ flat
        corners, looks = pose.apply(foot.sole), _LOOKS * foot.leg
        touching = float((self._terrain.heights(corners) - corners[:, 2]).max()) + foot.radius
        under = self._terrain.heights((corners[:, None] + np.outer(looks, self._way)).reshape(-1, 3))
        ahead = float((under.reshape(len(corners), -1) - _CLIMB * np.abs(looks) - corners[:, 2:]).max()) + foot.radius
        self.ground, rise = touching + lift, touching + lift + air * (ahead - touching)
        kept = 0.0 if is_first else air * decay_factor(_FOOT_HALF_LIFE, dt)
        self._rise = max(rise + (self._rise - rise) * kept, touching)
        return Pose(pose.position + UP * self._rise, pose.rotation)

    def _slope(self, corners: Array) -> Array:
        """On the edge of a step, which no plane fits, it stays level."""
        if len(corners) < 3:
            return IDENTITY
        normal, unevenness = _plane(corners, self._terrain.heights(corners))
        middle = self._terrain.normal(corners.mean(0))
        is_even = smoothstep(unevenness / self._foot.leg, 2 * _FLAT, _FLAT) * smoothstep(
            float(middle @ normal), 0.94, 0.98
        )
        return slerp(IDENTITY, swing(UP, normal), is_even)


class TerrainFollowing:
    """Feet go onto the ground, and every other goal in the world goes with the body."""

    def __init__(self, model: Model, feet: list[Foot], terrain: Terrain) -> None:
        self.terrain, self._legs = terrain, model.anatomy.legs if model.anatomy else ()
        self._on_terrain = {foot.site.body: (foot, _FootOnTerrain(foot, terrain)) for foot in feet}
        self._state: tuple[Array, Array] | None = None  # the body's rise and its up, and their rates

    def followed(self, flat: Goals, kinematics: Kinematics, dt: float) -> Goals:
        """The goals for this terrain, from those for a flat floor."""
        feet, others, grounds = [], [], []
        for goal in flat.poses:
            if goal.site.body not in self._on_terrain or goal.priority.position is None:
                others.append(goal)
                continue
            foot, on_terrain = self._on_terrain[goal.site.body]
            to_foot = from_se3(goal.site.placement.inverse() * foot.site.placement)
            pose = on_terrain.grounded(on_floor := goal.target @ to_foot, dt)
            # The knee's hint was made for a flat floor, so a sole that is down must outweigh it.
            planted = goal.priority._replace(level=Level.CONTACT, orientation=goal.priority.orientation and 1.0)
            priority = planted if foot.is_down(on_floor) else goal.priority
            priority = priority._replace(height_level=None)  # no constraint holds a sole above terrain
            feet.append(goal._replace(target=pose @ to_foot.inverse(), priority=priority))
            grounds.append(np.append(pose.position[:2], on_terrain.ground))
        by = self._body_shift(np.array(grounds), dt) if grounds else Pose()
        others = [goal if goal.root else goal._replace(target=by @ goal.target) for goal in others]
        contacts = {side: kinematics.pose(self._legs[side].end) for side in flat.contacts}
        return replace(flat, poses=feet + others, floor=[], contacts=contacts)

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
