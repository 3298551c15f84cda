"""What a step may not do, whatever the tasks ask: its constraints, its joint ranges and its pace."""

import math

import numpy as np

from ik_node.config.profile import Legs, Profile
from ik_node.control import FOLLOWING, Control, Phase
from ik_node.geometry.pose import Pose
from ik_node.model.kinematics import Kinematics
from ik_node.model.tree import Site, joint_moving
from ik_node.motion.approach import Approach
from ik_node.motion.clearance import Clearance
from ik_node.motion.rest import unflipped_ranges
from ik_node.planner import Leader, Plan
from ik_node.rig.rig import LAYER
from ik_node.solver.bounds import APPROACH, Ranges
from ik_node.solver.constraints.constraint import Constraint
from ik_node.solver.constraints.hand_speed import HandSpeedLimit
from ik_node.solver.inertia import Inertia, Reachable
from ik_node.solver.solver import TOP_TASK_SPEED

# rad/s of the hips and the waist while a standing robot follows targets: when only solved, and when commanded. Near the
# end of its reach a slow hand takes a quick lunge, whose momentum static balance does not see.
_REACHING_SPEEDS = 1.5, 0.5
_WALKING_WAIST = 2.0  # rad/s, of a robot that walks. A trunk that is thrown about would topple it.
_RETURN_SPEED = 0.3  # rad/s, of an engaged robot's joint that is outside its narrowed range


class Safeguards:
    """Works out the limits of each step from the plan, the profile and the control."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._model = model = profile.model
        self.clearance = Clearance(model, profile.settings.collision, profile.remeasure_after)
        if profile.always_avoids_itself:  # fit the capsules now, and not in the middle of a control loop
            _ = self.clearance.from_itself, self.clearance.from_obstacles
        self._hand_speed = HandSpeedLimit(profile.pace.hands, profile.pace.hand_speed) if profile.pace else None
        arms, legs = (model.anatomy.arms, model.anatomy.legs) if model.anatomy else ((), ())
        knees = dict.fromkeys(legs, profile.least_knee_bend)
        limbs = knees | dict.fromkeys(arms, profile.least_bend)
        self._ranges = {
            Leader.NOTHING: unflipped_ranges(model, knees if profile.legs is Legs.WALKING else {}),
            # An avatar's link targets are taken as given, so they may bend an elbow either way.
            Leader.TARGETS: unflipped_ranges(model, limbs if profile.pace else knees),
            Leader.OPERATOR: unflipped_ranges(model, limbs),
        }
        hips = [joint for leg in legs for joint in leg.joints[: leg.joints.index(leg.hinge)]]
        self._carrying = [*hips, *model.anatomy.spine_joints] if model.anatomy else []  # the trunk
        self._approach: Approach | None = None
        is_free = model.floating and profile.settings.rig.root == "free"
        self._inertia = Inertia(model.anatomy.pelvis) if model.anatomy and is_free else None

    def limits(
        self, plan: Plan, control: Control, kinematics: Kinematics, dt: float
    ) -> tuple[list[Constraint], Ranges, float, Reachable | None]:
        """The constraints, the joint ranges, the top speed of any task in m/s, and where the pelvis can get to."""
        constraints, ranges = self._constraints(plan), self._narrowed(plan, control, kinematics, dt)
        if support := plan.goals.support:  # a step is planned to be slow enough, but a reach is not
            constraints.append(support.capturable(kinematics, dt) if plan.targets else support)
        if self._hand_speed is None:
            inertia = self._inertia
            reachable = inertia.reachable(_placement(plan, inertia.site), kinematics, dt) if inertia else None
            return constraints, ranges, math.inf, reachable
        # An operator's gestures are paced before they become tasks.
        task_speed = TOP_TASK_SPEED if plan.targets or plan.leader is not Leader.OPERATOR else math.inf
        if control.engagement:
            occasion = control.engagement.number, plan.leader, plan.targets, control.reach.goal, self.clearance.releases
            if not (self._approach and self._approach.occasion == occasion):
                self._approach = Approach(self._model, occasion)
            if self._profile.legs is Legs.LEARNED and plan.goals.destination:  # a step cannot be slowed
                self._approach.finish()
            seconds = (
                math.inf
                if control.phase is Phase.HOMING or control.reach.goal
                else self._profile.settings.command.blend
            )
            task_speed = min(task_speed, self._approach.task_speed(seconds, kinematics, ranges[0] < ranges[1], dt))
        return constraints + self._hand_speed.constraints(kinematics, dt), ranges, task_speed, None

    def static_limits(self, plan: Plan, kinematics: Kinematics) -> tuple[list[Constraint], Ranges]:
        """Those that hold for a pose that is taken up at once."""
        support = [plan.goals.support] if plan.goals.support else []
        if self._inertia:
            self._inertia.start(_placement(plan, self._inertia.site))
        return self._constraints(plan) + support, self._narrowed(plan, FOLLOWING, kinematics, 0.0)

    def _constraints(self, plan: Plan) -> list[Constraint]:
        constraints = [*plan.goals.constraints, *plan.goals.floor]
        if self._profile.always_avoids_itself or (self._profile.avoids_itself and plan.leader is Leader.OPERATOR):
            constraints += self.clearance.from_itself
        return constraints + self.clearance.from_obstacles

    def _narrowed(self, plan: Plan, control: Control, kinematics: Kinematics, dt: float) -> Ranges:
        """Every narrowing of the model's ranges. A joint is put in place by closing its range there."""
        goals, now = plan.goals, kinematics.configuration.positions
        speeds = self._profile.stated_speeds if plan.leader is Leader.OPERATOR and dt else None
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
        asked = {joint_moving(above) for body in plan.goals.owners() for above in tree.ancestry(body)}
        limbs = (*(arm.joints for arm in anatomy.arms), anatomy.neck_joints)
        return [joint for joints in limbs if asked.isdisjoint(joints) for joint in joints]


def _placement(plan: Plan, site: Site) -> Pose | None:
    """The operator's goal for a site, if it has a position. A link target is taken as given, whatever that does."""
    goals = () if plan.targets else plan.goals.poses
    return next((goal.target for goal in goals if goal.site is site and goal.priority.position), None)
