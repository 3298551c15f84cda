"""Holds that the user declares: a link on the nearest surface, or two links on one prop."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ik_node.errors import InputError
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import IDENTITY, LEFT, ORIGIN, UP, Array, Vector, length, swing
from ik_node.geometry.smoothing import smoothstep
from ik_node.goals import Goal, Goals, Owner, Priority
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model
from ik_node.model.roles import OUTWARD
from ik_node.model.tree import Site, joint_moving
from ik_node.rig.terrain import Terrain
from ik_node.solver.constraints.obstacles import Obstacle
from ik_node.solver.tasks.frame import OrientationTask, PositionTask
from ik_node.solver.tasks.task import Level

_PALM = (0.14, 0.04)  # arm lengths from the wrist: along the hand, and to its inner face
_HOLD = Priority(Level.CONTACT, orientation_level=Level.REACH)
_LET_GO_SPEED = 3.0  # rad/s, after three fades


@dataclass
class _Hold:
    site: Site
    start: Pose
    goal: Pose
    progress: float = 0.0


class Contacts:
    """The holds that are in force, each of which fades in and out over `fade` seconds."""

    def __init__(self, model: Model, surfaces: Sequence[Obstacle], fade: float) -> None:
        self._model = model
        self._surfaces = surfaces
        self._fade = fade
        self._holds: dict[str, _Hold] = {}
        self._ties: dict[tuple[str, str], tuple[Site, Site]] = {}
        self._letting_go: list[int] = []  # joints
        self._speed = 0.0
        self._before = model.neutral().positions

    @property
    def names(self) -> list[str]:
        """Of all that it is now doing."""
        return [*self._holds, *map(" ".join, self._ties), *["letting go"] * bool(self._letting_go)]

    @property
    def bodies(self) -> set[int]:
        """The rigid bodies that are held."""
        return {hold.site.body for hold in self._holds.values()}

    def grab(self, link: str, kinematics: Kinematics, terrain: Terrain | None) -> Pose:
        """Gives the point that it goes to, with z as the surface's normal."""
        site = self._touching_site(link)
        start = kinematics.pose(site)
        point, normal = self._nearest(start.position, terrain)
        self._holds[link] = _Hold(site, start, Pose(point, swing(start.rotation[:, 2], normal) @ start.rotation))
        return self._holds[link].goal

    def tie(self, link: str, other: str, kinematics: Kinematics) -> None:
        """Keep two links as they now are to each other, as on one prop."""
        one, two = self._model.site(link), self._model.site(other)
        if one.body == two.body:
            raise InputError(f"{link} and {other} are one body already")
        self._ties[link, other] = one, two.moved(kinematics.pose(two).inverse() @ kinematics.pose(one))

    def release(self, link: str = "") -> None:
        """Of one link, or of all."""
        links = [held for held in self._holds if link in ("", held)]
        pairs = [pair for pair in self._ties if not link or link in pair]
        for each in {*links, *(each for pair in pairs for each in pair)}:
            self._letting_go += map(joint_moving, self._model.tree.ancestry(self._model.site(each).body)[1:])
            self._speed = 0.0
        self._holds = {held: hold for held, hold in self._holds.items() if held not in links}
        self._ties = {pair: tie for pair, tie in self._ties.items() if pair not in pairs}

    def add_goals(self, goals: Goals, positions: Array, dt: float) -> None:
        """A limb that lets go gathers speed, and does not leap to where it is wanted."""
        for (link, _), (one, two) in self._ties.items():
            goals.tasks += (
                PositionTask(one, ORIGIN, root=two, name=f"tie:{link}", level=_HOLD.level),
                OrientationTask(one, IDENTITY, _HOLD.orientation, root=two, name=f"tie:{link}", level=_HOLD.level),
            )
            goals.claims += (one.body, Owner.OPERATOR), (two.body, Owner.OPERATOR)
        for link, hold in self._holds.items():
            hold.progress += dt / self._fade
            target = hold.start.toward(hold.goal, smoothstep(hold.progress))
            goals.poses.append(Goal(f"hold:{link}", hold.site, target, _HOLD, Owner.HOLD))
        moved, self._before = np.abs(positions - self._before)[self._letting_go], positions
        if self._speed > _LET_GO_SPEED and moved.max(initial=0) < 0.9 * self._speed * dt:  # it has arrived
            self._letting_go = []
        self._speed += _LET_GO_SPEED * dt / (3 * self._fade)
        goals.slowed |= dict.fromkeys(self._letting_go, self._speed)

    def _touching_site(self, link: str) -> Site:
        """A palm, a sole, or else the link's own origin. It touches with its -z."""
        site, anatomy = self._model.site(link), self._model.anatomy
        for arm, outward in zip(anatomy.arms if anatomy else (), OUTWARD, strict=False):
            if arm.end.body == site.body:
                return arm.end.moved(Pose(arm.length * (LEFT * outward * _PALM[0] - UP * _PALM[1])))
        for leg, sole in zip(anatomy.legs, anatomy.soles, strict=True) if anatomy else ():
            if leg.end.body == site.body:
                return leg.end.moved(Pose(sole.centre))
        return site

    def _nearest(self, point: Vector, terrain: Terrain | None) -> tuple[Vector, Vector]:
        below = np.append(point[:2], terrain.heights(point[None]) if terrain else 0.0)
        found = [(below, terrain.normal(point) if terrain else UP)]
        for surface in self._surfaces:
            (distance,), (normal,) = surface.distances(point[None])
            found.append((point - distance * normal, normal))
        return min(found, key=lambda each: length(each[0] - point))
