"""What the operator's controls and the supervisor want of the pipeline. It goes in beside each frame."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

from ik_node.goals import TargetSettings
from ik_node.solver.constraints.obstacles import Obstacle


class Phase(Enum):
    """What a commanded robot is doing. A model that is not commanded is always following."""

    IDLE = "idle"  # nothing has been commanded yet
    FOLLOWING = "following"
    CLUTCHED = "clutched"  # engaged, but the operator's motion is not passed on
    HOMING = "homing"  # on the way to the rest pose
    HOLDING = "holding"  # stopped, until it is engaged again

    @property
    def is_engaged(self) -> bool:
        """Whether the motors are being told to move."""
        return self not in (Phase.IDLE, Phase.HOLDING)


@dataclass(frozen=True)
class Engagement:
    """One start of a robot's motion. The pipeline and the commander both start afresh when they see a new one."""

    number: int
    positions: tuple[float, ...]  # of all joints, from which the motion starts. NaN where not known.
    joints: tuple[int, ...]  # those that are commanded


@dataclass(frozen=True)
class Walk:
    """What a walking robot is doing. It is empty for any other."""

    velocity: tuple[float, ...] = ()  # at which it is driven: forward, leftward and turning
    stance: tuple[float, ...] = ()  # x, y and heading of the middle of its ankles, by its odometry
    is_walking: bool = False  # or else it stands
    is_stumbling: bool = False  # it walks because it was pushed
    is_driven: bool = False  # velocities come, if only zeros, so it has something to follow


@dataclass(frozen=True)
class Reach:
    """What a robot's goals and its measurements add to the link targets. Both mappings are by link."""

    goal: int = 0  # the number of the one that is being pursued, or 0
    poses: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # a position, and perhaps a quaternion
    trims: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # metres to add to a target


@dataclass(frozen=True)
class Control:
    """It is state, not events: a request is a count that has changed. So none is lost with a frame that is dropped."""

    phase: Phase = Phase.FOLLOWING
    engagement: Engagement | None = None
    measured: tuple[float, ...] = ()  # all joints' positions, which those that are not commanded follow
    scale: float = 1.0  # of the operator's motion, in relative teleoperation
    recentres: int = 0  # how often the way that the operator looks has been made the robot's forward
    resets: int = 0
    t_pose: int = 0  # the number of the T-pose that is awaited, or 0 for none
    targets: Mapping[str, TargetSettings] | None = None  # by link, in place of the settings' `targets`
    walk: Walk = Walk()
    has_fallen: bool = False
    is_placed: bool = False  # the robot starts at the world's origin, and not where its operator is
    obstacles: Mapping[str, Obstacle] | None = None  # by name, in place of the settings' `collision.obstacles`
    reach: Reach = Reach()


FOLLOWING = Control()
