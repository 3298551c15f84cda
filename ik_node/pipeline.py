"""From a frame of trackers to joint states. It reads no clock, file or socket, so a recording replays exactly."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ik_node.body.body import Body
from ik_node.body.estimator import BodyEstimator
from ik_node.errors import InputError
from ik_node.formats.calibration_file import calibration_named
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.model.proportions import TYPICAL
from ik_node.model.roles import FEET, FINGERTIPS, ROLES
from ik_node.motion.approach import Approach, standing_in_place
from ik_node.motion.avatar import AvatarBehaviour
from ik_node.motion.clearance import Clearance
from ik_node.motion.figure import Figure
from ik_node.motion.grasping import Grasping
from ik_node.motion.hand_speed import HandSpeedLimit
from ik_node.motion.links import LinkTargets
from ik_node.motion.mounted import RestingBehaviour, UpperBodyBehaviour
from ik_node.motion.plan import Behaviour, Plan
from ik_node.motion.retarget import Retargeter
from ik_node.motion.robot import RobotBehaviour
from ik_node.motion.stance import rest_configuration, unflipped_ranges
from ik_node.motion.steering import Steering
from ik_node.motion.untangling import Untangler
from ik_node.result import Result
from ik_node.rig.rig import Rig
from ik_node.settings import Settings
from ik_node.solver.solution import Solution
from ik_node.solver.solver import TOP_TASK_SPEED, Solver
from ik_node.tracking.calibration import Calibration
from ik_node.tracking.drivers import check_drivers
from ik_node.tracking.frame import LINK_PREFIX, RIG_PREFIX, Frame, SortedPoses, sorted_poses
from ik_node.tracking.tracker import GENTLE, QUICK
from ik_node.tracking.tracking import Tracking

_FIRST_DT = 1 / 60
_LONGEST_DT = 0.25  # seconds; a longer gap counts as this long
_LEAST_ROBOT_BEND = 0.12  # radians; a straight limb cannot feel that bending would shorten it
_SETTLING_ROUNDS, _SETTLING_STEPS = 12, 8  # a plan depends on the pose, so it is made again for each round
_SETTLED = 0.004  # radians a step


class Pipeline:
    def __init__(self, model: Model, settings: Settings | None = None, calibration: Calibration | None = None) -> None:
        """A `calibration` takes the place of the one that the settings name."""
        self.model, self.settings = model, settings or Settings()
        check_drivers(self.settings.trackers)
        self._is_robot = self.settings.profile == "robot"
        self._rest = rest_configuration(model)
        hand_speed = self.settings.hand_speed if self._is_robot else None
        self._hand_speed = HandSpeedLimit(model, hand_speed) if hand_speed else None
        self._figure = figure = Figure(model, model.anatomy, self._rest, hand_speed) if model.anatomy else None
        # An avatar of human build is taken for the operator's likeness, so that one scale fits all of it.
        self.operator_shape = figure.shape if figure and figure.is_human else TYPICAL
        method = None if calibration else self.settings.calibration
        calibration = calibration or calibration_named(self.settings.calibration, figure.shape if figure else TYPICAL)
        self.tracking = Tracking(
            self.operator_shape, calibration, self.settings.controllers, GENTLE if self._is_robot else QUICK
        )
        self.tracking.await_t_pose(method == "t-pose")
        self.link_targets = LinkTargets(model, self.settings.targets)
        self.clearance = Clearance(model, self.settings.collision, self._is_robot)
        if self._is_robot:  # now, and not in the middle of a control loop
            _ = self.clearance.from_itself, self.clearance.from_obstacles
        self._solver = Solver(model, self._rest, limit_speed=self._is_robot)
        self.rig = Rig(self._solver, self.settings.rig, self._rest, self._is_robot and model.floating and bool(figure))
        self._last: Result | None = None
        self._dt = _FIRST_DT
        self.epoch = 0
        self._ranges = self._bounded = model.limits.lower, model.limits.upper
        self._approach: Approach | None = None
        self._followed: set[str] = set()
        self._targeted: frozenset[str] = frozenset()
        self._grasping, self.is_homing = Grasping(model), False
        self.steering: Steering | None = None
        self._behaviour = self._new_behaviour()
        self.reset()

    @property
    def frame(self) -> str:
        """The name of the frame that results are in. A commanded upper body is solved in its own base link."""
        is_carried = self.settings.command.is_on and not self.model.floating
        return self.model.tree.base_link if is_carried else self.settings.node.world_frame

    @property
    def keeps_clear_of_itself(self) -> bool:
        """People touch themselves, but a robot's shape must be kept, even as an avatar."""
        return self._is_robot or bool(self._figure and not self._figure.is_human)

    def reset(self) -> None:
        """Forget every pose and target, but not a T-pose's calibration. A robot returns to rest at its own speed."""
        self.tracking.reset()
        self.link_targets.update({}, 0.0)
        self.rig.reset()
        self._forget_operator()
        if not self._is_robot:
            self._behaviour, self._grasping = self._new_behaviour(), Grasping(self.model)
            self._solver.reset(self._rest)

    def resume(self, positions: Array, driven: list[int], seconds: float, home: bool = False) -> None:
        """Carry on from a real robot's joint positions, slowly for the first `seconds`. Only `driven` joints move.

        With `home`, it leaves the operator, and goes slowly all the way to its rest pose.
        """
        solver, now = self._solver, self._solver.configuration
        positions = np.where(np.isfinite(positions), positions, now.positions)
        solver.reset(standing_in_place(self.model, solver.kinematics, positions))
        self._behaviour = self._new_behaviour()
        self._approach = Approach(
            math.inf if home else seconds, np.setdiff1d(np.arange(len(positions)), driven), positions
        )
        self._grasping.start_from(positions)
        self.tracking.catch_up()  # the approach is slow already
        if self._figure:
            self._figure.forget_motion()
        controls, steps = self.settings.controls, self.model.floating and self.settings.balance.steps
        self.steering = (
            Steering(self._figure, controls.tool, seconds) if self._figure and controls.enabled and not steps else None
        )
        self.is_homing = home
        self.epoch += 1

    def observe(self, positions: Array) -> None:
        """After `resume`: the measured positions, which the joints that are not driven follow."""
        if self._approach:
            self._approach.observe(positions)

    def check_name(self, name: str) -> None:
        """Raises an IkError that says why, if a frame may not hold a pose of this name."""
        if name.startswith(LINK_PREFIX):
            self.model.site(name.removeprefix(LINK_PREFIX))
        elif name.startswith(RIG_PREFIX):
            self.rig.check_name(name.removeprefix(RIG_PREFIX))
        elif name in FINGERTIPS:
            return
        elif self._figure is None:
            raise InputError(f"{self.model.name} is no humanoid, so it takes only link targets, not {name!r}")
        else:
            self.tracking.check_name(name)

    def step(self, frame: Frame) -> Result:
        if not math.isfinite(frame.time):
            raise InputError(f"a frame's time must be a finite number of seconds, not {frame.time}")
        if self._last and frame.time == self._last.time and (self._is_following or self._is_robot):
            return self._last
        dt = self._elapsed(frame.time)
        poses = sorted_poses(frame, self.settings.axes)
        self.link_targets.update(poses.links, dt)
        self.rig.update(poses.controls, frame.joints, dt, is_first=not self._is_following)
        has_targets = bool(self.link_targets.poses) or self.rig.has_input
        if self._is_robot:  # an operator's gestures are paced before they become tasks
            self._solver.task_speed = TOP_TASK_SPEED if has_targets or not self._has_operator else math.inf
        self._move_hands(frame.grips, poses, dt)
        body = self._body(frame.time, poses.devices, dt)
        followed = {*self.link_targets.poses, *poses.controls}
        followed |= {name for name, is_there in (("operator", body), ("layer", self.rig.layer.is_given)) if is_there}
        if self._approach and followed != self._followed:
            self._approach.restart()
        self._followed = followed

        if (body is not None and not self._has_operator) or (has_targets and not self._is_following):
            plan, solution = self._begin(body, dt)
        elif self._is_following or self._last:
            plan, solution = self._advance(body, dt)
        else:
            plan, solution = Plan(), self._solver.step([], dt)
        if not self._is_following:
            solution = replace(solution, tasks=[])
        self._last = Result(
            frame.time,
            solution,
            self.tracking.states(),
            self.tracking.unseen(),
            poses.devices,
            plan.contacts,
            self.epoch,
            self._targeted,
        )
        return self._last

    def _advance(self, body: Body | None, dt: float) -> tuple[Plan, Solution]:
        plan = self._plan(body, dt)
        if self._hand_speed:
            plan.constraints += self._hand_speed.constraints(self._solver.kinematics, dt)
        lead = None if body or self._is_robot else self.rig.layer.last_step()
        return plan, self._solver.step(plan.tasks, dt, plan.constraints, lead)

    def _elapsed(self, time: float) -> float:
        """A clock that has gone back says nothing of how much time has passed, so the pace is kept."""
        if self._last and time > self._last.time:
            self._dt = min(time - self._last.time, _LONGEST_DT)
        return self._dt

    def _body(self, time: float, devices: dict[str, Pose], dt: float) -> Body | None:
        """The operator's whole pose, at the model's size."""
        if self._retargeter is None:
            for name in devices:
                self.check_name(name)
            return None
        tracked = self.tracking.update(time, devices, dt)
        if tracked is None:
            if self._has_operator:  # they are being measured again
                self._forget_operator()
            return None
        body, operator = self._estimator.update(tracked, dt), tracked.calibration.operator
        scaled = self._retargeter.scaled(body, operator)
        return self.steering.steered(body, scaled, operator, self._solver.kinematics, dt) if self.steering else scaled

    def _move_hands(self, grips: Mapping[str, float], poses: SortedPoses, dt: float) -> None:
        hands = poses.tips and poses.tips | poses.devices
        if self.is_homing or (self.steering and self.steering.is_clutched):
            self._grasping.hold()
            grips, hands = {}, {}
        self._grasping.update(grips, hands, self._solver.configuration.positions, dt)

    def _idle_joints(self, body: Body | None) -> list[int]:
        """Those of each arm, and of the neck, that neither an operator nor a target asks anything of."""
        anatomy, tree = self.model.anatomy, self.model.tree
        if body or self.is_homing or self.rig.has_input or anatomy is None:
            return []
        asked = {above - 2 for each in self.link_targets.bodies for above in tree.ancestry(each)}
        limbs = (*(arm.joints for arm in anatomy.arms), anatomy.neck_joints)
        return [joint for joints in limbs if asked.isdisjoint(joints) for joint in joints]

    def _bound_joints(self, body: Body | None, dt: float) -> None:
        """Fingers and sliders are put in place by closing their ranges there, so the solver's limits hold for them."""
        ranges = self.rig.narrowed(self._grasping.narrowed(self._ranges, self.link_targets.bodies), dt)
        if self._approach:
            self._approach.steer(self._solver, ranges, self._idle_joints(body), dt)
        elif ranges is not self._bounded:
            self._solver.bounds.narrow(*ranges)
        self._bounded = ranges

    def _plan(self, body: Body | None, dt: float) -> Plan:
        kinematics = self._solver.kinematics
        if self.is_homing:
            plan = self._behaviour.plan(None, {}, kinematics, dt)
        else:
            placed = self.link_targets.placed(self.rig.solve_chains())
            self._targeted = frozenset(ROLES[role] for role in placed)
            plan = (None if body else self.rig.authored_plan()) or self._behaviour.plan(body, placed, kinematics, dt)
            self.rig.amend(plan, self.link_targets.bodies, dt)
            plan.tasks += self.link_targets.tasks(without=FEET if isinstance(self._behaviour, RobotBehaviour) else ())
            if body and self._untangler and not (self.link_targets.poses or self.rig.has_input):
                plan.tasks = self._untangler.amended(plan.tasks, kinematics, dt)
        self._bound_joints(body, dt)
        if self.keeps_clear_of_itself and (body or self._is_robot):  # an avatar's link targets are taken as given
            plan.constraints += self.clearance.from_itself
        plan.constraints += self.clearance.from_obstacles
        return plan

    def _begin(self, body: Body | None, dt: float) -> tuple[Plan, Solution]:
        """Take up the first pose at once. A robot that has already been told a pose must move there instead."""
        solver, may_jump = self._solver, not (self._is_robot and self._last)
        self._is_following, self._has_operator = True, body is not None
        if anatomy := self.model.anatomy:
            limbs = anatomy.legs + (anatomy.arms if body or self._is_robot else ())
            self._ranges = unflipped_ranges(self.model, limbs, _LEAST_ROBOT_BEND * self._is_robot)
        base = self._behaviour.start(body, self.link_targets.placed({}), solver.kinematics)
        if not may_jump:
            return self._advance(body, dt)
        is_authored = not body and self.rig.authored_plan()
        solver.reset(
            self.rig.layer.configuration if is_authored else Configuration.of(base, solver.configuration.positions)
        )
        for _ in range(_SETTLING_ROUNDS):
            plan = self._plan(body, 1e-6)
            before = solver.configuration.q
            solution = solver.settle(plan.tasks, plan.constraints, _SETTLING_STEPS, _SETTLED)
            if np.abs(solution.configuration.q - before).max() < _SETTLING_STEPS * _SETTLED:
                break
        return plan, solution

    def _forget_operator(self) -> None:
        figure = self._figure
        self.epoch += 1
        self._estimator = BodyEstimator()
        self._retargeter = Retargeter(figure.anatomy, figure.shape, figure.at_rest) if figure else None
        self._untangler = Untangler(figure) if figure and figure.is_human and not self._is_robot else None
        self._has_operator = self._is_following = False
        self.steering = None

    def _new_behaviour(self) -> Behaviour:
        if self._figure is None:
            return RestingBehaviour(self.model, self._rest)
        if not (self.model.floating and self._figure.anatomy.legs):
            return UpperBodyBehaviour(self._figure)
        return RobotBehaviour(self._figure, self.settings.balance) if self._is_robot else AvatarBehaviour(self._figure)
