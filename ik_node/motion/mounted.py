"""The behaviours of models that do not walk: a humanoid on a fixed base, and anything else."""

import numpy as np

from ik_node.body.body import Body
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import from_heading, heading
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.model import Model
from ik_node.model.roles import CHEST, PELVIS
from ik_node.motion.figure import Figure, joint_stiffness
from ik_node.motion.plan import Plan
from ik_node.motion.standing import Poise
from ik_node.solver.tasks.frame import PoseTask
from ik_node.solver.tasks.posture import PostureTask
from ik_node.solver.tasks.task import Level

_CHEST_WEIGHT = 0.2


class UpperBodyBehaviour:
    """The operator's hips stand for the base, so they can walk and turn without moving the robot."""

    def __init__(self, figure: Figure) -> None:
        self._figure, self._poise = figure, Poise(figure)
        self._chest = figure.at_rest.pose(figure.anatomy.chest)
        # Only a lift can change the chest's height. Any other waist would fold up to try.
        self._has_lift = any(figure.model.tree.joints[j].kind == "prismatic" for j in figure.anatomy.spine_joints)

    def start(self, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics) -> Pose:
        return kinematics.configuration.base

    def plan(self, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics, dt: float) -> Plan:
        figure, anatomy = self._figure, self._figure.anatomy
        if body is None:
            return Plan(self._poise.tasks({}))
        chest = body.poses[CHEST]
        to_base = from_heading(heading(self._chest.rotation) - heading(body.poses[PELVIS].rotation))
        tasks = figure.head_and_arms_from_chest(body, placed, kinematics, dt)
        if CHEST not in placed:
            crouch = figure.shape.hip_height + figure.shape.trunk - chest.position[2]
            target = Pose(self._chest.position - [0, 0, crouch], to_base @ chest.rotation)
            tasks.append(
                PoseTask(
                    anatomy.chest, target, (0, 0, float(self._has_lift)), _CHEST_WEIGHT, name="chest", level=Level.SHAPE
                )
            )
        return Plan([*tasks, figure.posture])


class RestingBehaviour:
    """A model that is no humanoid follows its link targets, and otherwise rests."""

    def __init__(self, model: Model, rest: Configuration) -> None:
        self._posture = PostureTask(rest.positions, joint_stiffness(model, np.ones(len(model.joint_names))))

    def start(self, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics) -> Pose:
        return kinematics.configuration.base

    def plan(self, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics, dt: float) -> Plan:
        return Plan([self._posture])
