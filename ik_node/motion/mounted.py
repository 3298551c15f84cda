"""The behaviours of models that do not walk: a humanoid on a fixed base, and anything else."""

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import (
    UP,
    clamp_length,
    from_heading,
    from_rotation_vector,
    heading,
    swing,
    to_rotation_vector,
)
from ik_node.goals import Goal, Goals, joint_stiffness, resting_posture
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model
from ik_node.model.roles import CHEST, PELVIS, ROLES
from ik_node.model.tree import body_moved_by
from ik_node.motion.behaviour import Behaviour
from ik_node.motion.humanoid import HumanoidGoals
from ik_node.motion.rest import rest_configuration
from ik_node.motion.wheels import footprint, wheels_of
from ik_node.operator.body import Body
from ik_node.solver.constraints.constraint import Constraint
from ik_node.solver.constraints.support import Support
from ik_node.solver.solver import Solver
from ik_node.solver.tasks.posture import PostureTask
from ik_node.solver.tasks.task import Level

MOST_LEAN = 0.5  # radians from upright. A person who bends further moves their hips back, which a base cannot.
_CENTRING = 0.1  # per metre that the chest is off its resting place, so that a long column leans from its top
_STRAIGHT = 0.02  # per radian of a joint: too little to resist the chest's goal, it settles what that leaves free
_ITERATION = 0.02  # seconds that a step of the trunk's own solver counts as. The whole body's keeps the real time.
_KEPT_MARGIN = 0.25  # of the centre of mass's distance from tipping at rest, kept for when the base brakes


class RestingBehaviour(Behaviour):
    """A model that is no humanoid follows its targets, and otherwise rests."""

    def __init__(self, model: Model) -> None:
        self._posture = resting_posture(model)

    def add_goals(
        self, goals: Goals, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics, dt: float
    ) -> None:
        goals.posture = self._posture


class UpperBodyBehaviour(Behaviour):
    """The operator's hips stand for the base, so they can walk and turn without moving the robot.

    The trunk is solved alone, and then held there a level above the hands, with any legs or wheels where they are.
    Otherwise a hand that the robot's own body blocks would get to its goal by throwing that body aside. The chest's
    own goal cannot have that level: few waists can meet it, and a level that is not met damps all below it.
    """

    def __init__(self, humanoid: HumanoidGoals) -> None:
        model, anatomy = humanoid.model, humanoid.anatomy
        self._humanoid, self._resting, rest = humanoid, resting_posture(model), rest_configuration(model)
        # Only a lift can change the chest's height. Any other waist would fold up to try.
        has_lift = any(model.tree.joints[joint].kind == "prismatic" for joint in anatomy.spine_joints)
        self._chest = humanoid.priorities.stiff_chest[0]._replace(position=(_CENTRING, _CENTRING, float(has_lift)))
        self._straight = PostureTask(
            rest.positions, joint_stiffness(model, _STRAIGHT), level=self._chest.level, half_life=0
        )
        self._trunk: Solver | None = None
        ends = anatomy.chest, *(leg.end for leg in anatomy.legs), *wheels_of(model)
        self._held, self._parts = {body for end in ends for body in model.tree.ancestry(end.body)}, anatomy.parts()
        self._support: list[Constraint] = []
        if polygon := footprint(model):
            at_rest = polygon.depth(model.kinematics(rest).centre_of_mass())
            self._support.append(Support(polygon, _KEPT_MARGIN * at_rest))

    def add_goals(
        self, goals: Goals, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics, dt: float
    ) -> None:
        humanoid, tree = self._humanoid, self._humanoid.model.tree
        goals.posture = humanoid.posture if body else self._resting
        goals.constraints += self._support
        if body is None:
            self._trunk = None
            return
        chest = Goal("chest", humanoid.anatomy.chest, self._chest_pose(body), self._chest)
        goals.poses += [*humanoid.from_chest(body, placed, kinematics, dt), chest]
        self._trunk = self._trunk or Solver(humanoid.model, kinematics.configuration)
        solved = self._trunk.step([chest.task(), self._straight], _ITERATION, self._support).configuration.positions
        wanted, spine = kinematics.configuration.positions.copy(), list(humanoid.anatomy.spine_joints)
        wanted[spine] = solved[spine]
        # A target outranks the operator, so it is left every joint that carries its part.
        held = self._held.difference(*(tree.ancestry(self._parts[ROLES[role]].body) for role in placed))
        weights = tuple(
            float(body_moved_by(joint) in held and joint not in goals.fixed) for joint in range(len(wanted))
        )
        goals.tasks.append(PostureTask(wanted, weights, level=Level.CONTACT, half_life=0))

    def _chest_pose(self, body: Body) -> Pose:
        """Over its resting place, with the operator's crouch and twist, and their lean up to `MOST_LEAN`."""
        shape, at_rest, chest = self._humanoid.shape, self._humanoid.at_rest["chest"], body.poses[CHEST]
        rotation = from_heading(heading(at_rest.rotation) - heading(body.poses[PELVIS].rotation)) @ chest.rotation
        lean = to_rotation_vector(swing(UP, rotation[:, 2]))
        crouch = shape.hip_height + shape.trunk - chest.position[2]
        return Pose(
            at_rest.position - UP * crouch, from_rotation_vector(clamp_length(lean, MOST_LEAN) - lean) @ rotation
        )
