"""Differential whole-body IK: one step toward the tasks, inside the limits."""

import math
from collections.abc import Sequence

import numpy as np

from ik_node.errors import InputError
from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.model import Model
from ik_node.solver.bounds import APPROACH, Ranges, StepBounds
from ik_node.solver.constraints.constraint import Constraint
from ik_node.solver.damping import Damping
from ik_node.solver.hierarchical_qp import Problem, solve_levels
from ik_node.solver.lever_arms import lever_arms, relative_lever_arms
from ik_node.solver.solution import Solution
from ik_node.solver.stack import Layout, layout_of
from ik_node.solver.tasks.task import Task

# A step that strays from where it was linearised is linearised again. These are the metres or radians
# of a task's error that each round goes after. The last only tidies up what the others disturbed.
_CHASES = (0.1,) * 2 + (0.005,)
_LINEAR = 0.025  # radians that a step may stray without another round
_USUAL_DT = 0.01
_CATCH_UP_DT, _MOST_CATCH_UP = 0.006, 6  # seconds of a step for each further round, and the most of those
_BEHIND, _GAINING = 0.005, 0.8  # metres left, and their share of what there was, at which another round pays
_SMALL_STEP = 0.1  # radians that it may stray and still be trusted without damping
_MET = 1e-3  # a level that is left less than this is expected to be met exactly next time
_SHORT = 0.02  # metres left in the upper levels at which the prediction is halved
_STILL = 1e-5  # metres that a target may move in a step, and count as still
TOP_TASK_SPEED = 1.5  # m/s
_RECOVERY_SPEED = 0.1  # m/s, out of a broken constraint
_SETTLING_DT, _SETTLING_MOMENTUM = 0.05, 0.75
_UNBOUNDED = 1e20


class Solver:
    """Holds a configuration, and moves it toward each set of tasks that it is given.

    Joint ranges always hold. With `limit_speed`, so do the model's joint speeds, no task is chased faster
    than `task_speed`, and joint accelerations hold unless a constraint could not be kept within them.
    """

    def __init__(self, model: Model, start: Configuration | None = None, *, limit_speed: bool = False) -> None:
        self.model = model
        self._bounds = StepBounds(model, limit_speed)
        self._limit_speed = limit_speed
        self._levers = np.ones(model.step_size)
        if not limit_speed:
            self._levers[model.base_size :] = relative_lever_arms(lever_arms(model))[model.limits.free]
        self._no_constraints = np.empty((0, model.step_size))
        self._kinematics, self._for_solutions = (model.kinematics(model.neutral()) for _ in range(2))
        self.reset(start or model.neutral())

    @property
    def kinematics(self) -> Kinematics:
        """At the present configuration, until the next step."""
        return self._kinematics.at(self.configuration)

    def reset(self, configuration: Configuration) -> None:
        """Continue from this configuration, at rest."""
        if configuration.q.shape != (7 + len(self.model.joint_names),) or not np.isfinite(configuration.q).all():
            raise InputError(f"a configuration needs a base pose and {len(self.model.joint_names)} finite positions")
        self.configuration = Configuration.of(configuration.base, self.model.limits.coupled(configuration.positions))
        self._last_step, self._last_dt = np.zeros(self.model.step_size), 1.0
        self._last_lead = self._last_step
        self._damping = Damping(self.model.step_size, is_heavy=self._limit_speed)
        self._levels_met, self._short = 0, 0.0
        self._left = np.zeros(0)  # of each row's error, after the last step

    def step(
        self,
        tasks: Sequence[Task],
        dt: float,
        constraints: Sequence[Constraint] = (),
        ranges: Ranges | None = None,
        task_speed: float = TOP_TASK_SPEED,
        lead: Array | None = None,
    ) -> Solution:
        """Advance by `dt` seconds. `ranges` narrow the model's, and `task_speed` is in m/s.

        `lead` is a part of the step that is known, such as an authored motion's.
        """
        if not 0 < dt < math.inf:
            raise InputError(f"dt must be a positive number of seconds, not {dt}")
        # Linearising where the motion is heading makes one round as exact as two would be.
        trust = min(dt / self._last_dt, 2) / (1 + (self._short / _SHORT) ** 2)
        bounds, guess = self._bounds.over(dt, self.configuration, ranges), self._last_step * trust
        if lead is not None:
            guess, self._last_lead = guess + lead - self._last_lead * trust, lead
        if not self._limit_speed:
            # After a long step the targets are far, and a damped round covers only part of the way.
            return self._step(
                tasks, dt, constraints, bounds, guess, math.inf, min(int(dt / _CATCH_UP_DT), _MOST_CATCH_UP)
            )
        smooth = self._bounds.smooth(bounds, dt, self.configuration, self._last_step / self._last_dt)
        solution = self._step(tasks, dt, constraints, smooth, guess, task_speed)
        return self._step(tasks, dt, constraints, bounds, guess, task_speed) if solution.failed else solution

    def settle(
        self,
        tasks: Sequence[Task],
        constraints: Sequence[Constraint] = (),
        steps: int = 200,
        within: float = 1e-5,
        ranges: Ranges | None = None,
    ) -> Solution:
        """Go all the way at once, with no regard to speed. It stops once no joint moves by `within`."""
        still = np.zeros(self.model.step_size)
        for _ in range(steps):
            bounds, guess = self._bounds.over(1e6, self.configuration, ranges), _SETTLING_MOMENTUM * self._last_step
            solution = self._step(tasks, _SETTLING_DT, constraints, bounds, guess, math.inf)
            if _largest(self._last_step) < within:
                break
        self.reset(self.configuration)
        return self._solution(still, tasks, solution.failed)

    def _step(
        self,
        tasks: Sequence[Task],
        dt: float,
        constraints: Sequence[Constraint],
        bounds: tuple[Array, Array],
        guess: Array,
        speed: float,
        catching_up: int = 0,
    ) -> Solution:
        start, (lower, upper) = self.configuration, bounds
        if (layout := layout_of(tasks)) is None:
            self._last_step = 0 * guess
            return self._solution(self._last_step, tasks, failed=False)
        step, guess = None, np.minimum(np.maximum(guess, lower), upper)
        centre = guess * self._damping.momentum()
        # An avatar's feet may drift as far in a second at any rate. A robot's may not drift.
        linear = _LINEAR if self._limit_speed else _LINEAR * math.sqrt(min(max(dt / _USUAL_DT, 1), 4))
        for chase in _CHASES[:1] * catching_up + _CHASES:
            self._kinematics.update(self.model.advanced(start, guess))
            errors, jacobians = zip(*[task.linearise(self._kinematics) for task in tasks], strict=True)
            error = np.concatenate(errors)[layout.rows]
            jacobian = self.model.reduced(np.concatenate(jacobians).take(layout.rows, 0))
            if not math.isfinite(error.dot(error)):
                break
            ahead = jacobian.dot(guess)
            wanted, pull = layout.wanted(error, ahead, chase, dt)
            if speed < math.inf:
                # Damping stays in proportion to what is asked, or a slow chase would not move at all.
                wanted, pull = layout.paced(wanted, error + ahead, speed, dt), pull * min(speed * dt / _CHASES[0], 1)
            problem = Problem(
                jacobian, wanted, layout.weights, layout.levels, centre, lower, upper, self._no_constraints
            )
            if constraints:
                problem.constraints, least, most = self._linearised(constraints, guess, dt)
                problem.lower, problem.upper = np.concatenate((lower, least)), np.concatenate((upper, most))
            found, strayed = self._solve(problem, layout, pull, guess)
            if found is None:
                break
            self._take_stock(layout, error + ahead, jacobian.dot(found), dt, is_first_round=step is None)
            step = np.minimum(np.maximum(found, lower), upper)  # the QP keeps to them only within a tolerance
            self.configuration = self.model.advanced(self._kinematics.configuration, step - guess)
            is_gaining = catching_up and _BEHIND < self._short < _GAINING * _largest(error[: layout.upper_rows])
            if not is_gaining and (strayed < linear or _largest((step - guess) * self._levers) < linear):
                break
            guess = centre = step
        failed, step = step is None, 0 * guess if step is None else step
        self._damping.after_step(step, self._last_step, is_short=self._short > _MET)
        self._last_step, self._last_dt = step, dt
        return self._solution(step / dt, tasks, failed)

    def _solution(self, velocity: Array, tasks: Sequence[Task], failed: bool) -> Solution:
        return Solution(
            self.model, self.configuration, self.model.expanded(velocity), tasks, self._for_solutions, failed
        )

    def _solve(self, problem: Problem, layout: Layout, pull: Array, guess: Array) -> tuple[Array | None, float]:
        """The step, and how far it is from the guess. Most steps need only the last level's QP."""
        if first := min(self._levels_met, len(layout.levels) - 1):
            step = self._solve_from(first, problem, layout, pull)
            if step is not None and (strayed := _largest(step - guess)) < _SMALL_STEP:
                return step, strayed
        step = self._solve_from(0, problem, layout, pull)
        if step is None and len(problem.constraints):  # a broken one cannot be mended yet: it only gets no worse
            problem.lower[len(guess) :] = np.minimum(problem.lower[len(guess) :], 0)
            step = self._solve_from(0, problem, layout, pull)
        return (None, 0.0) if step is None or not math.isfinite(step.dot(step)) else (step, _largest(step - guess))

    def _solve_from(self, first: int, problem: Problem, layout: Layout, pull: Array) -> Array | None:
        step, strains = solve_levels(problem, self._damping.of_levels(layout, problem, pull, first))
        self._damping.after_levels(layout.numbers[first:], strains)
        return step

    def _take_stock(self, layout: Layout, error: Array, achieved: Array, dt: float, is_first_round: bool) -> None:
        left = error - achieved
        worst = np.maximum.reduceat(np.abs(left), layout.level_starts).tolist()
        self._levels_met = [*(size > _MET for size in worst), True].index(True)
        short = max(worst[: layout.upper_levels])
        if is_first_round:
            is_stuck = short > _SHORT and len(left) == len(self._left)
            stop = layout.levels[min(1, len(worst) - 1)].stop
            if is_stuck and np.abs(error - self._left)[:stop].max() < _STILL * (1 + 30 * short):
                before, after = (math.sqrt(rows[:stop].dot(rows[:stop])) for rows in (self._left, left))
                self._damping.after_progress(after, before - after, dt)
            else:
                self._damping.after_progress(0.0, 0.0, dt)
        self._left, self._short = left, short

    def _linearised(self, constraints: Sequence[Constraint], guess: Array, dt: float) -> tuple[Array, Array, Array]:
        """Rows, and the least and the most that a step may change them by."""
        clearances, jacobians = zip(*[each.linearise(self._kinematics) for each in constraints], strict=True)
        rows = self.model.reduced(np.concatenate(jacobians))
        least = np.minimum(APPROACH * (rows.dot(guess) - np.concatenate(clearances)), _RECOVERY_SPEED * dt)
        return rows, least, least + _UNBOUNDED


def _largest(values: Array) -> float:
    sizes = np.abs(values)
    return float(sizes[sizes.argmax()])  # a third of the cost of max()
