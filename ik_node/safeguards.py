"""What a step may not do, whatever the tasks ask: its constraints, its joint ranges and its pace."""

import math

import numpy as np

from ik_node.control import FOLLOWING, Control, Phase
from ik_node.goals import Goal
from ik_node.model.hands import hand_sites, palm_sites
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model
from ik_node.model.proportions import has_human_build
from ik_node.motion.approach import Approach
from ik_node.motion.clearance import Clearance
from ik_node.motion.profile import Profile
from ik_node.motion.rest import unflipped_ranges
from ik_node.planner import Leader, Plan
from ik_node.rig.rig import LAYER
from ik_node.settings import Settings
from ik_node.solver.bounds import APPROACH, Ranges
from ik_node.solver.constraints.constraint import Constraint
from ik_node.solver.constraints.hand_speed import HandSpeedLimit
from ik_node.solver.inertia import Inertia, Reachable
from ik_node.solver.solver import TOP_TASK_SPEED

# rad/s of the hips and the waist while a standing robot follows targets: when only solved, and when commanded. Near the
# end of its reach a slow hand takes a quick lunge, whose momentum static balance does not see.
_REACHING_SPEEDS = 1.5, 0.5
_WALKING_WAIST = 2.0  # rad/s, of a robot that walks. A trunk that is thrown about would topple it.
_WALKING_KNEES = 0.45  # radians, the least bend of a robot that walks
_WALKING_HANDS = 0.95  # of their top speed, for a robot that walks and so adds its own
_RETURN_SPEED = 0.3  # rad/s, of an engaged robot's joint that is outside its narrowed range


class Safeguards:
    """Works out the limits of each step from the plan, the profile and the control."""

    def __init__(self, model: Model, settings: Settings, profile: Profile) -> None:
        self._model, self._profile, self._blend = model, profile, settings.command.blend
        self.clearance = Clearance(model, settings.collision, profile.remeasure_after)
        # People touch themselves, but a robot's shape must not, even as an avatar.
        is_robot_shaped = bool(model.anatomy and not has_human_build(model))
        self.avoids_itself = profile.always_avoids_itself or is_robot_shaped
        # Its motion trains controllers, so it keeps the speeds that its URDF really gives.
        self._stated_speeds = model.limits.stated_speed if is_robot_shaped and not profile.limits_speed else None
        if profile.always_avoids_itself:  # fit the capsules now, and not in the middle of a control loop
            _ = self.clearance.from_itself, self.clearance.from_obstacles
        walks = settings.command.steps and model.floating
        hands = (
            (palm_sites(model), _WALKING_HANDS * settings.hand_speed)
            if walks
            else (hand_sites(model), settings.hand_speed)
        )
        self._hand_speed = HandSpeedLimit(*hands) if profile.limits_speed else None
        # An avatar's link targets are taken as given, so they may bend an elbow either way.
        arms, legs = (model.anatomy.arms, model.anatomy.legs) if model.anatomy else ((), ())
        limbs = (), legs + (arms if profile.least_bend else ()), legs + arms
        self._ranges = [unflipped_ranges(model, each, profile.least_bend) for each in limbs]  # by leader
        if walks:  # the reference must not stand taller than the robot will
            lower, upper = unflipped_ranges(model, legs, _WALKING_KNEES)
            self._ranges = [(np.maximum(own[0], lower), np.minimum(own[1], upper)) for own in self._ranges]
        hips = [joint for leg in legs for joint in leg.joints[: leg.joints.index(leg.hinge)]]
        self._carrying = [*hips, *model.anatomy.spine_joints] if model.anatomy else []  # the trunk
        self._approach: Approach | None = None
        is_free = model.floating and settings.rig.root == "free"
        self._free_pelvis = model.anatomy.pelvis if model.anatomy and is_free else None
        self._inertia: Inertia | None = None

    def limits(
        self, plan: Plan, control: Control, kinematics: Kinematics, dt: float
    ) -> tuple[list[Constraint], Ranges, float, Reachable | None]:
        """The constraints, the joint ranges, the top speed of any task in m/s, and where the pelvis can get to."""
        constraints, ranges = self._constraints(plan), self._narrowed(plan, control, kinematics, dt)
        if support := plan.goals.support:  # a step is planned to be slow enough, but a reach is not
            constraints.append(support.capturable(kinematics, dt) if plan.targets else support)
        if self._hand_speed is None:
            return constraints, ranges, math.inf, self._reachable(plan, kinematics, dt)
        # An operator's gestures are paced before they become tasks.
        task_speed = TOP_TASK_SPEED if plan.targets or plan.leader is not Leader.OPERATOR else math.inf
        if control.engagement:
            occasion = control.engagement.number, plan.leader, plan.targets
            if not (self._approach and self._approach.occasion == occasion):
                self._approach = Approach(self._model, occasion)
            seconds = math.inf if control.phase is Phase.HOMING else self._blend
            task_speed = min(task_speed, self._approach.task_speed(seconds, kinematics, ranges[0] < ranges[1], dt))
        return constraints + self._hand_speed.constraints(kinematics, dt), ranges, task_speed, None

    def static_limits(self, plan: Plan, kinematics: Kinematics) -> tuple[list[Constraint], Ranges]:
        """Those that hold for a pose that is taken up at once."""
        support = [plan.goals.support] if plan.goals.support else []
        pelvis = self._pelvis_goal(plan)
        self._inertia = Inertia(pelvis.site, pelvis.target) if pelvis else None
        return self._constraints(plan) + support, self._narrowed(plan, FOLLOWING, kinematics, 0.0)

    def _reachable(self, plan: Plan, kinematics: Kinematics, dt: float) -> Reachable | None:
        pelvis = self._pelvis_goal(plan)
        if pelvis and self._inertia:
            return self._inertia.reachable(pelvis.target, kinematics, dt)
        self._inertia = Inertia(pelvis.site, pelvis.target) if pelvis else None
        return None

    def _pelvis_goal(self, plan: Plan) -> Goal | None:
        """The operator's, if it places a free body. A link target is taken as given, whatever that does."""
        goals = () if plan.targets else plan.goals.poses
        return next((goal for goal in goals if goal.site is self._free_pelvis and goal.priority.position), None)

    def _constraints(self, plan: Plan) -> list[Constraint]:
        constraints = [*plan.goals.constraints, *plan.goals.floor]
        if self._profile.always_avoids_itself or (self.avoids_itself and plan.leader is Leader.OPERATOR):
            constraints += self.clearance.from_itself
        return constraints + self.clearance.from_obstacles

    def _narrowed(self, plan: Plan, control: Control, kinematics: Kinematics, dt: float) -> Ranges:
        """Every narrowing of the model's ranges. A joint is put in place by closing its range there."""
        goals, now = plan.goals, kinematics.configuration.positions
        speeds = self._stated_speeds if plan.leader is Leader.OPERATOR and dt else None
        reaches = dt and plan.targets and goals.support and len(goals.contacts) == 2
        if not (reaches or goals.fixed or goals.slowed or control.engagement or speeds is not None):
            return self._ranges[plan.leader]
        lower, upper = (bound.copy() for bound in self._ranges[plan.leader])
        fixed = goals.fixed
        if engagement := control.engagement:
            lower, upper = np.minimum(lower, now + _RETURN_SPEED * dt), np.maximum(upper, now - _RETURN_SPEED * dt)
            measured = np.where(np.isfinite(control.measured), control.measured, now) if control.measured else now
            fixed = fixed | {joint: now[joint] for joint in self._idle_joints(plan, control)}
            fixed |= {joint: measured[joint] for joint in set(range(len(now))).difference(engagement.joints)}
        lower[list(fixed)] = upper[list(fixed)] = list(fixed.values())
        room = np.full(len(now), np.inf) if speeds is None else speeds * (dt / APPROACH)
        if reaches:
            room[self._carrying] = _REACHING_SPEEDS[bool(engagement)] * dt / APPROACH
        if control.walk.stance and self._model.anatomy:
            waist = list(self._model.anatomy.spine_joints)
            room[waist] = np.minimum(room[waist], _WALKING_WAIST * dt / APPROACH)
        for joint, speed in goals.slowed.items():
            room[joint] = min(room[joint], speed * dt / APPROACH)
        return np.minimum(np.maximum(lower, now - room), upper), np.maximum(np.minimum(upper, now + room), lower)

    def _idle_joints(self, plan: Plan, control: Control) -> list[int]:
        """Those of each arm, and of the neck, that nothing asks anything of. A real robot's stay where they are."""
        anatomy, tree = self._model.anatomy, self._model.tree
        if anatomy is None or plan.leader is Leader.OPERATOR or control.phase is Phase.HOMING or LAYER in plan.targets:
            return []
        asked = {above - 2 for body in plan.goals.owners() for above in tree.ancestry(body)}
        limbs = (*(arm.joints for arm in anatomy.arms), anatomy.neck_joints)
        return [joint for joints in limbs if asked.isdisjoint(joints) for joint in joints]
