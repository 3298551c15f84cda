"""The behaviours of models that do not walk: a humanoid on a fixed base, and anything else."""

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import UP, from_heading, heading
from ik_node.goals import Goal, Goals, resting_posture
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model
from ik_node.model.roles import CHEST, PELVIS
from ik_node.motion.behaviour import Behaviour
from ik_node.motion.humanoid import HumanoidGoals
from ik_node.operator.body import Body


class RestingBehaviour(Behaviour):
    """A model that is no humanoid follows its targets, and otherwise rests."""

    def __init__(self, model: Model) -> None:
        self._posture = resting_posture(model)

    def add_goals(
        self, goals: Goals, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics, dt: float
    ) -> None:
        goals.posture = self._posture


class UpperBodyBehaviour(Behaviour):
    """The operator's hips stand for the base, so they can walk and turn without moving the robot."""

    def __init__(self, humanoid: HumanoidGoals) -> None:
        self._humanoid, self._resting, joints = humanoid, resting_posture(humanoid.model), humanoid.model.tree.joints
        # Only a lift can change the chest's height. Any other waist would fold up to try.
        has_lift = any(joints[joint].kind == "prismatic" for joint in humanoid.anatomy.spine_joints)
        self._chest = humanoid.priorities.stiff_chest[0]._replace(position=(0.0, 0.0, float(has_lift)))

    def add_goals(
        self, goals: Goals, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics, dt: float
    ) -> None:
        humanoid, at_rest = self._humanoid, self._humanoid.at_rest["chest"]
        goals.posture = humanoid.posture if body else self._resting
        if body:
            chest = body.poses[CHEST]
            to_base = from_heading(heading(at_rest.rotation) - heading(body.poses[PELVIS].rotation))
            crouch = humanoid.shape.hip_height + humanoid.shape.trunk - chest.position[2]
            target = Pose(at_rest.position - UP * crouch, to_base @ chest.rotation)
            goals.poses += humanoid.from_chest(body, placed, kinematics, dt)
            goals.poses.append(Goal("chest", humanoid.anatomy.chest, target, self._chest))
