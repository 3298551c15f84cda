"""What every behaviour has in common."""

from abc import ABC, abstractmethod

from ik_node.control import Control
from ik_node.geometry.pose import Pose
from ik_node.goals import Goals
from ik_node.model.kinematics import Kinematics
from ik_node.operator.body import Body


class Behaviour(ABC):
    """Says what a model does with its whole body. `body` is the operator at the model's size, or None without one.

    `placed` has, by role, where link targets and a rig's chains put the body parts that they have taken over.
    """

    def start(self, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics) -> Pose:
        """There is something new to follow. Gives where the base should be, if the model may jump there."""
        return kinematics.configuration.base

    def take_control(self, control: Control, kinematics: Kinematics) -> Pose | None:
        """Gives the motion in the world by which the model has been carried since the last step, if it has."""
        return None

    @abstractmethod
    def add_goals(
        self, goals: Goals, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics, dt: float
    ) -> None:
        """For the step of `dt` seconds that starts at `kinematics`."""
