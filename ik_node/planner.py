"""The goals stage: hears the operator, the link targets and the rig, and makes a task of each goal that wins."""

from enum import IntEnum
from typing import NamedTuple

from ik_node.config.profile import Legs, Profile
from ik_node.control import Control, Phase, Reach
from ik_node.frame import Frame, SortedPoses
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array
from ik_node.goals import Goals
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.roles import ROLES
from ik_node.motion.approach import SPEED_UP_TIME
from ik_node.motion.avatar import AvatarBehaviour
from ik_node.motion.behaviour import Behaviour
from ik_node.motion.feet.terrain_following import TerrainFollowing
from ik_node.motion.grasping import Grasping
from ik_node.motion.homing import Homing, homed_joints
from ik_node.motion.humanoid import HumanoidGoals
from ik_node.motion.imitated.behaviour import PolicyBehaviour
from ik_node.motion.links import LinkTargets
from ik_node.motion.mounted import RestingBehaviour, UpperBodyBehaviour
from ik_node.motion.recovery import LocalMinimumRecovery
from ik_node.motion.relative import RelativeTeleop
from ik_node.motion.rest import rest_configuration
from ik_node.motion.robot import RobotBehaviour
from ik_node.operator.body import Body
from ik_node.operator.operator import OperatorPose
from ik_node.operator.tracking.calibration import STANDARD_DEVICES
from ik_node.rig.rig import Rig
from ik_node.solver.tasks.posture import PostureTask
from ik_node.solver.tasks.task import Task


class Leader(IntEnum):
    """The most that has been followed since the last reset."""

    NOTHING = 0
    TARGETS = 1  # link targets, a rig's targets, an authored motion, or a velocity
    OPERATOR = 2


class Plan(NamedTuple):
    """One step's tasks, and what the later stages need to know of where they came from."""

    tasks: list[Task]
    goals: Goals
    leader: Leader
    targets: frozenset[str]  # the names of all that is followed besides an operator
    targeted: frozenset[str]  # the roles whose parts those have taken over
    lead: Array | None  # the authored motion's own step, which the solver starts from


class Planner:
    """`update` takes a frame's inputs once. `plan` may then be asked for any number of poses."""

    def __init__(self, profile: Profile, rig: Rig) -> None:
        self._profile = profile
        self._model = profile.model
        self._rig = rig
        self._rest = rest_configuration(profile.model)
        self._links = LinkTargets(profile.model, profile.settings.targets)
        self._body: Body | None = None
        self._terrain: TerrainFollowing | None = None
        self._relative: RelativeTeleop | None = None
        self._is_homing = False
        self.epoch = 0  # which changes at each reset
        self._commanded: tuple[int, ...] | None = None
        self.leader = Leader.NOTHING
        self.start_from(None)
        self.reset()

    def reset(self) -> None:
        """Forget the operator and every target."""
        self._links.update({}, None, Reach(), 0.0)
        self._terrain = None
        self._relative = None
        self.leader = Leader.NOTHING
        self.epoch += 1

    def start_from(self, positions: Array | None) -> None:
        """Take up the motion anew: from a real robot's joint positions, or else from rest."""
        model, profile = self._model, self._profile
        self._grasping = Grasping(model, positions)
        self._relative = None
        self._homing: Homing | None = None
        self._recovery = LocalMinimumRecovery(model, self._rest.positions, profile.unwinding_speeds)
        self._behaviour: Behaviour = RestingBehaviour(model)
        if model.anatomy is None:
            return
        gesture_speed = profile.pace.gesture_speed if profile.pace else None
        humanoid = HumanoidGoals(model, model.anatomy, self._rest, profile.priorities, gesture_speed)
        if profile.envelope:
            wait = 0.0 if positions is None else profile.settings.command.blend + SPEED_UP_TIME
            self._behaviour = PolicyBehaviour(humanoid, profile.envelope, wait)
        elif profile.legs.balances:
            self._behaviour = RobotBehaviour(humanoid, profile.settings.balance, profile.legs is not Legs.STANDING)
        else:
            self._behaviour = AvatarBehaviour(humanoid) if profile.legs is Legs.FREE else UpperBodyBehaviour(humanoid)
        if positions is not None and profile.is_relative:
            self._relative = RelativeTeleop(humanoid, profile.settings.controls.tool, profile.settings.command.blend)

    def carried(self, control: Control, kinematics: Kinematics) -> Pose | None:
        """The motion in the world by which a walking robot has gone on since the last step, if it has."""
        return self._behaviour.take_control(control, kinematics)

    def update(
        self,
        operator: OperatorPose | None,
        poses: SortedPoses,
        frame: Frame,
        control: Control,
        kinematics: Kinematics,
        dt: float,
    ) -> bool:
        """Gives whether the leader is new, so that the model may be far from where it is wanted."""
        self._links.update(poses.links, control.targets, control.reach, dt)
        self._rig.update(poses.controls, frame.joints, dt, is_first=not self.leader)
        self._grasping.update(
            frame.grips, _hands(poses, operator), control.phase, kinematics.configuration.positions, dt
        )
        self._body = operator.scaled if operator else None
        self._is_homing = control.phase is Phase.HOMING
        self._commanded = control.engagement.joints if control.engagement else None
        if self._is_homing and self._commanded and not self._homing:
            self._homing = Homing(self._model, self._commanded, kinematics)
        if operator and self._relative:
            self._body = self._relative.steered(operator, control, kinematics, dt)
        leader = (
            Leader.OPERATOR
            if operator
            else Leader(bool(self._links.poses or self._rig.inputs or control.walk.is_driven))
        )
        if is_new := leader > self.leader:
            self.leader = leader
            self._base = self._behaviour.start(self._body, self._links.placed({}), kinematics)
        return is_new

    def first_guess(self, kinematics: Kinematics) -> Configuration:
        """Where a model that may jump should start to look for a new leader's pose."""
        if self._is_authored:
            return self._rig.layer.configuration
        return Configuration.of(self._base, kinematics.configuration.positions)

    def plan(self, kinematics: Kinematics, dt: float) -> Plan:
        """For the step of `dt` seconds that starts at `kinematics`."""
        own, goals, rig, placed = Goals(), Goals(), self._rig, dict[int, Pose]()
        body, targets = (
            (None, frozenset[str]()) if self._is_homing else (self._body, rig.inputs.union(self._links.poses))
        )
        if not self._is_homing:
            placed = self._links.placed(rig.add_goals(goals, dt))
            self._links.add_goals(goals)
        elif self._homing:
            self._homing.add_goals(goals, kinematics, dt)
        if self._is_authored:
            rig.add_authored_goals(own)
        else:
            if self._commanded:  # the others will not move, whatever a behaviour asks
                now = kinematics.configuration.positions
                own.fixed = {joint: now[joint] for joint in range(len(now)) if joint not in self._commanded}
            elif rig.layer.is_given and not self._is_homing:  # real motors keep the whole margin of standing upright
                own.authored = rig.layer.kinematics
            self._behaviour.add_goals(own, body, placed, kinematics, dt)
        goals.extend(self._on_terrain(own, kinematics, dt))
        rig.hold_root(goals)
        self._grasping.add_goals(goals, self._links.bodies)
        if body:
            self._recovery.add_goals(goals, kinematics, dt)
        tasks = [*(goal.task() for goal in goals.granted()), *goals.tasks, self._posture(goals)]
        lead = rig.layer.last_step() if self._is_authored and not self._profile.pace else None
        return Plan(tasks, goals, self.leader, targets, frozenset(ROLES[role] for role in placed), lead)

    @property
    def _is_authored(self) -> bool:
        """Whether an authored motion stands in for the behaviour."""
        return self._rig.layer.is_given and not (self._body or self._is_homing or self._rig.is_balanced)

    def _posture(self, goals: Goals) -> Task:
        """A balancing robot takes an authored motion only as this. A driven joint has none, or it would hold back."""
        assert goals.posture
        (stiffness, level, half_life), rig = goals.posture, self._rig
        takes_layer = self._is_authored or (rig.is_balanced and not self._is_homing)
        if rig.driven:
            stiffness = tuple(weight * (joint not in rig.driven) for joint, weight in enumerate(stiffness))
        if self._is_homing and self._commanded:  # or those that cannot move would use up the posture's speed
            homed = homed_joints(self._model, self._commanded)
            stiffness = tuple(weight * (joint in homed) for joint, weight in enumerate(stiffness))
        preferred = rig.layer.configuration if takes_layer else self._rest
        return PostureTask(preferred.positions, stiffness, level=level, half_life=half_life)

    def _on_terrain(self, flat: Goals, kinematics: Kinematics, dt: float) -> Goals:
        if (terrain := self._rig.terrain) is None:
            return flat
        if not (self._terrain and self._terrain.terrain is terrain):
            self._terrain = TerrainFollowing(self._model, self._rig.feet, terrain)
        return self._terrain.followed(flat, kinematics, dt)


def _hands(poses: SortedPoses, operator: OperatorPose | None) -> dict[str, Pose]:
    """Any fingertips, with their wrists. Hand tracking gives a wrist as the controller that it would hold."""
    hands = [role for role in ROLES[1:3] if role in poses.devices] if poses.tips else []
    if operator and operator.is_skeleton:
        return poses.tips | {role: poses.devices[role] for role in hands}
    return poses.tips | {role: poses.devices[role] @ STANDARD_DEVICES[role].inverse() for role in hands}
