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
    capped,
    from_heading,
    from_rotation_vector,
    heading,
    length,
    to_rotation_vector,
    wrapped,
)
from ik_node.geometry.smoothing import Pacer, clamp, remaining
from ik_node.model.kinematics import Kinematics
from ik_node.model.roles import CHEST, FEET, OUTWARD, PELVIS, ROLES
from ik_node.motion.figure import Figure
from ik_node.motion.plan import Plan
from ik_node.motion.standing import Poise, base_under_targets, flat_on_floor, midway, touches_floor, upright_at
from ik_node.motion.stepping import BalanceSettings, Footing, Stepper
from ik_node.solver.constraints.floor import Floor, FloorPoints
from ik_node.solver.constraints.support import Support
from ik_node.solver.tasks.centre_of_mass import CentreOfMassTask
from ik_node.solver.tasks.frame import OrientationTask, PoseTask, RelativePositionTask
from ik_node.solver.tasks.task import Level, Task

# These are in leg lengths.
_STEP_WHEN, _SETTLE_WHEN = 0.17, 0.03  # how far the operator is from the feet before the first step, and the last
_STRIDE, _SIDE_STRIDE = 0.25, 0.1
_SETTLED, _LEFT_BEHIND = 0.12, 0.8
_FARTHEST_BEHIND = 1.5  # any further, and the operator's lead is forgotten
_DEEPEST_CROUCH, _SOFT_KNEES = 0.6, 0.025
_STEPPING_KNEES, _FOOT_GAP = 0.08, 0.08
_CLEAR_OF_FLOOR = 0.06
# These are in radians.
_TURN_WHEN, _TURN_SETTLE_WHEN, _TURN_PER_STEP = 0.3, 0.08, 0.35
_SETTLED_TURN = 0.15
_STEPPING_LEAN = 0.8  # for each leg length that the weight is to one side
_TWIST = 0.5  # of the chest against the feet

_CROUCH_PACE, _LEAN_PACE = (0.7, 2.5), (1.7, 6.5)  # speed and acceleration, in metres and in radians
_SOFTENING_SPEED = 0.02  # m/s
_PLACE_HALF_LIFE = 1.0  # the operator sways, and only a move that lasts is worth a step
_CALM_TIME, _UPRIGHT, _STANDING = 2.0, 0.95, 0.9  # seconds; the cosine of a lean; a share of the hips' height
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
        self._stance = [
            flat_on_floor(self._anatomy, side, rest.pose(leg.end)) for side, leg in enumerate(self._anatomy.legs)
        ]
        self._stance = [midway(self._stance).inverse() @ ankle for ankle in self._stance]
        for ankle, sole, outward in zip(self._stance, self._anatomy.soles, OUTWARD, strict=True):
            # The narrower it walks, the less far its weight has to shift.
            narrow = _FOOT_GAP * figure.shape.leg - (outward * sole.outline[:, 1]).min()
            ankle.position[1] = outward * min(abs(ankle.position[1]), narrow)
        self._chest_height = float(rest.pose(self._anatomy.chest).position[2])
        radius, parts = _CLEAR_OF_FLOOR * figure.shape.leg, self._anatomy.parts()
        low = [site for part, site in parts.items() if part.endswith(("knee", "hand"))]
        self._floor = Floor([FloorPoints(site, np.zeros((1, 3)), radius) for site in low])
        self._low_chest = max(0.85 * self._chest_height, 1.4 * figure.shape.arm)  # above it, neither can reach
        self._stepper: Stepper | None = None
        self._place: Pose | None = None  # where the operator stands, in the robot's world
        self._operator_world = Pose()
        self._is_walking, self._calm_for = False, 0.0
        self._heights, self._leans = Pacer(*_CROUCH_PACE), Pacer(*_LEAN_PACE)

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
        stepper = self._stepper = self._stepper or self._first_footing(placed, actual, kinematics)
        if placed.keys() & set(FEET):
            self._follow_foot_targets(stepper, placed)
        elif body and self._settings.steps:
            self._follow_operator(stepper, body, dt)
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

    def _follow_operator(self, stepper: Stepper, body: Body, dt: float) -> None:
        leg, here = self._figure.shape.leg, midway(stepper.ankles)
        if self._place is None:
            self._place, self._operator_world = here, here @ _place_of(body).inverse()
        now = self._operator_world @ _place_of(body)
        place = now.toward(self._place, remaining(_PLACE_HALF_LIFE, dt))
        is_busy = (
            body.poses[CHEST].rotation[2, 2] < _UPRIGHT
            or body.poses[PELVIS].position[2] < _STANDING * self._figure.shape.hip_height
        )
        is_busy = is_busy or (
            length(now.position - place.position) > _SETTLED * leg
            or angle_between(now.rotation, place.rotation) > _SETTLED_TURN
        )
        self._calm_for = 0.0 if is_busy else self._calm_for + dt
        there, lead = place, place.position - here.position
        if length(lead) > _FARTHEST_BEHIND * leg:
            lead = capped(lead, _FARTHEST_BEHIND * leg)
            there = Pose(here.position + lead, place.rotation)
            self._operator_world = Pose(there.position - place.position) @ self._operator_world
        self._place = there
        if not stepper.is_ready:
            return
        # A step takes seconds and the whole trunk, so it waits while the operator is busy near by.
        if self._calm_for <= _CALM_TIME and length(lead) <= _LEFT_BEHIND * leg:
            self._is_walking = False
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


def _place_of(body: Body) -> Pose:
    """Between the operator's feet, facing as their hips do."""
    left, right = (body.poses[foot].position for foot in FEET)
    return upright_at(Pose(0.5 * (left + right), body.poses[PELVIS].rotation))
