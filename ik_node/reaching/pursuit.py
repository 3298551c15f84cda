"""Brings one goal on, from its start to its end."""

from collections.abc import Mapping

from ik_node.geometry.place import Place
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import angle_between, length
from ik_node.geometry.smoothing import clamp
from ik_node.outcome import WALKING, Outcome
from ik_node.reaching.causes import Causes
from ik_node.reaching.goal import GoalState, ReachGoal
from ik_node.reaching.stance import stance_for, velocity_toward
from ik_node.reaching.watch import LinkWatch, Progress
from ik_node.solver.tasks.task import Residual

_SPEED, _TURNING = 0.15, 0.6  # m/s and rad/s, slow enough to notice a contact within a few centimetres
_LEASH, _SLOWEST = 0.05, 0.25  # metres of the solver's lag at which the way is taken at that share of the speed
_RAMP = 0.5  # seconds to reach that speed
_DWELL = 0.3  # seconds for which every link must be within its tolerance
_STOOD = 1.5  # seconds without a step, after which a walk is over
_STUCK = 2.0  # seconds for which the solver has got a link no nearer


class Pursuit:
    """The links go along straight lines, and arrive together, so that two hands keep hold of what is between them."""

    def __init__(self, goal: ReachGoal) -> None:
        self.goal = goal
        self.velocity: tuple[float, float, float] | None = None  # at which it walks
        self._stance: Place | None = None
        self._starts: dict[str, Pose] = {}
        self._share = 0.0  # of the way
        self._pace = 0.0  # as a share of the speed
        self._duration = 0.0
        self._elapsed = self._stood = self._within = self._stuck = 0.0
        self._unloading = 0.0  # seconds of the way in which links that press on something let go, and shift each other
        self._why_not_nearer = ""

    def advance(self, outcome: Outcome, held: Mapping[str, Pose], dt: float) -> dict[str, Pose]:
        """For a robot that follows. `held` has where each link is wanted now. Gives those that are to move on."""
        goal = self.goal
        if goal.state is GoalState.WAITING:
            if goal.may_walk and not outcome.gait:  # which begins with the next command
                return {}
            if goal.may_walk and outcome.gait:
                positions = {link: each.pose.position for link, each in goal.links.items()}
                self._stance = stance_for(outcome.solution.model, positions, outcome.gait.stance)
            goal.state = GoalState.WALKING
        if goal.state is GoalState.WALKING:
            if self._is_walking(outcome, dt):
                return {}
            self._set_out(outcome, held)
        lag = max(length(held[link].position - outcome.link_pose(link).position) for link in goal.links)
        self._pace = min(self._pace + dt / _RAMP, clamp(1 - lag / _LEASH, _SLOWEST, 1))
        self._share = min(self._share + self._pace * dt / self._duration, 1)
        return {link: self._starts[link].toward(each.pose, self._share) for link, each in goal.links.items()}

    def judge(self, outcome: Outcome, watches: Mapping[str, LinkWatch], causes: Causes, dt: float) -> None:
        """Ends the goal, if it is time to."""
        goal, kinematics = self.goal, outcome.measured.kinematics
        for link, each in goal.links.items():
            position, rotation = kinematics.pose(outcome.solution.model.site(link))
            turn = None if each.rotation is None else angle_between(rotation, each.pose.rotation)
            goal.residuals[link] = Residual(length(position - each.pose.position), turn)
        missed = [link for link, each in goal.links.items() if goal.residuals[link].exceeds(each.tolerance)]
        misses = ", ".join(_miss(link, goal.residuals[link]) for link in missed or goal.links)
        if goal.state is GoalState.REACHING:
            goal.message = misses
            has_arrived = self._share == 1
            self._within = self._within + dt if has_arrived and not missed else 0.0
            is_stuck = has_arrived and all(
                watches[link].progress in (Progress.STOPPED, Progress.THERE) for link in missed
            )
            self._stuck = self._stuck + dt if is_stuck and missed else 0.0
            blocked = [link for link in missed if watches[link].progress is Progress.BLOCKED]
            if self._within > _DWELL:
                goal.end(GoalState.SUCCEEDED, misses)
            elif blocked and (has_arrived or self._share * self._duration > 2 * self._unloading):
                goal.end(GoalState.BLOCKED, f"{' and '.join(blocked)} is {Progress.BLOCKED.value}. {misses}")
            elif self._stuck > _STUCK:
                cause = causes.of_link(missed[0], outcome)
                goal.end(GoalState.UNREACHABLE, f"{cause}{self._why_not_nearer}. {misses}")
        self._elapsed += dt
        if self._elapsed > goal.seconds:
            goal.end(GoalState.TIMED_OUT, f"after {goal.seconds:g} s it was still {goal}")

    def _is_walking(self, outcome: Outcome, dt: float) -> bool:
        if not (self._stance and outcome.gait):
            return False
        self._stood = 0.0 if outcome.gait.footsteps else self._stood + dt
        self.velocity = velocity_toward(self._stance, outcome.destination or outcome.gait.stance)
        left = abs(self._stance.point - outcome.gait.stance.point)
        self.goal.message = f"{left:.2f} m to go"
        if hindrance := outcome.hindrances.get(WALKING):
            self._why_not_nearer = f"; it walked no nearer, as {hindrance}"
        if self._stood < _STOOD:
            return True
        if self.velocity and not self._why_not_nearer:
            self._why_not_nearer = "; it is bent too low to walk nearer"
        self.velocity = None
        return False

    def _set_out(self, outcome: Outcome, held: Mapping[str, Pose]) -> None:
        self.goal.state = GoalState.REACHING
        self._starts = dict(held)
        for link, each in self.goal.links.items():
            turn = 0.0 if each.rotation is None else angle_between(held[link].rotation, each.pose.rotation)
            way = length(each.pose.position - held[link].position)
            self._duration = max(self._duration, way / _SPEED, turn / _TURNING, _DWELL)
            pressed = outcome.measured.kinematics.pose(outcome.solution.model.site(link)).position - held[link].position
            self._unloading += length(pressed) / _SPEED


def _miss(link: str, residual: Residual) -> str:
    parts = zip(residual.texts(), ("mm", "deg"), strict=True)
    return f"{link} is {' and '.join(f'{text} {unit}' for text, unit in parts if text)} off"
