"""What a model is, for one use of it: how it stands, and which limits it keeps."""

from dataclasses import dataclass
from enum import Enum

from ik_node.config.settings import Settings
from ik_node.geometry.rotations import Array
from ik_node.model.envelope import Envelope
from ik_node.model.model import Model
from ik_node.model.tree import Site
from ik_node.motion.priorities import Priorities
from ik_node.operator.tracking.tracker import Handover


class Legs(Enum):
    """What carries the body."""

    MOUNTED = "mounted"  # a stand, wheels, or another controller; or the model is no humanoid
    FREE = "free"  # the feet go wherever the operator's do, with no regard to balance
    STANDING = "standing"  # the weight stays over the feet, which stay where they are
    STEPPING = "stepping"  # the same, but it follows the operator by slow, static steps
    WALKING = "walking"  # the solver's pose stands, and the controller walks it
    LEARNED = "learned"  # the feet step inside an envelope, and a learned controller balances as it imitates them

    @property
    def balances(self) -> bool:
        """Whether the solver keeps the centre of mass over the feet."""
        return self not in (Legs.MOUNTED, Legs.FREE, Legs.LEARNED)

    @property
    def are_driven(self) -> bool:
        """Whether the sticks and `cmd_vel` walk them."""
        return self in (Legs.WALKING, Legs.LEARNED)


@dataclass(frozen=True)
class Pace:
    """The speeds of a body with motors. It also keeps its joints' speeds and accelerations, and so never jumps."""

    hands: list[Site]
    hand_speed: float  # m/s of those sites in the room, which is a constraint
    gesture_speed: float  # m/s of a hand's goal from its shoulder


@dataclass(frozen=True)
class Profile:
    """The model and the settings as they are really used, and all that follows from them. `resolve` makes it."""

    model: Model
    settings: Settings
    frame: str  # that poses are solved in
    legs: Legs
    priorities: Priorities
    pace: Pace | None  # None for a body that takes up a new pose at once
    stated_speeds: Array | None  # rad/s that such a body keeps all the same while it follows an operator
    unwinding_speeds: Array | None  # rad/s at which a wound limb swings across. Without them it is there at once.
    avoids_itself: bool  # while it follows an operator
    always_avoids_itself: bool
    remeasure_after: float  # radians of a hip between measurements of self-collision
    least_bend: float  # radians of a knee or an elbow. A straight limb cannot feel that bending would shorten it.
    least_knee_bend: float
    handover: Handover  # between a tracker and the estimate
    is_relative: bool  # an engaged robot adds the operator's motion to its own pose, so that it can be clutched
    envelope: Envelope | None = None  # of legs that are LEARNED
