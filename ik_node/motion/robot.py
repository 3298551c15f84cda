"""The robot behaviour: make the operator's gestures, and never leave static balance."""

import numpy as np

from ik_node.control import FOLLOWING, Control
from ik_node.errors import ModelError
from ik_node.geometry.leeway import Leeway
from ik_node.geometry.place import Place
from ik_node.geometry.pose import Pose
from ik_node.geometry.rate_limiter import RateLimiter
from ik_node.geometry.rotations import (
    LEVEL,
    ORIGIN,
    UP,
    Vector,
    angle_between,
    from_heading,
    from_rotation_vector,
    heading,
    length,
    to_rotation_vector,
    wrap_angle,
)
from ik_node.geometry.smoothing import clamp
from ik_node.goals import Goal, Goals, Owner, Way
from ik_node.model.feet import stands_flat
from ik_node.model.kinematics import Kinematics
from ik_node.model.roles import CHEST, FEET, HANDS, PELVIS, ROLES
from ik_node.model.tree import body_moved_by, from_se3
from ik_node.motion.behaviour import Behaviour
from ik_node.motion.clearance import capsules_of
from ik_node.motion.feet.biped import ankle_rolls
from ik_node.motion.feet.destination import Destination, Settling, place_of
from ik_node.motion.feet.lookout import Lookout
from ik_node.motion.feet.static_gait import StaticGait
from ik_node.motion.feet.stepping import BalanceSettings, Footing, Stepper
from ik_node.motion.humanoid import HumanoidGoals
from ik_node.motion.priorities import rocking
from ik_node.motion.standing import Standing, base_under_targets, flat_on_floor, midway
from ik_node.motion.stooping import Haste, Stoop, can_bow
from ik_node.operator.body import Body
from ik_node.solver.constraints.constraint import Constraint
from ik_node.solver.constraints.floor import FloorHulls, FloorPoints
from ik_node.solver.constraints.joint_reserve import JointReserve
from ik_node.solver.constraints.support import Support
from ik_node.solver.tasks.centre_of_mass import CentreOfMassTask
from ik_node.solver.tasks.task import EXACT, HINT, Level

# These are in leg lengths.
_DEEPEST_CROUCH, _SOFT_KNEES = 0.6, 0.025
_STEPPING_KNEES, _READY_KNEES = 0.08, 0.035  # the second is for a robot that walks, whose knees never straighten
_KNEE_RADIUS = 0.06
_CLEAR_OF_FLOOR, _CLEAR_IN_A_STOOP = 0.02, 0.12  # a robot that walks stoops lower than its solved pose, by half of that
# These are in radians.
_STEPPING_LEAN = 0.8  # for each leg length that the weight is to one side
_HIP_RESERVE = 0.2  # for a robot that walks, which cannot balance with a hip on its stop
_TWIST = 0.5  # of the chest against the feet

_SURELY_MOVED = 0.35, 1.1  # leg lengths and radians: the most that a lean or a twist moves the estimated feet
_CROUCH_PACE, _LEAN_PACE = (0.7, 2.5), (1.7, 6.5)  # speed and acceleration, in metres and in radians
_SOFTENING_SPEED = 0.02  # m/s
_REACHING_KNEES = 0.5  # rad/s, as the hips'. Quicker ones run the ankles into their stops, and it stumbles backward.
_HIP_SHARE = np.array([0.2, 0.7, 0.0])  # of the chest's roll, pitch and twist
_REMEMBERED = 2.0  # seconds for which an obstacle that was in the way is still named
_EDGE_GIVE = 0.0008  # metres by which the edge of a rocking sole may sink
_MOVED = 0.001  # metres or radians by which a foot's link target must change to lift it, or the stance to count


class RobotBehaviour(Behaviour):
    """It stands, crouches and leans as the operator does, and steps after them with its weight over one foot.

    A commanded robot walks on the command tick instead. This one then only stands, wherever that one has got to.
    """

    def __init__(self, humanoid: HumanoidGoals, settings: BalanceSettings, travels: bool) -> None:
        """With `travels`, it goes after the operator: by its own static steps, or walked by the controller."""
        if not humanoid.model.tree.mass:
            raise ModelError("the robot profile needs masses to balance, and this URDF has no <inertial>")
        self._humanoid = humanoid
        self._anatomy = humanoid.anatomy
        self._settings = settings
        self._travels = travels
        self._standing = Standing(humanoid.model, self._anatomy)
        self._chest_height = float(humanoid.at_rest["chest"].position[2])
        self._crouched = self._chest_height - _DEEPEST_CROUCH * humanoid.shape.leg
        self._floor = _above_floor(humanoid, _CLEAR_OF_FLOOR)
        self._stooping_floor = _above_floor(humanoid, _CLEAR_IN_A_STOOP)
        hips = [joint for leg in self._anatomy.legs for joint in leg.joints[: leg.joints.index(leg.hinge)]]
        self._hip_reserve = JointReserve(humanoid.model, hips, _HIP_RESERVE)
        self._ankles_roll = [ankle_rolls(humanoid.model, leg) for leg in self._anatomy.legs]
        self._can_bow = can_bow(humanoid.model, humanoid.shape)
        self._haste = Haste()
        self._low_chest = max(0.85 * self._chest_height, 1.4 * humanoid.shape.arm)  # above it, neither can reach
        self._stepper: Stepper | None = None
        self._control = FOLLOWING
        self._lookout: Lookout | None = None
        self._was_at_work = False
        self._obstacle = ""
        self._unhindered = 0.0  # seconds
        self._gait = StaticGait(humanoid)
        self._destination = Destination(humanoid.shape.leg)
        self._settling = Settling(humanoid.shape)
        self._heights, self._leans = RateLimiter(*_CROUCH_PACE), RateLimiter(*_LEAN_PACE)

    def start(self, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics) -> Pose:
        self._destination, self._settling = Destination(self._humanoid.shape.leg), Settling(self._humanoid.shape)
        if self._stepper or (body and self._control.is_placed):  # the operator's world is brought to where it stands
            return kinematics.configuration.base
        if body is None or placed.keys() & set(FEET):
            return base_under_targets(
                self._anatomy, {role: placed[role] for role in FEET if role in placed}, kinematics
            )
        here = midway([kinematics.pose(leg.end) for leg in self._anatomy.legs])
        return place_of(body).pose() @ here.inverse() @ kinematics.configuration.base

    def take_control(self, control: Control, kinematics: Kinematics) -> Pose | None:
        self._control = control
        if not control.walk.stance:
            return None
        there = Place(complex(*control.walk.stance[:2]), control.walk.stance[2]).pose()
        here = midway(
            self._stepper.ankles if self._stepper else [kinematics.pose(leg.end) for leg in self._anatomy.legs]
        )
        if not _has_moved(here, there):
            return None
        motion = there @ here.inverse()
        if self._stepper:
            self._stepper.carry(motion)
        return motion

    def add_goals(
        self, goals: Goals, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics, dt: float
    ) -> None:
        stepper = self._stepper = self._stepper or self._first_footing(placed, kinematics)
        is_walking = self._control.walk.is_walking
        if self._travels:
            # A hand's target is in the world, so a real robot must not be walked away from it by its operator.
            is_at_work = bool(self._control.engagement) and not placed.keys().isdisjoint(HANDS)
            if is_at_work and not self._was_at_work:
                self._destination = Destination(self._humanoid.shape.leg)
            self._was_at_work = is_at_work
            leeway = self._leeway(stepper, kinematics)
            goals.destination = self._where_to(None if is_at_work else body, stepper, leeway, dt)
            goals.way = Way(leeway, self._in_the_way(dt))
        if placed.keys() & set(FEET):
            self._follow_foot_targets(stepper, placed)
        elif body and self._settings.steps:
            self._gait.follow(stepper, self._settling)
        footing = stepper.update(kinematics, dt)

        goals.support = Support(footing.support, footing.margin)
        goals.contacts = footing.contacts
        chest_height = float(kinematics.placement(self._anatomy.chest).translation[2])
        if chest_height < self._low_chest:
            goals.floor += self._stooping_floor if self._control.walk.stance and not placed else self._floor
            goals.constraints += [self._hip_reserve] if self._control.walk.stance else []
        for side in (0, 1):
            self._add_foot(goals, footing, side)
        if body or footing.is_stepping:
            level = Level.CONTACT if footing.is_stepping else Level.SHAPE if placed else Level.REACH
            tolerance = HINT if self._control.engagement else EXACT  # a real robot's is wherever its load needs it
            goals.tasks.append(
                CentreOfMassTask(footing.centre, name="centre_of_mass", level=level, tolerance=tolerance)
            )
        if placed and self._control.engagement and not (footing.is_stepping or placed.keys() & set(FEET)):
            goals.slowed |= {leg.hinge: _REACHING_KNEES for leg in self._anatomy.legs}
        if body is None:
            self._standing.add_goals(goals)
            return
        for hand in self._humanoid.steady_hands if footing.is_stepping or is_walking else ():
            hand.let_go(dt)
        stoop = Stoop.of(body, self._humanoid.shape, self._crouched, self._haste.calm(body, dt))
        goals.poses += self._humanoid.from_chest(stoop.reaching(body, chest_height), placed, kinematics, dt)
        if placed.keys().isdisjoint((CHEST, PELVIS)):
            goals.poses += self._trunk(body, stoop, footing, kinematics, dt)
        goals.posture = self._humanoid.posture

    def _add_foot(self, goals: Goals, footing: Footing, side: int) -> None:
        name, site, target = ROLES[FEET[side]], self._anatomy.legs[side].end, footing.ankles[side]
        priorities, is_planted = self._humanoid.priorities, side in footing.contacts
        priority = priorities.planted_foot if is_planted else priorities.lifted_foot
        if self._control.walk.stance:  # a robot that walks puts its feet where it needs them
            name, priority = "", priority._replace(tolerance=HINT)
        elif is_planted and not self._ankles_roll[side]:
            sole = self._anatomy.soles[side]
            goals.floor.append(FloorPoints(site, sole.outline, -_EDGE_GIVE))
            site, target, priority = site.moved(Pose(sole.centre)), target @ Pose(sole.centre), rocking(priority)
        goals.poses.append(Goal(name, site, target, priority, Owner.BALANCE))

    def _where_to(self, body: Body | None, stepper: Stepper, leeway: Leeway | None, dt: float) -> Place | None:
        """Where a robot that walks should go, or None while that may be only an error in the operator's estimate."""
        here, control = stepper.place, self._control
        there = self._destination.update(body, here, control, leeway, dt)
        if body is None:
            return there
        self._settling.update(body, there, dt)
        away = abs(there.point - here.point) / self._humanoid.shape.leg
        turned = wrap_angle(there.heading - here.heading)
        is_sure = away > _SURELY_MOVED[0] or abs(turned) > _SURELY_MOVED[1] or all(body.tracked[foot] for foot in FEET)
        return (
            there
            if is_sure or self._settling.is_calm or control.walk.is_walking or any(control.walk.velocity)
            else None
        )

    def _leeway(self, stepper: Stepper, kinematics: Kinematics) -> Leeway | None:
        if not (obstacles := self._control.obstacles):
            return None
        self._lookout = self._lookout or Lookout(self._humanoid.model)
        return self._lookout.leeway(obstacles, kinematics, stepper.place, self._control.walk.is_walking)

    def _in_the_way(self, dt: float) -> str:
        """The obstacle that has held the destination back of late."""
        self._unhindered = 0.0 if self._destination.obstacle else self._unhindered + dt
        self._obstacle = self._destination.obstacle or self._obstacle
        return self._obstacle if self._unhindered < _REMEMBERED else ""

    def _first_footing(self, placed: dict[int, Pose], kinematics: Kinematics) -> Stepper:
        actual = [kinematics.pose(leg.end) for leg in self._anatomy.legs]
        ankles = [flat_on_floor(self._anatomy, side, ankle) for side, ankle in enumerate(actual)]
        for side, role in enumerate(FEET):
            if role in placed and stands_flat(self._anatomy, side, placed[role]):
                ankles[side] = placed[role]
        return Stepper(self._anatomy, self._settings, ankles, kinematics.centre_of_mass())

    def _follow_foot_targets(self, stepper: Stepper, placed: dict[int, Pose]) -> None:
        for side, role in enumerate(FEET):
            if (goal := placed.get(role)) and (not stepper.is_ready or _has_moved(stepper.ankles[side], goal)):
                stepper.step_to(side, goal)

    def _trunk(self, body: Body, stoop: Stoop, footing: Footing, kinematics: Kinematics, dt: float) -> list[Goal]:
        """The chest takes the operator's height, lean and twist, over the robot's own feet."""
        left, right = footing.ankles
        feet = heading(left.rotation + right.rotation)
        if footing.is_stepping:  # on one foot there is no room for the trunk's momentum
            leg = self._humanoid.shape.leg
            height = self._chest_height - _STEPPING_KNEES * leg
            # Leaning over the foot that bears the weight spares the hips some travel, and the ankles some roll.
            x, y, _ = (footing.centre - (left.position + right.position) / 2).tolist()
            aside = Place(heading=feet).offset_to(complex(x, y)).imag
            lean = np.array((-_STEPPING_LEAN * aside / leg, 0.0, 0.0))
        else:
            height, lean = self._operators_height(body, kinematics, dt), _lean_and_twist(body)
            if self._can_bow:
                height, lean = stoop.trunk(height, lean)
        position = self._heights.follow(UP * height, dt)
        lean = self._leans.follow(lean, dt)
        hips = Pose(rotation=from_heading(feet).dot(from_rotation_vector(lean * _HIP_SHARE)))
        target = Pose(position, from_heading(feet + lean[2]).dot(from_rotation_vector(lean * LEVEL)))
        anatomy, priorities = self._anatomy, self._humanoid.priorities
        return [
            Goal("chest", anatomy.chest, target, priorities.stiff_chest[0]),
            Goal("", anatomy.pelvis, hips, priorities.stiff_pelvis[0]),
        ]

    def _operators_height(self, body: Body, kinematics: Kinematics, dt: float) -> float:
        """Of the chest, as far as the knees can follow it."""
        leg = self._humanoid.shape.leg
        highest = self._chest_height - (_READY_KNEES if self._control.walk.stance else _SOFT_KNEES) * leg
        if body.grasps:  # steered hands stay in the room, so the elbows would have to make up for a quick drop
            highest = max(highest, kinematics.placement(self._anatomy.chest).translation[2] - _SOFTENING_SPEED * dt)
        return clamp(body.poses[CHEST].position[2], self._crouched, highest)


def _above_floor(humanoid: HumanoidGoals, leg_lengths: float) -> list[Constraint]:
    """For all but the shins and the feet. A hand that touched the floor would push a stooping robot over."""
    anatomy, tree = humanoid.anatomy, humanoid.model.tree
    margin, knee = leg_lengths * humanoid.shape.leg, _KNEE_RADIUS * humanoid.shape.leg
    knees = {body_moved_by(leg.hinge) for leg in anatomy.legs}
    hulls = FloorHulls(
        tree, (body for body in tree.moving_bodies if knees.isdisjoint(tree.ancestry(body))), 2 * knee, margin
    )
    constraints: list[Constraint] = [
        hulls,
        *(FloorPoints(leg.middle, np.zeros((1, 3)), knee) for leg in anatomy.legs),
    ]
    capsules = capsules_of(humanoid.model)
    for hand in (arm.end for arm in anatomy.arms):
        if (
            hulls.bodies.issuperset(tree.pinocchio.subtrees[hand.body])
            and not tree.description.missing_collision_meshes
        ):
            continue  # or else its capsules know more of its size than its hulls do
        own = capsules.bodies == hand.body
        ends = from_se3(hand.placement).inverse().apply(capsules.ends[own].reshape(-1, 3))
        constraints.append(FloorPoints(hand, np.vstack([ORIGIN, ends]), margin + capsules.radii[own].max(initial=0)))
    return constraints


def _lean_and_twist(body: Body) -> Vector:
    """The chest's roll and pitch as it faces, and its turn from the pelvis, in radians."""
    chest = body.poses[CHEST].rotation
    facing = heading(chest)
    roll, pitch, _ = to_rotation_vector(from_heading(-facing).dot(chest)).tolist()
    return np.array((roll, pitch, clamp(wrap_angle(facing - heading(body.poses[PELVIS].rotation)), -_TWIST, _TWIST)))


def _has_moved(start: Pose, end: Pose) -> bool:
    return length(end.position - start.position) + angle_between(end.rotation, start.rotation) > _MOVED
