"""The robot behaviour: make the operator's gestures, and never leave static balance."""

from copy import copy

import numpy as np

from ik_node.body.body import Body
from ik_node.errors import ModelError
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import (
    LEVEL,
    UP,
    angle_between,
    from_heading,
    from_rotation_vector,
    heading,
    length,
    to_rotation_vector,
    wrapped,
)
from ik_node.geometry.smoothing import Pacer, clamp
from ik_node.model.kinematics import Kinematics
from ik_node.model.roles import CHEST, FEET, PELVIS, ROLES
from ik_node.motion.figure import Figure
from ik_node.motion.plan import Plan
from ik_node.motion.standing import Poise, base_under_targets, flat_on_floor, midway, touches_floor
from ik_node.motion.stepping import BalanceSettings, Footing, Stepper
from ik_node.motion.walking import Walker, place_of
from ik_node.solver.constraints.floor import Floor, FloorPoints
from ik_node.solver.constraints.support import Support
from ik_node.solver.tasks.centre_of_mass import CentreOfMassTask
from ik_node.solver.tasks.frame import OrientationTask, PoseTask, RelativePositionTask
from ik_node.solver.tasks.task import Level, Task

# These are in leg lengths.
_DEEPEST_CROUCH, _SOFT_KNEES = 0.6, 0.025
_STEPPING_KNEES = 0.08
_CLEAR_OF_FLOOR = 0.06
# These are in radians.
_STEPPING_LEAN = 0.8  # for each leg length that the weight is to one side
_TWIST = 0.5  # of the chest against the feet

_CROUCH_PACE, _LEAN_PACE = (0.7, 2.5), (1.7, 6.5)  # speed and acceleration, in metres and in radians
_SOFTENING_SPEED = 0.02  # m/s
_CHEST_WEIGHT, _PELVIS_WEIGHT, _HAND_WEIGHT = 0.3, 0.2, 0.3
_HIP_SHARE = np.array([0.2, 0.7, 0.0])  # of the chest's roll, pitch and twist
_MOVED = 0.001  # metres or radians by which a foot's link target must change to lift it


class RobotBehaviour:
    def __init__(self, figure: Figure, settings: BalanceSettings) -> None:
        if not figure.model.tree.mass:
            raise ModelError("the robot profile needs masses to balance, and this URDF has no <inertial>")
        self._figure, self._anatomy, self._settings = figure, figure.anatomy, settings
        self._poise, self._posture = Poise(figure), copy(figure.posture)
        rest = figure.at_rest
        self._chest_height = float(rest.pose(self._anatomy.chest).position[2])
        radius, parts = _CLEAR_OF_FLOOR * figure.shape.leg, self._anatomy.parts()
        low = [site for part, site in parts.items() if part.endswith(("knee", "hand"))]
        self._floor = Floor([FloorPoints(site, np.zeros((1, 3)), radius) for site in low])
        self._low_chest = max(0.85 * self._chest_height, 1.4 * figure.shape.arm)  # above it, neither can reach
        self._stepper: Stepper | None = None
        self._walker = Walker(figure)
        self._heights, self._leans = Pacer(*_CROUCH_PACE), Pacer(*_LEAN_PACE)

    def start(self, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics) -> Pose:
        self._walker.start_here()
        if self._stepper:  # it is standing somewhere already, and the operator's world is brought to it
            return kinematics.configuration.base
        if body is None or placed.keys() & set(FEET):
            return base_under_targets(
                self._anatomy, {role: placed[role] for role in FEET if role in placed}, kinematics
            )
        here = midway([kinematics.pose(leg.end) for leg in self._anatomy.legs])
        return place_of(body) @ here.inverse() @ kinematics.configuration.base

    def plan(self, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics, dt: float) -> Plan:
        actual = [kinematics.pose(leg.end) for leg in self._anatomy.legs]
        stepper = self._stepper = self._stepper or self._first_footing(placed, actual, kinematics)
        if placed.keys() & set(FEET):
            self._follow_foot_targets(stepper, placed)
        elif body and self._settings.steps:
            self._walker.follow(stepper, body, dt)
        footing = stepper.update(kinematics.centre_of_mass(), actual, dt)

        plan = Plan(constraints=[Support(footing.support, footing.margin)], contacts=footing.contacts)
        if kinematics.placement(self._anatomy.chest).translation[2] < self._low_chest:
            plan.constraints.append(self._floor)
        for side, leg in enumerate(self._anatomy.legs):
            # A foot in the air must not be able to drag the one that stands.
            level = Level.CONTACT if side in footing.contacts else Level.REACH
            plan.tasks.append(PoseTask(leg.end, footing.ankles[side], name=ROLES[FEET[side]], level=level))
        if body or footing.is_stepping:
            level = Level.CONTACT if footing.is_stepping else Level.SHAPE if placed else Level.REACH
            plan.tasks.append(CentreOfMassTask(footing.centre, name="centre_of_mass", level=level))
        plan.tasks += (
            self._gesture(body, placed, footing, kinematics, dt) if body else self._poise.tasks(footing.contacts)
        )
        return plan

    def _first_footing(self, placed: dict[int, Pose], actual: list[Pose], kinematics: Kinematics) -> Stepper:
        ankles = [flat_on_floor(self._anatomy, side, ankle) for side, ankle in enumerate(actual)]
        for side, role in enumerate(FEET):
            if role in placed and touches_floor(self._anatomy, side, placed[role]):
                ankles[side] = placed[role]
        return Stepper(self._anatomy, self._settings, ankles, kinematics.centre_of_mass())

    def _follow_foot_targets(self, stepper: Stepper, placed: dict[int, Pose]) -> None:
        for side, role in enumerate(FEET):
            if goal := placed.get(role):
                now = stepper.ankles[side]
                if (
                    not stepper.is_ready
                    or length(goal.position - now.position) + angle_between(goal.rotation, now.rotation) > _MOVED
                ):
                    stepper.step_to(side, goal)

    def _gesture(
        self, body: Body, placed: dict[int, Pose], footing: Footing, kinematics: Kinematics, dt: float
    ) -> list[Task]:
        figure, anatomy, chest = self._figure, self._anatomy, body.poses[CHEST]
        feet, operator = heading(footing.ankles[0].rotation + footing.ankles[1].rotation), heading(chest.rotation)
        tasks = [*figure.head_and_arms_from_chest(body, placed, kinematics, dt), self._posture]
        for task in tasks:
            # Above the trunk, a blocked hand would throw it about. Below it, the arms would be spent as counterweights.
            if isinstance(task, RelativePositionTask):
                task.level, task.weights = Level.SHAPE, _HAND_WEIGHT
            else:
                task.level = Level.POSTURE
        if not placed.keys() & {CHEST, PELVIS}:
            leg = figure.shape.leg
            highest = self._chest_height - _SOFT_KNEES * leg
            if body.grasps:  # steered hands stay in the room, so the elbows would have to make up for a quick drop
                highest = max(highest, kinematics.placement(anatomy.chest).translation[2] - _SOFTENING_SPEED * dt)
            height = clamp(chest.position[2], self._chest_height - _DEEPEST_CROUCH * leg, highest)
            twist = clamp(wrapped(operator - heading(body.poses[PELVIS].rotation)), -_TWIST, _TWIST)
            lean = to_rotation_vector(from_heading(-operator).dot(chest.rotation)) * LEVEL
            if footing.is_stepping:  # on one foot there is no room for the trunk's momentum
                height, lean, twist = self._chest_height - _STEPPING_KNEES * leg, 0 * lean, 0.0
                # Leaning over the foot that bears the weight spares the hips some travel, and the ankles some roll.
                lean[0] = -_STEPPING_LEAN * midway(footing.ankles).inverse().apply(footing.centre)[1] / leg
            position, lean = self._heights.follow(UP * height, dt), self._leans.follow(lean + UP * twist, dt)
            hips = from_heading(feet).dot(from_rotation_vector(lean * _HIP_SHARE))
            target = Pose(position, from_heading(feet + lean[2]).dot(from_rotation_vector(lean * LEVEL)))
            tasks.append(
                PoseTask(anatomy.chest, target, (0.0, 0.0, 1.0), _CHEST_WEIGHT, name="chest", level=Level.SHAPE)
            )
            tasks.append(OrientationTask(anatomy.pelvis, hips, _PELVIS_WEIGHT, level=Level.SHAPE))
        return tasks
