"""The two profiles, as data."""

from collections.abc import Callable
from dataclasses import dataclass

from ik_node.model.model import Model
from ik_node.motion.avatar import AvatarBehaviour
from ik_node.motion.behaviour import Behaviour
from ik_node.motion.feet.stepping import BalanceSettings
from ik_node.motion.humanoid import HumanoidGoals
from ik_node.motion.priorities import BALANCED, FREE, Priorities
from ik_node.motion.robot import RobotBehaviour
from ik_node.operator.tracking.tracker import GENTLE, QUICK, Handover


@dataclass(frozen=True)
class Profile:
    """All that differs between an avatar and a robot."""

    legs: Callable[[HumanoidGoals, BalanceSettings], Behaviour]  # what a humanoid that stands does with its feet
    priorities: Priorities  # of a humanoid that stands
    limits_speed: bool  # of the joints and the hands. Such a model never jumps, once it has been told a pose.
    always_avoids_itself: bool  # or only while a robot's shape follows an operator
    remeasure_after: float  # radians of a hip between measurements of self-collision; the error is 0.5 or 3 mm
    least_bend: float  # radians of a knee or an elbow. A straight limb cannot feel that bending would shorten it.
    unwinding: float  # rad/s at which a wound limb swings across
    handover: Handover  # between a tracker and the estimate

    def balances(self, model: Model) -> bool:
        """Whether this model then keeps its centre of mass over its feet."""
        return self.legs is RobotBehaviour and model.floating and model.anatomy is not None


PROFILES = {
    "avatar": Profile(lambda humanoid, _: AvatarBehaviour(humanoid), FREE, False, False, 0.12, 0.0, 12.0, QUICK),
    "robot": Profile(RobotBehaviour, BALANCED, True, True, 0.05, 0.12, 3.0, GENTLE),
}
