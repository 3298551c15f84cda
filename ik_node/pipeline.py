"""From a frame of trackers to joint states. It reads no clock, file or socket, so a recording replays exactly."""

import math
from dataclasses import replace

import numpy as np

from ik_node.config.profile import Profile
from ik_node.config.resolve import resolve
from ik_node.config.settings import Settings
from ik_node.control import FOLLOWING, Control
from ik_node.errors import InputError
from ik_node.formats.calibration_file import calibration_named
from ik_node.formats.read.terrain_file import load_terrain
from ik_node.frame import LINK_PREFIX, RIG_PREFIX, Frame, sorted_poses
from ik_node.geometry.pose import Pose
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.model.proportions import TYPICAL, measure
from ik_node.model.roles import FINGERTIPS
from ik_node.motion.rest import rest_configuration
from ik_node.motion.standing import standing_in_place
from ik_node.operator.operator import Operator, OperatorPose
from ik_node.operator.tracking.calibration import Calibration, Setup
from ik_node.planner import Plan, Planner
from ik_node.result import Result
from ik_node.rig.rig import Rig
from ik_node.safeguards import Safeguards
from ik_node.solver.solution import Solution
from ik_node.solver.solver import Solver

_FIRST_DT, _LONGEST_DT = 1 / 60, 0.25  # seconds; a longer gap counts as this long
_SETTLING_ROUNDS, _SETTLING_STEPS = 12, 8  # a plan depends on the pose, so it is made again for each round
_SETTLED = 0.004  # radians a step


class Pipeline:
    """Trackers and targets in, a model's pose out: operator, goals, tasks, solver."""

    def __init__(
        self, model: Model | Profile, settings: Settings | None = None, calibration: Calibration | None = None
    ) -> None:
        """A `calibration` takes the place of the one that the settings name. A profile has its own settings."""
        profile = model if isinstance(model, Profile) else resolve(settings or Settings(), model)
        self.profile = profile
        self.model = model = profile.model
        self.settings = settings = profile.settings
        self.frame = profile.frame  # that results are in. A commanded upper body is solved in its own base link.
        self.given_calibration = calibration
        rest = rest_configuration(model)
        awaits_t_pose = calibration is None and settings.calibration == "t-pose"
        calibration = calibration or calibration_named(
            settings.calibration, measure(model) if model.anatomy else TYPICAL
        )
        unoriented = frozenset(name for name, tracker in settings.trackers.items() if tracker.position_only)
        setup = Setup(settings.controllers, settings.seated, unoriented)
        self.operator = Operator(model, rest, calibration, setup, profile.handover, settings.one_to_one)
        if awaits_t_pose:
            self.operator.tracking.require_t_pose()
        self._solver = solver = Solver(model, rest, limit_speed=profile.pace is not None)
        self.rig = Rig(model, settings.rig, rest, lambda: solver.kinematics, profile.legs.balances)
        if settings.rig.terrain.file:
            self.rig.stand_on(load_terrain(settings.rig.terrain))
        self._planner = Planner(profile, self.rig)
        self.safeguards = Safeguards(profile)
        self._last: Result | None = None
        self._control = FOLLOWING
        self._dt = _FIRST_DT

    def step(self, frame: Frame, control: Control = FOLLOWING) -> Result:
        """Solve one frame. `control` is what a commanded robot's supervisor and operator want."""
        if self._last and frame.time == self._last.time and (self._planner.leader or not self._may_jump):
            return self._last
        dt = self._elapsed(frame.time)
        poses = sorted_poses(frame, self.settings.axes)
        self._take_control(control)
        operator = self.operator.update(frame.time, poses.devices, dt)
        has_new_leader = self._planner.update(operator, poses, frame, control, self._solver.kinematics, dt)
        if has_new_leader and self._may_jump:
            plan, solution = self._settle()
        else:
            plan = self._planner.plan(self._solver.kinematics, dt)
            if plan.goals.unwound and self.profile.unwinding_speeds is None:
                self._unwind(plan.goals.unwound)
            limits = self.safeguards.limits(plan, control, self._solver.kinematics, dt)
            solution = self._solver.step(plan.tasks, dt, *limits, lead=plan.lead)
        self._last = self._result(frame.time, poses.devices, operator, plan, solution)
        return self._last

    def reset(self) -> None:
        """Forget every pose and target, but not a T-pose's calibration. A robot returns to rest at its own speed."""
        self.operator.reset()
        self.rig.reset()
        self._planner.reset()
        if self._may_jump:
            self._planner.start_from(None)
            self._solver.reset(rest_configuration(self.model))

    def check_name(self, name: str) -> None:
        """Raises an IkError that says why, if a frame may not hold a pose of this name."""
        if name.startswith(LINK_PREFIX):
            self.model.site(name.removeprefix(LINK_PREFIX))
        elif name.startswith(RIG_PREFIX):
            self.rig.check_name(name.removeprefix(RIG_PREFIX))
        elif name not in FINGERTIPS:
            self.operator.check_name(name)

    @property
    def _may_jump(self) -> bool:
        """A body with motors may too, until it has been told a pose."""
        return self.profile.pace is None or self._last is None

    def _elapsed(self, time: float) -> float:
        """A clock that has gone back says nothing of how much time has passed, so the last step's length is kept."""
        if not math.isfinite(time):
            raise InputError(f"a frame's time must be a finite number of seconds, not {time}")
        if self._last and time > self._last.time:
            self._dt = min(float(time - self._last.time), _LONGEST_DT)
        return self._dt

    def _take_control(self, control: Control) -> None:
        """Acts on the requests that are new since the last step."""
        if control.obstacles is None and self.settings.collision.obstacles:
            control = replace(control, obstacles=self.settings.collision.obstacles)
        self.safeguards.clearance.place(control.obstacles or {}, self._solver.kinematics)
        last, self._control = self._control, control
        if control.resets != last.resets:
            self.reset()
        if last.engagement and not control.engagement:  # a simulator has begun again
            self._planner.start_from(None)
            self._solver.reset(rest_configuration(self.model))
        if control.t_pose != last.t_pose:
            self.operator.tracking.await_t_pose(control.t_pose > 0)
        if control.engagement and control.engagement.number != (last.engagement and last.engagement.number):
            given, solver = np.array(control.engagement.positions), self._solver
            positions = np.where(np.isfinite(given), given, solver.configuration.positions)
            solver.reset(standing_in_place(self.model, solver.kinematics, positions))
            self.operator.tracking.catch_up()  # the approach is slow already
            self._planner.start_from(positions)
        if motion := self._planner.carried(control, self._solver.kinematics):
            self._solver.carry(motion)

    def _settle(self) -> tuple[Plan, Solution]:
        """Take up a first pose at once. A robot that has been told a pose before must move there instead."""
        solver = self._solver
        solver.reset(self._planner.first_guess(solver.kinematics))
        for rounds_left in reversed(range(_SETTLING_ROUNDS)):
            plan, before = self._planner.plan(solver.kinematics, 1e-6), solver.configuration.q
            if rounds_left and plan.goals.unwound:
                self._unwind(plan.goals.unwound)
                continue
            constraints, ranges = self.safeguards.static_limits(plan, solver.kinematics)
            solution = solver.settle(plan.tasks, constraints, _SETTLING_STEPS, _SETTLED, ranges)
            if np.abs(solution.configuration.q - before).max() < _SETTLING_STEPS * _SETTLED:
                break
        return plan, solution

    def _unwind(self, unwound: dict[int, float]) -> None:
        """Puts these joints at these positions, at once."""
        positions = self._solver.configuration.positions.copy()
        positions[list(unwound)] = list(unwound.values())
        self._solver.reset(Configuration.of(self._solver.configuration.base, positions))

    def _result(
        self, time: float, devices: dict[str, Pose], operator: OperatorPose | None, plan: Plan, solution: Solution
    ) -> Result:
        tracking, engagement = self.operator.tracking, self._control.engagement
        return Result(
            time,
            solution if plan.leader else replace(solution, tasks=[]),
            tracking.states(),
            tracking.unseen(),
            devices,
            plan.goals.contacts,
            plan.targeted,
            tracking.calibration,
            tracking.calibration_problem,
            self._planner.epoch,
            engagement.number if engagement else 0,
            plan.goals.destination,
            operator,
            plan.goals.way,
        )
