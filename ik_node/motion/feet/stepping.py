"""A robot's footsteps, one at a time, each with the weight moved off the foot before it lifts."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ik_node.geometry.place import Place
from ik_node.geometry.polygon import Polygon
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import LEFT, UP, Array, Vector, angle_between, length
from ik_node.geometry.smoothing import smoothstep
from ik_node.model.anatomy import Anatomy
from ik_node.model.feet import stands_flat
from ik_node.model.kinematics import Kinematics
from ik_node.model.roles import OUTWARD
from ik_node.motion.standing import flat_on_floor, support_polygon
from ik_node.schema import setting

_SHIFT_SHARE, _SWING_SHARE = 0.6, 0.36  # of a step's time; the rest is a pause on both feet
_SETTLING_SHARE = 0.45  # after lifting, by which a foot that can get to its goal has
_LIFT = 0.05  # leg lengths
_USUAL_SHIFT = 0.3
_INWARD = 0.15  # of a sole's half width, from its centre to where it bears the weight. A slip inward is caught.
_ARRIVED = 0.002  # metres or radians


@dataclass(frozen=True)
class BalanceSettings:
    """How a robot keeps its static balance, and whether it steps."""

    margin: float = setting(
        0.02,
        "The least metres that the centre of mass keeps inside the support. Narrow feet get less.",
        within=(0.002, 0.2),
    )
    steps: bool = setting(True, "Whether a robot steps after the operator. If not, it stands where it is.")
    step_time: float = setting(
        3.2, "Seconds for each step in static balance, with its shift of weight.", within=(1, 30)
    )


class Footing(NamedTuple):
    """Where the feet are wanted, and which of them bear the weight."""

    ankles: list[Pose]
    contacts: dict[int, Pose]
    support: Polygon
    margin: float | Array
    centre: Vector  # where the centre of mass is wanted
    is_stepping: bool  # if so, it is needed there


class _Phase(Enum):
    STAND = auto()
    SHIFT = auto()
    SWING = auto()
    LAND = auto()


class Stepper:
    """A state machine for a quasi-static gait: stand, shift the weight, swing a foot."""

    def __init__(self, anatomy: Anatomy, settings: BalanceSettings, ankles: list[Pose], centre_of_mass: Vector) -> None:
        self._anatomy = anatomy
        self._settings = settings
        self.ankles = ankles  # where each foot is, or was when it lifted
        self._side, self._goal = 0, ankles[0]
        self._centre = self._centre_from = centre_of_mass
        self._phase = _Phase.STAND
        self._elapsed = 0.0  # in this phase, as a share of a step's time
        self._stand_on((0, 1))

    @property
    def is_ready(self) -> bool:
        """Whether both feet stand, so that a new step may begin."""
        return self._phase is _Phase.STAND

    def step_to(self, side: int, goal: Pose) -> None:
        """Start a step. While that foot is on its way, a new goal steers it."""
        if self.is_ready:
            self._side = side
            self._enter(_Phase.SHIFT)
        if side == self._side and self._phase is not _Phase.LAND:
            self._goal = goal

    def carry(self, motion: Pose) -> None:
        """Moves the whole robot along the floor."""
        self.ankles, self._goal = [motion @ ankle for ankle in self.ankles], motion @ self._goal
        self._centre, self._centre_from = motion.apply(self._centre), motion.apply(self._centre_from)
        self._stand_on(tuple(self._contacts))

    def update(self, kinematics: Kinematics, dt: float) -> Footing:
        """Advances by `dt` seconds from the pose that was last solved."""
        has_centred = self._elapsed > _SHIFT_SHARE
        self._elapsed += dt / (self._settings.step_time * self._slowness())
        side, ankles = self._side, list(self.ankles)
        if self._phase is _Phase.STAND:
            if not has_centred:
                self._move_centre(self._middle)
        elif self._phase is _Phase.SHIFT:
            self._shift(kinematics)
        elif self._phase is _Phase.SWING:
            ankles[side] = self._swing(kinematics)
        elif self._elapsed > 1 - _SHIFT_SHARE - _SWING_SHARE:
            self._enter(_Phase.STAND)
        margin = self._reaching_margins if self.is_ready and has_centred else self._margin
        return Footing(ankles, self._contacts, self._support, margin, self._centre, not self.is_ready)

    def _slowness(self) -> float:
        """A longer shift of weight takes longer, so that its acceleration stays the same."""
        if self._phase is not _Phase.SHIFT:
            return 1.0
        way = self._sole_centres[1 - self._side] - self._centre_from
        return math.sqrt(max(length(way[:2]) / (_USUAL_SHIFT * self._anatomy.legs[0].length), 0.6))

    def _shift(self, kinematics: Kinematics) -> None:
        stance = 1 - self._side
        if self._elapsed < 0.02 and length((kinematics.centre_of_mass() - self._centre_from)[:2]) > self._margin:
            self._centre_from = kinematics.centre_of_mass()  # a reach had carried it away from where it was wanted
        self._move_centre(self._bearing_points[stance])
        if self._elapsed < _SHIFT_SHARE:
            return
        sole = support_polygon(self._anatomy, {stance: self.ankles[stance]})
        if sole.depth(kinematics.centre_of_mass()) >= self._margin_in(sole):
            self._stand_on((stance,))
            self._enter(_Phase.SWING)
        elif self._elapsed > 2 * _SHIFT_SHARE:  # the weight cannot get there, so the foot stays down
            self._enter(_Phase.STAND)

    def _swing(self, kinematics: Kinematics) -> Pose:
        side, goal = self._side, self._goal
        done = min(self._elapsed / _SWING_SHARE, 1.0)
        ankle = self.ankles[side].toward(goal, smoothstep(done, 0.2, 0.8))
        lift = _LIFT * self._anatomy.legs[side].length * math.sin(math.pi * done) ** 2
        if done == 1 and stands_flat(self._anatomy, side, goal):
            actual = kinematics.pose(self._anatomy.legs[side].end)
            miss = length(actual.position - goal.position) + angle_between(actual.rotation, goal.rotation)
            if miss < _ARRIVED:
                self.ankles[side] = goal
                self._stand_on((0, 1))
                self._enter(_Phase.LAND)
            elif self._elapsed > 2 * _SWING_SHARE:  # out of reach, so it goes back
                self.ankles[side], self._goal = goal, self.ankles[side]
                self._stand_on((1 - side,))
                self._enter(_Phase.SWING)
            elif self._elapsed > _SETTLING_SHARE:  # something holds it off its goal, so it settles where it is
                self._goal = flat_on_floor(self._anatomy, side, actual)
        return Pose(ankle.position + UP * lift, ankle.rotation)

    def _move_centre(self, goal: Vector) -> None:
        done = min(self._elapsed / _SHIFT_SHARE, 1)
        share = done**3 * (10 - 15 * done + 6 * done**2)  # least jerk, so the pressure stays inside the feet
        self._centre = self._centre_from + share * (goal - self._centre_from)

    def _enter(self, phase: _Phase) -> None:
        self._phase = phase
        self._elapsed = 0.0
        self._centre_from = self._centre

    def _stand_on(self, sides: tuple[int, ...]) -> None:
        """Works out, once, all that depends only on where the feet are."""
        self.place = Place.between(*self.ankles)
        feet = list(zip(self.ankles, self._anatomy.soles, OUTWARD, strict=True))
        self._sole_centres = [ankle.apply(sole.centre) for ankle, sole, _ in feet]
        self._middle = (self._sole_centres[0] + self._sole_centres[1]) / 2
        self._bearing_points = [
            ankle.apply(sole.centre - LEFT * outward * _INWARD * sole.outline[:, 1].max())
            for ankle, sole, outward in feet
        ]
        self._contacts = {side: self.ankles[side] for side in sides}
        self._support = support_polygon(self._anatomy, self._contacts)
        self._margin = self._margin_in(self._support)
        # A reach may take the weight only halfway to an edge. The rest is for the momentum of the trunk and the arms.
        self._reaching_margins = np.maximum(self._margin, self._support.depths(self._support.centre) / 2)

    def _margin_in(self, support: Polygon) -> float:
        return min(self._settings.margin, 0.5 * support.depth(support.centre))
