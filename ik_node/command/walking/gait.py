"""When and where to step, and where to press on the floor meanwhile. Points on the floor are x + iy."""

import math
from enum import Enum, auto
from typing import NamedTuple

from ik_node.command.walking.adaptation import StepAdaptation
from ik_node.command.walking.estimator import State
from ik_node.command.walking.pendulum import (
    CapturePointObserver,
    Loading,
    capture_point_for,
    on_both_feet,
    within,
)
from ik_node.geometry.leeway import Leeway
from ik_node.geometry.place import Place
from ik_node.geometry.smoothing import decay_factor
from ik_node.motion.feet.biped import Biped

_PREVIEW, _PLAN_PERIOD = 4, 0.018  # steps, and the seconds between plans of them
_HORIZON = 0.35  # time constants in which a standing robot means to bring its capture point back
_SHIFT = 0.8  # of a swing's time, for moving the weight before the first step
_PAUSE = 0.3  # seconds after stopping, before it sets off again
_OUTSIDE = 0.01  # leg lengths by which the capture point may leave the soles before a step is due
_INSIDE = 0.7  # of the way to the edge of the support, to which a reach may take the weight
_LARGEST_OFFSET = 0.07  # leg lengths by which a load may move the centre of mass
_SHARES_OF_THE_WAY = 1.0, 0.5, 0.25, 0.1, 0.0
_PACE_HALF_LIFE = 0.015  # seconds


class Stage(Enum):
    """stand ──► shift ──► transfer ──► swing ──► transfer, or stand. A push skips the shift, and a hold ends it."""

    STAND = auto()
    SHIFT = auto()  # on both feet, the capture point moves toward the one that will stand
    TRANSFER = auto()  # the weight leaves the one that will swing
    SWING = auto()


class MovingGoal(NamedTuple):
    """Where the middle of the soles should be, and how fast that is moving, per second."""

    place: Place
    velocity: Place
    leeway: Leeway | None = None
    ankles: complex = 0j  # from the middle of the soles to that of the ankles, which the leeway is for

    def after(self, seconds: float) -> Place:
        """Where it will be by then, as far as obstacles let it."""
        place, velocity = self.place, self.velocity
        return self.inside(Place(place.point + velocity.point * seconds, place.heading + velocity.heading * seconds))

    def inside(self, place: Place) -> Place:
        """The nearest to that which is clear of obstacles."""
        return self.leeway.nearest_to(place.moved(self.ankles))[0].moved(-self.ankles) if self.leeway else place


class Gait:
    """Keeps the capture point on a plan of footsteps: by the ankle first, and then by the step's place and time."""

    def __init__(self, biped: Biped) -> None:
        self._biped, self._planner = biped, biped.planner
        self._observer = CapturePointObserver(_LARGEST_OFFSET * biped.leg)
        self._leeway = _INSIDE * (biped.half_sole + 0.5j * biped.width)
        self.stage, self.progress, self.duration = Stage.STAND, 0.0, _PAUSE
        self.is_stumbling = False  # from a push that makes it step as it stood, until it stands again
        self.side = 0  # of the foot that swings, or is about to
        self.loading, self.capture_point = Loading([0.5, 0.5], [0j, 0j]), 0j
        self.footsteps: list[Place] = []  # the middles of the soles, starting with that side's
        self._planned, self._wanted, self._plan_age = Place(), 0j, math.inf  # a landing, and the capture point then
        self._best = biped.swing_time  # of this swing, as last planned
        self.stance_heading, self._first_share, self._last_gain = 0.0, 0.5, 0.0

    def update(
        self, state: State, goal: MovingGoal | None, centre: complex, may_set_off: bool, presses: bool, dt: float
    ) -> None:
        """Without a `goal` it stops. Standing, it keeps its weight at `centre`, from the middle of its soles.

        `presses` is whether the ankles could press where they were last asked to.
        """
        middle = state.feet[0].midway(state.feet[1])
        stands = self.stage is Stage.STAND
        self.capture_point = self._observer.corrected(
            state.capture_point, middle.heading, state.frequency, stands and presses, dt
        )
        self.progress += dt / self.duration
        goal = None if self.is_stumbling else goal
        self._advance(state, goal if may_set_off or not stands else None)
        if self.stage is Stage.STAND:
            self.footsteps, self.is_stumbling = [], False
            self._steer_on_both_feet(state, middle.moved(within(centre, self._leeway)).point, 0.0)
        else:
            self._walk(state, goal, dt)
        self._observer.predict(self.capture_point, self.loading, state.frequency, dt)

    def land(self) -> None:
        """The swinging foot has met the floor early."""
        self.progress = 1.0

    def _advance(self, state: State, goal: MovingGoal | None) -> None:
        biped, feet, stage, is_over = self._biped, state.feet, self.stage, self.progress >= 1
        if stage is Stage.SWING and is_over:
            there = goal.after(biped.period) if goal else feet[0].midway(feet[1])
            is_done = self._planner.foot_to_move(feet, there, True) is None and self._outside(feet) < 1e-9
            self._last_gain, self.side = feet[1 - self.side].offset_to(feet[self.side].point).real, 1 - self.side
            pace = self.duration / biped.swing_time  # a hurried step is followed by a hurried transfer
            self._enter(*(Stage.STAND, _PAUSE) if is_done else (Stage.TRANSFER, pace * biped.transfer_time))
        elif stage is Stage.TRANSFER and is_over:
            self._enter(Stage.SWING, biped.swing_time)
        elif stage in (Stage.STAND, Stage.SHIFT) and state.has_imu and self._outside(feet) > _OUTSIDE * biped.leg:
            distances = [abs(self.capture_point - foot.point) for foot in feet]
            self._last_gain, self.side = 0.0, int(distances[1] > distances[0])
            self.is_stumbling = stage is Stage.STAND
            self._enter(Stage.TRANSFER, biped.transfer_time / 2)
        elif stage is Stage.SHIFT and not goal:
            self._enter(Stage.STAND, _PAUSE)
        elif stage is Stage.SHIFT and is_over:
            self._enter(Stage.TRANSFER, biped.transfer_time)
        elif stage is Stage.STAND and is_over and goal:
            side = self._planner.foot_to_move(feet, goal.after(0.0), False)
            if side is not None:
                self._last_gain, self.side = 0.0, side
                self._enter(Stage.SHIFT, _SHIFT * biped.swing_time)

    def _enter(self, stage: Stage, duration: float) -> None:
        self.stage, self.progress, self.duration = stage, 0.0, duration
        self._first_share, self._plan_age = self.loading.shares[self.side], math.inf

    def _outside(self, feet: list[Place]) -> float:
        """Metres from the capture point to where both feet could press."""
        point = self.capture_point
        return abs(on_both_feet(feet, self._biped.half_sole, point).centre_of_pressure - point)

    def _steer_on_both_feet(self, state: State, wanted: complex, seconds: float) -> None:
        """Press where the capture point would reach `wanted` in that time."""
        gain = 1 / math.expm1(max(state.frequency * seconds, _HORIZON))
        pressure = self.capture_point + gain * (self.capture_point - wanted)
        self.loading = on_both_feet(state.feet, self._biped.half_sole, pressure)

    def _walk(self, state: State, goal: MovingGoal | None, dt: float) -> None:
        biped, side, frequency = self._biped, self.side, state.frequency
        if self.stage is not Stage.SWING:  # a sole twists as the other leg swings, and the plan must not turn with it
            self.stance_heading = state.feet[1 - side].heading
        stance, left = Place(state.feet[1 - side].point, self.stance_heading), (1 - self.progress) * self.duration
        to_land = left + {Stage.SHIFT: biped.period, Stage.TRANSFER: biped.swing_time, Stage.SWING: 0}[self.stage]
        self._plan_age += dt
        if self._plan_age > _PLAN_PERIOD:
            self.footsteps, self._plan_age = self._plan(stance, goal, to_land), 0.0
            self._planned, self._wanted = self.footsteps[0], capture_point_for(self.footsteps, frequency, biped.period)
        planned, wanted = self._planned, self._wanted
        if self.stage is Stage.SHIFT:
            wanted = stance.point + (wanted - stance.point) * math.exp(-frequency * biped.period)
            self._steer_on_both_feet(state, wanted, left + biped.transfer_time / 2)
            return
        share = self._first_share * (1 - self.progress) if self.stage is Stage.TRANSFER else 0.0
        # What is left of the other foot's load will move the capture point by this much.
        capture_point = self.capture_point + (stance.point - state.feet[side].point) * (frequency * share * left / 2)
        step = StepAdaptation(biped, state, side, stance, capture_point, wanted, planned.point)
        pressure, landing = step.landing_in(to_land)
        self.footsteps[0] = Place(landing, planned.heading)
        if self.stage is Stage.SWING:
            self._best = self._best if self._plan_age else step.best_duration(self.progress)
            self.duration = self._best + (self.duration - self._best) * decay_factor(_PACE_HALF_LIFE, dt)
        shares = [1 - share, share] if side else [share, 1 - share]
        self.loading = Loading(shares, [foot.moved(pressure).point for foot in state.feet])

    def _plan(self, stance: Place, goal: MovingGoal | None, to_land: float) -> list[Place]:
        """Each step aims for where the goal will be in the middle of that foot's stance."""
        planner, steps, gain = self._planner, [stance], self._last_gain
        for index in range(_PREVIEW):
            side, last = (self.side + index) % 2, steps[-1]
            seconds = to_land + self._biped.period * (index + 0.5)
            there = goal.after(seconds) if goal else last.midway(planner.beside(last, side))
            steps.append(
                self._fenced_step(last, side, there, gain, goal)
                if goal and goal.leeway
                else planner.next_step(last, side, there, gain)
            )
            gain = last.offset_to(steps[-1].point).real
        return steps[1:]

    def _fenced_step(self, last: Place, side: int, there: Place, gain: float, goal: MovingGoal) -> Place:
        """A full stride cannot also go sideways, so along an obstacle it aims for less of the way."""
        planner = self._planner
        here = last.midway(planner.beside(last, side))
        for share in _SHARES_OF_THE_WAY:
            nearer = goal.inside(Place(here.point + share * (there.point - here.point), there.heading))
            step = planner.next_step(last, side, nearer, gain)
            reached = step.midway(planner.beside(step, 1 - side))
            if abs(goal.inside(reached).point - reached.point) < _OUTSIDE * self._biped.leg:
                break
        return step
