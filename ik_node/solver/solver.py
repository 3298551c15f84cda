"""Differential whole-body IK: one step toward the tasks, inside the limits."""

import math
from collections.abc import Sequence

import numpy as np

from ik_node.errors import InputError
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, length
from ik_node.geometry.smoothing import clip
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.model import Model
from ik_node.solver.bounds import APPROACH, UNBOUNDED, Bounds, Ranges, StepBounds
from ik_node.solver.constraints.constraint import Constraint
from ik_node.solver.damping import NOMINAL_DT, Damping
from ik_node.solver.hierarchical_qp import Problem, solve_levels
from ik_node.solver.inertia import Reachable
from ik_node.solver.solution import Solution
from ik_node.solver.stack import Layout, layout_of
from ik_node.solver.tasks.task import Task

# A step is a few Gauss-Newton iterations. These are the metres or radians that each group of errors is clamped to
# in each. The last only corrects what the others disturbed in the higher levels.
_ERROR_CLAMPS = 0.1, 0.1, 0.005
_LINEAR = 0.025  # radians from the linearisation point within which a step needs no further iteration
_EXTRA_DT, _MOST_EXTRA = 0.006, 6  # an avatar may take a further iteration for each of these seconds, up to this many
_CONVERGING = 0.8  # and takes it while the last one left less than this fraction of the error
_SHORTCUT_RADIUS = 0.1  # radians from the linearisation point within which undamped higher levels are trusted
_MET = 1e-3  # metres or radians; a level with a smaller residual is expected to be met exactly next time
_UNREACHED = 0.02  # metres of residual in the upper levels, past which a target counts as out of reach
_STAGNANT = 0.03  # the fraction of that residual, gained in a second, that is not worth moving for
TOP_TASK_SPEED = 1.5  # m/s
_RECOVERY_SPEED = 0.1  # m/s, out of a violated constraint
_BRAKING_SHARE = 0.25  # of the least acceleration of a joint, as one may have to turn much further than its task does
_SETTLING_DT = 0.05  # the seconds that an iteration of `settle` counts as


class Solver:
    """Holds a configuration, and moves it toward each set of tasks that it is given.

    Joint ranges always hold. With `limit_speed`, so do the model's joint speeds, no task moves faster
    than `task_speed`, and joint accelerations hold unless a constraint could not be kept within them.
    """

    def __init__(self, model: Model, start: Configuration | None = None, *, limit_speed: bool = False) -> None:
        self.model = model
        self._limit_speed = limit_speed
        self._bounds = StepBounds(model)
        is_turning = [joint.kind != "prismatic" for joint in model.tree.joints]
        self._braking = _BRAKING_SHARE * model.limits.acceleration.min(where=is_turning, initial=UNBOUNDED)
        self._kinematics = model.kinematics(model.neutral())
        self._for_solutions = model.kinematics(model.neutral())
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
        self._last_step = self._last_lead = np.zeros(self.model.step_size)
        self._last_dt = 1.0
        self._damping = Damping(self._limit_speed)
        self._levels_met = 0
        self._residual = np.zeros(0)  # of each row
        self._residual_layout: Layout | None = None
        self._upper_residual = 0.0  # the largest in the upper levels
        self._stagnant_for = 0.0
        self._progress = 0.0  # m/s toward targets that are out of reach

    def carry(self, motion: Pose) -> None:
        """Moves the whole model by this transform of the world. Its joints keep their speeds."""
        self.configuration = Configuration.of(motion @ self.configuration.base, self.configuration.positions)

    def step(
        self,
        tasks: Sequence[Task],
        dt: float,
        constraints: Sequence[Constraint] = (),
        ranges: Ranges | None = None,
        task_speed: float = TOP_TASK_SPEED,
        reachable: Reachable | None = None,
        lead: Array | None = None,
    ) -> Solution:
        """Advance by `dt` seconds. `ranges` narrow the model's, and `task_speed` is in m/s.

        `reachable` bounds where a site may end, unless a constraint stops it short.
        `lead` is a part of the step that is known, such as an authored motion's.
        """
        if not 0 < dt < math.inf:
            raise InputError(f"dt must be a positive number of seconds, not {dt}")
        # Linearising where the motion is heading makes one iteration as exact as two would be.
        trust = min(dt / self._last_dt, 2) / (1 + (self._upper_residual / _UNREACHED) ** 2)
        guess = self._last_step * trust
        if lead is not None:
            guess += lead - self._last_lead * trust
            self._last_lead = lead
        rooms = self._bounds.rooms(self.configuration, ranges)
        bounds = self._bounds.by_range(rooms)
        if not self._limit_speed:
            extra = min(int(dt / _EXTRA_DT), _MOST_EXTRA)
            return self._step(tasks, dt, constraints, bounds, guess, reachable, extra=extra)
        bounds = self._bounds.by_speed(bounds, dt)
        smooth = self._bounds.by_acceleration(bounds, dt, rooms, self._last_step / self._last_dt)
        solution = self._step(tasks, dt, constraints, smooth, guess, reachable, task_speed)
        if solution.failed:
            return self._step(tasks, dt, constraints, bounds, guess, reachable, task_speed)
        return solution

    def settle(
        self,
        tasks: Sequence[Task],
        constraints: Sequence[Constraint] = (),
        steps: int = 200,
        within: float = 1e-5,
        ranges: Ranges | None = None,
    ) -> Solution:
        """Go all the way at once, with no regard to speed. It stops once no joint moves by `within` radians."""
        for _ in range(steps):
            bounds = self._bounds.by_range(self._bounds.rooms(self.configuration, ranges))
            solution = self._step(tasks, _SETTLING_DT, constraints, bounds, np.zeros(self.model.step_size))
            if _largest(self._last_step) < within:
                break
        self.reset(self.configuration)
        return self._solution(self._last_step, tasks, solution.failed)

    def _step(
        self,
        tasks: Sequence[Task],
        dt: float,
        constraints: Sequence[Constraint],
        bounds: Bounds,
        guess: Array,
        reachable: Reachable | None = None,
        speed: float | None = None,
        extra: int = 0,
    ) -> Solution:
        """`speed` is the tasks' top speed in m/s, which may be infinite. It is None where nothing has to brake."""
        if (layout := layout_of(tasks)) is None:
            self._last_step = 0 * guess
            return self._solution(self._last_step, tasks, failed=False)
        start, last_residual = self.configuration, self._residual
        # With no top speed a task keeps pace with its target, and only what it has fallen behind by must be braked for.
        brakes = speed == math.inf and layout is self._residual_layout
        deferred = layout.deferred(last_residual, _ERROR_CLAMPS[0], self._braking, dt) if brakes else 0.0
        step = None
        guess = clip(guess, *bounds)
        centre = guess * self._damping.start_step(dt, self._stagnant_for)
        for clamp in _ERROR_CLAMPS[:1] * extra + _ERROR_CLAMPS:
            self._kinematics.update(self.model.advanced(start, guess))
            errors, jacobians = zip(*[task.linearise(self._kinematics) for task in tasks], strict=True)
            error = np.concatenate(errors)[layout.rows]
            if not math.isfinite(error.dot(error)):
                break
            limit_rows, least, most = self._limits(constraints, reachable, guess)
            rows = self.model.reduced(np.concatenate((*limit_rows, np.concatenate(jacobians).take(layout.rows, 0))))
            jacobian = rows[-len(error) :]
            predicted = jacobian.dot(guess)
            start_error = error + predicted
            desired, weighted_error = layout.desired(error - deferred, predicted, clamp, dt)
            if speed is not None and speed < math.inf:
                desired = layout.speed_limited(desired, start_error, speed, dt)
                # Damping stays in proportion to what is asked, or a slow task would not move at all.
                weighted_error *= min(speed * min(dt, NOMINAL_DT) / _ERROR_CLAMPS[0], 1)
            lower, upper = np.concatenate((bounds[0], *least)), np.concatenate((bounds[1], *most))
            problem = Problem(rows, desired, layout, centre, lower, upper)
            if (found := self._solve(problem, weighted_error, guess, dt)) is None:
                break
            self._record_residual(layout, start_error - jacobian.dot(found))
            step = clip(found, *bounds)  # the QP keeps to them only within a tolerance
            correction = step - guess
            self.configuration = self.model.advanced(self._kinematics.configuration, correction)
            upper_error = error[: layout.levels[layout.upper_levels - 1].stop]
            is_converging = extra and _ERROR_CLAMPS[-1] < self._upper_residual < _CONVERGING * _largest(upper_error)
            if not is_converging and _largest(correction) < _LINEAR:
                break
            guess = centre = step
        failed = step is None
        if step is None:
            step = 0 * guess
        else:
            self._stagnant_for = self._stagnation(layout, last_residual, start_error, dt)
        self._last_step, self._last_dt = step, dt
        return self._solution(step / dt, tasks, failed)

    def _solution(self, velocity: Array, tasks: Sequence[Task], failed: bool) -> Solution:
        velocity = self.model.expanded(velocity)
        return Solution(self.model, self.configuration, velocity, tasks, self._for_solutions, failed)

    def _solve(self, problem: Problem, weighted_error: Array, guess: Array, dt: float) -> Array | None:
        """Levels that were met last time are first tried as equalities, so most steps need only one QP."""

        def solve_from(first: int) -> Array | None:
            step, norms = solve_levels(problem, self._damping.of_levels(problem.layout, weighted_error, first))
            self._damping.multiplier_norms = norms
            return step if step is not None and math.isfinite(step.dot(step)) else None

        recovery = _RECOVERY_SPEED * dt
        if self._limit_speed:
            problem.ask_at_most(recovery)
        first = min(self._levels_met, len(problem.layout.levels) - 1)
        if first and (step := solve_from(first)) is not None and _largest(step - guess) < _SHORTCUT_RADIUS:
            return step
        step = solve_from(0)
        # A violated constraint that cannot recover at once may do so slowly, or only get no worse. A body may stop.
        if step is None and not self._limit_speed:
            problem.ask_at_most(recovery)
            step = solve_from(0)
        for change in (recovery, math.inf):  # the shallow ones first, or a graze would hold up a lost balance
            if step is None and problem.excuse(change):
                step = solve_from(0)
        return step

    def _record_residual(self, layout: Layout, residual: Array) -> None:
        largest = np.maximum.reduceat(np.abs(residual), layout.level_starts).tolist()
        self._levels_met = [*(size > _MET for size in largest), True].index(True)
        self._residual, self._residual_layout = residual, layout
        self._upper_residual = max(largest[: layout.upper_levels])

    def _stagnation(self, layout: Layout, last_residual: Array, start_error: Array, dt: float) -> float:
        """Seconds for which the first two levels have come hardly any nearer to still targets that are out of reach."""
        if self._upper_residual < _UNREACHED or len(last_residual) != len(start_error):
            return 0.0
        rows = slice(layout.levels[:2][-1].stop)
        distance = length(self._residual[rows])
        last_progress, self._progress = self._progress, (length(last_residual[rows]) - distance) / dt
        is_still = _largest((start_error - last_residual)[rows]) < _STAGNANT * self._upper_residual * dt
        if not (is_still and abs(self._progress) < _STAGNANT * distance):
            return 0.0
        return self._stagnant_for + dt * (self._progress <= last_progress)  # leaving a saddle point starts slowly

    def _limits(
        self, constraints: Sequence[Constraint], reachable: Reachable | None, guess: Array
    ) -> tuple[list[Array], list[Array], list[Array]]:
        """Blocks of rows, and the least and the most that a step may change them by."""
        rows, least, most = [], [], []
        change = self.model.expanded(guess)
        if constraints:
            clearances, jacobians = zip(*[each.linearise(self._kinematics) for each in constraints], strict=True)
            rows.append(np.concatenate(jacobians))
            depths = rows[-1].dot(change) - np.concatenate(clearances)  # at the step's start
            least.append(np.maximum(APPROACH * depths, depths))
            most.append(depths + UNBOUNDED)
        if reachable:
            error, jacobian = reachable.centre.linearise(self._kinematics)
            to_centre = error + jacobian.dot(change)
            rows.append(jacobian)
            least.append(to_centre + reachable.lower)
            most.append(to_centre + reachable.upper)
        return rows, least, most


def _largest(values: Array) -> float:
    sizes = np.abs(values)
    return float(sizes[sizes.argmax()])  # a third of the cost of max()
