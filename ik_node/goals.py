"""What each body part is asked to do, and who decides when several ask."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ik_node.geometry.leeway import Leeway
from ik_node.geometry.place import Place
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model
from ik_node.model.tree import Site
from ik_node.schema import setting
from ik_node.solver.constraints.constraint import Constraint
from ik_node.solver.constraints.support import Support
from ik_node.solver.tasks.frame import OrientationTask, PoseTask, PositionTask, RockingTask
from ik_node.solver.tasks.task import EXACT, Level, Residual, Task, Weights

RESTING_HALF_LIFE = 0.3  # seconds


class Owner(IntEnum):
    """Of all who ask for a rigid body, only the first in this table is heard. What nobody asks for goes to rest."""

    BALANCE = 0  # the feet of a robot that balances. A target only tells them where to step.
    HOLD = 1  # a link that was told to grab a surface
    CHAIN = 2  # the end of a rig's chain
    TARGET = 3  # a link target, a pole, or the bones of a chain
    RECOVERY = 4  # a limb that is being unwound
    OPERATOR = 5  # or, without one, the authored motion or the standing feet


@dataclass(frozen=True)
class WeightSettings:
    """The weights of a pose target, per metre and per radian."""

    position_weights: tuple[float, ...] = setting(
        (1.0,), "One weight, or one for each of the world's axes. Zero frees an axis.", within=(0, 1e6), lengths=(1, 3)
    )
    orientation_weights: tuple[float, ...] = setting(
        (0.3,), "The same, for orientation.", within=(0, 1e6), lengths=(1, 3)
    )


@dataclass(frozen=True)
class TargetSettings(WeightSettings):
    """How one link's target competes with the other tasks."""

    level: int = setting(0, "The link target's priority, 1 being the highest. 0 takes its body part's.", within=(0, 4))


class Priority(NamedTuple):
    """A goal's level, and its weights per metre and per radian. None leaves the position free."""

    level: int
    position: Weights | None = 1.0
    orientation: Weights = 0.3
    orientation_level: int | None = None  # where it is not the position's
    tolerance: Residual = EXACT  # within which it counts as reached
    height_level: int | None = None  # of the position's z, where it is not that of x and y
    roll_level: int | None = None  # of the turn about the target's own x, for a foot that may rock

    def toward(self, other: "Priority", share: float) -> "Priority":
        """With weights that share of the way to the other's, as while a tracker takes over from an estimate."""
        if share in (0, 1):
            return other if share else self
        position, orientation = (
            own and theirs and tuple(np.atleast_1d(np.add(own, share * np.subtract(theirs, own))).tolist())
            for own, theirs in ((self.position, other.position), (self.orientation, other.orientation))
        )
        return self._replace(position=position, orientation=orientation or 0.0)


class Goal(NamedTuple):
    """A site is wanted at a pose in the world, or at either a position or an orientation in the frame of `root`."""

    name: str  # of its residual
    site: Site
    target: Pose
    priority: Priority
    owner: Owner = Owner.OPERATOR
    root: Site | None = None

    def task(self) -> Task:
        """The solver's task for this goal, at its final level and weights."""
        name, site, target, priority, _, root = self
        level, position, orientation, orientation_level, tolerance, height_level, roll_level = priority
        task: Task
        if position is None:
            task = OrientationTask(site, target.rotation, orientation, root=root)
        elif root:
            task = PositionTask(site, target.position, position, root=root)
        elif roll_level:
            task = RockingTask(site, target, position, orientation, roll_level=roll_level)
        else:
            task = PoseTask(site, target, position, orientation, orientation_level, height_level)
        task.name, task.level, task.tolerance = name, level, tolerance
        return task


class Posture(NamedTuple):
    """How the joints are drawn to their preferred positions: each one's weight, a level, and a half-life in seconds."""

    stiffness: tuple[float, ...]
    level: int
    half_life: float


def joint_stiffness(model: Model, usual: Array | float) -> tuple[float, ...]:
    """The usual weight of each joint, times the `stiffness` in its settings."""
    chosen = model.settings.joints
    factors = [chosen[name].stiffness if name in chosen else 1.0 for name in model.joint_names]
    return tuple(np.multiply(usual, factors).tolist())


def resting_posture(model: Model, weight: float = 1.0) -> Posture:
    """Below all else, every joint drifts to its preferred position."""
    return Posture(joint_stiffness(model, weight), Level.POSTURE, RESTING_HALF_LIFE)


class Way(NamedTuple):
    """What obstacles leave to a robot that steps."""

    leeway: Leeway | None = None  # None if none is near
    obstacle: str = ""  # the name of one that keeps it from where it is wanted


@dataclass
class Goals:
    """All that is asked of one step. Each who asks adds to it, and changes nothing that is there."""

    poses: list[Goal] = field(default_factory=list)
    claims: list[tuple[int, Owner]] = field(default_factory=list)  # on bodies that `tasks` move
    tasks: list[Task] = field(default_factory=list)  # for what is no pose of one site, such as the centre of mass
    posture: Posture | None = None
    constraints: list[Constraint] = field(default_factory=list)
    support: Support | None = None  # of a robot that balances
    floor: list[Constraint] = field(default_factory=list)  # those that hold only where the ground is z = 0
    contacts: dict[int, Pose] = field(default_factory=dict)  # by side, the ankle of each foot that bears weight
    destination: Place | None = None  # that it should step to
    way: Way = field(default_factory=Way)
    authored: Kinematics | None = None  # the pose that a body with no operator prefers to standing upright
    fixed: dict[int, float] = field(default_factory=dict)  # joints that are set outright, such as fingers
    slowed: dict[int, float] = field(default_factory=dict)  # joints with a top speed for now, in rad/s or m/s
    unwound: dict[int, float] = field(default_factory=dict)  # where the joints of a wound limb are swinging to

    def extend(self, other: "Goals") -> None:
        """Add a behaviour's."""
        self.poses = other.poses + self.poses
        self.claims = other.claims + self.claims
        self.tasks = other.tasks + self.tasks
        self.constraints += other.constraints
        self.slowed |= other.slowed
        self.posture = other.posture
        self.support = other.support
        self.floor = other.floor
        self.contacts = other.contacts
        self.destination = other.destination
        self.way = other.way

    def owners(self) -> dict[int, Owner]:
        """Who has the first claim to each rigid body that is asked for."""
        claims = self.claims + [(goal.site.body, goal.owner) for goal in self.poses]
        return dict(sorted(claims, reverse=True))

    def granted(self) -> list[Goal]:
        """The goals whose owners have the first claim to their bodies."""
        if not self.claims and len({goal.owner for goal in self.poses}) < 2:
            return self.poses
        owners = self.owners()
        return [goal for goal in self.poses if owners[goal.site.body] is goal.owner]
