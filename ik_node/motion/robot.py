"""The robot behaviour: make the operator's gestures, and never leave static balance."""

import numpy as np

from ik_node.body.body import Body
from ik_node.errors import ModelError
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import UP, angle_between, capped, from_heading, heading, length, wrapped
from ik_node.geometry.smoothing import clamp, remaining
from ik_node.model.kinematics import Kinematics
from ik_node.model.roles import CHEST, FEET, OUTWARD, PELVIS, ROLES
from ik_node.motion.figure import Figure
from ik_node.motion.plan import Plan
from ik_node.motion.standing import Poise, base_under_targets, flat_on_floor, midway, touches_floor, upright_at
from ik_node.motion.stepping import BalanceSettings, Footing, Stepper
from ik_node.solver.constraints.floor import Floor, FloorPoints
from ik_node.solver.constraints.support import Support
from ik_node.solver.tasks.centre_of_mass import CentreOfMassTask
from ik_node.solver.tasks.frame import OrientationTask, PoseTask
from ik_node.solver.tasks.task import Level, Task

# These are in leg lengths.
_STEP_WHEN, _SETTLE_WHEN = 0.17, 0.03  # how far the operator is from the feet before the first step, and the last
_STRIDE, _SIDE_STRIDE = 0.25, 0.12
_FARTHEST_BEHIND = 1.5  # any further, and the operator's lead is forgotten
_DEEPEST_CROUCH, _SOFT_KNEES = 0.6, 0.025
_CLEAR_OF_FLOOR = 0.06
# These are in radians.
_TURN_WHEN, _TURN_SETTLE_WHEN, _TURN_PER_STEP = 0.3, 0.08, 0.35
_TWIST = 0.5  # of the chest against the feet

_PLACE_HALF_LIFE = 0.4  # the operator sways, and only a move that lasts is worth a step
_CHEST_WEIGHT, _PELVIS_WEIGHTS = 0.15, (0.1, 0.05, 0.1)
_MOVED = 0.001  # metres or radians by which a foot's link target must change to lift it


class RobotBehaviour:
    def __init__(self, figure: Figure, settings: BalanceSettings) -> None:
        if not figure.model.tree.mass:
            raise ModelError("the robot profile needs masses to balance, and this URDF has no <inertial>")
        self._figure, self._anatomy, self._settings = figure, figure.anatomy, settings
        self._poise = Poise(figure)
        rest = figure.model.kinematics(figure.rest)
        self._stance = [
            flat_on_floor(self._anatomy, side, rest.pose(leg.end)) for side, leg in enumerate(self._anatomy.legs)
        ]
        self._stance = [midway(self._stance).inverse() @ ankle for ankle in self._stance]
        self._chest_height = float(rest.pose(self._anatomy.chest).position[2])
        radius, parts = _CLEAR_OF_FLOOR * figure.shape.leg, self._anatomy.parts()
        low = [site for part, site in parts.items() if part.endswith(("knee", "hand"))]
        self._floor = Floor([FloorPoints(site, np.zeros((1, 3)), radius) for site in low])
        self._stepper: Stepper | None = None
        self._place: Pose | None = None  # where the operator stands, in the robot's world
        self._operator_world = Pose()
        self._is_walking = False

    def start(self, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics) -> Pose:
        self._place = None
        if self._stepper:  # it is standing somewhere already, and the operator's world is brought to it
            return kinematics.configuration.base
        if body is None or placed.keys() & set(FEET):
            return base_under_targets(
                self._anatomy, {role: placed[role] for role in FEET if role in placed}, kinematics
            )
        here = midway([kinematics.pose(leg.end) for leg in self._anatomy.legs])
        return _place_of(body) @ here.inverse() @ kinematics.configuration.base

    def plan(self, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics, dt: float) -> Plan:
        actual = [kinematics.pose(leg.end) for leg in self._anatomy.legs]
        stepper = self._stepper = self._stepper or self._first_footing(placed, actual)
        if placed.keys() & set(FEET):
            self._follow_foot_targets(stepper, placed)
        elif body and self._settings.steps:
            self._follow_operator(stepper, body, dt)
        footing = stepper.update(kinematics.centre_of_mass(), actual, dt)

        plan = Plan(constraints=[Support(footing.support, footing.margin), self._floor], contacts=footing.contacts)
        for side, leg in enumerate(self._anatomy.legs):
            # A foot in the air must not be able to drag the one that stands.
            level = Level.CONTACT if side in footing.contacts else Level.REACH
            plan.tasks.append(PoseTask(leg.end, footing.ankles[side], name=ROLES[FEET[side]], level=level))
        if body or footing.is_stepping:
            level = Level.CONTACT if footing.is_stepping else Level.SHAPE if placed else Level.REACH
            plan.tasks.append(CentreOfMassTask(footing.centre, name="centre_of_mass", level=level))
        plan.tasks += self._gesture(body, placed, footing, kinematics) if body else self._poise.tasks(footing.contacts)
        return plan

    def _first_footing(self, placed: dict[int, Pose], actual: list[Pose]) -> Stepper:
        ankles = [flat_on_floor(self._anatomy, side, ankle) for side, ankle in enumerate(actual)]
        for side, role in enumerate(FEET):
            if role in placed and touches_floor(self._anatomy, side, placed[role]):
                ankles[side] = placed[role]
        return Stepper(self._anatomy, self._settings, ankles)

    def _follow_foot_targets(self, stepper: Stepper, placed: dict[int, Pose]) -> None:
        for side, role in enumerate(FEET):
            if goal := placed.get(role):
                now = stepper.ankles[side]
                if (
                    not stepper.is_ready
                    or length(goal.position - now.position) + angle_between(goal.rotation, now.rotation) > _MOVED
                ):
                    stepper.step_to(side, goal)

    def _follow_operator(self, stepper: Stepper, body: Body, dt: float) -> None:
        leg, here = self._figure.shape.leg, midway(stepper.ankles)
        if self._place is None:
            self._place, self._operator_world = here, here @ _place_of(body).inverse()
        place = (self._operator_world @ _place_of(body)).toward(self._place, remaining(_PLACE_HALF_LIFE, dt))
        lead = capped(place.position - here.position, _FARTHEST_BEHIND * leg)
        there = self._place = Pose(here.position + lead, place.rotation)
        self._operator_world = Pose(there.position - place.position) @ self._operator_world
        if not stepper.is_ready:
            return
        steps = [self._next_step(stepper.ankles, side, there) for side in (0, 1)]
        near, turned = (_SETTLE_WHEN, _TURN_SETTLE_WHEN) if self._is_walking else (_STEP_WHEN, _TURN_WHEN)
        gains = [
            max(
                length(step.position - now.position) / (near * leg), angle_between(step.rotation, now.rotation) / turned
            )
            for step, now in zip(steps, stepper.ankles, strict=True)
        ]
        is_far = length(lead) > near * leg or angle_between(there.rotation, here.rotation) > turned
        self._is_walking = max(gains) > 1 if self._is_walking else is_far
        if self._is_walking:
            side = int(np.argmax(gains))
            stepper.step_to(side, steps[side])

    def _next_step(self, ankles: list[Pose], side: int, there: Pose) -> Pose:
        """As near to its place at `there` as one step can get, without closing on the other foot."""
        leg, outward = self._figure.shape.leg, OUTWARD[side]
        beside = ankles[1 - side] @ self._stance[1 - side].inverse() @ self._stance[side]
        (ahead, aside, _), turn = beside.inverse() @ there @ self._stance[side]
        opening = clamp(outward * heading(turn), 0, _TURN_PER_STEP)
        ahead = clamp(ahead, -_STRIDE * leg, _STRIDE * leg)
        aside = clamp(outward * aside, 0, _SIDE_STRIDE * leg)
        return beside @ Pose(np.array([ahead, outward * aside, 0]), from_heading(outward * opening))

    def _gesture(self, body: Body, placed: dict[int, Pose], footing: Footing, kinematics: Kinematics) -> list[Task]:
        figure, anatomy, chest = self._figure, self._anatomy, body.poses[CHEST]
        feet, operator = heading(footing.ankles[0].rotation + footing.ankles[1].rotation), heading(chest.rotation)
        tasks = figure.head_and_arms_from_chest(body, placed, kinematics)
        if not placed.keys() & {CHEST, PELVIS}:
            leg = figure.shape.leg
            height = clamp(
                chest.position[2], self._chest_height - _DEEPEST_CROUCH * leg, self._chest_height - _SOFT_KNEES * leg
            )
            twist = clamp(wrapped(operator - heading(body.poses[PELVIS].rotation)), -_TWIST, _TWIST)
            target = Pose(UP * height, from_heading(feet + twist - operator).dot(chest.rotation))
            tasks.append(
                PoseTask(anatomy.chest, target, (0.0, 0.0, 1.0), _CHEST_WEIGHT, name="chest", level=Level.SHAPE)
            )
            tasks.append(OrientationTask(anatomy.pelvis, from_heading(feet), _PELVIS_WEIGHTS, level=Level.SHAPE))
        return [*tasks, figure.posture]


def _place_of(body: Body) -> Pose:
    """Between the operator's feet, facing as their hips do."""
    left, right = (body.poses[foot].position for foot in FEET)
    return upright_at(Pose((left + right) / 2, body.poses[PELVIS].rotation))
