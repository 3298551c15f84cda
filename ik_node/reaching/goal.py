"""A request to put links at poses, and how it ends."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

import numpy as np

from ik_node.errors import InputError
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import IDENTITY, Rotation, Vector
from ik_node.solver.tasks.task import Residual

_FURTHEST = 250.0  # metres, as for an obstacle


@dataclass(frozen=True)
class LinkGoal:
    """Where a link's own frame should be, within `metres`. With a `rotation`, also how it should be turned."""

    position: Vector
    rotation: Rotation | None = None
    metres: float = 0.01
    radians: float = 0.1

    @property
    def pose(self) -> Pose:
        """Its rotation means nothing if none was given."""
        return Pose(np.array(self.position, float), np.array(IDENTITY if self.rotation is None else self.rotation))

    @property
    def tolerance(self) -> Residual:
        """Within which the measured link has arrived."""
        return Residual(self.metres, None if self.rotation is None else self.radians)

    def check(self, link: str) -> None:
        """Raises an InputError that says what is wrong with it."""
        try:
            position, rotation = self.pose
            is_pose = position.shape == (3,) and rotation.shape == (3, 3) and np.abs(position).max() < _FURTHEST
            is_pose = (
                is_pose and np.allclose(rotation @ rotation.T, IDENTITY, atol=1e-3) and np.linalg.det(rotation) > 0
            )
        except (TypeError, ValueError):
            is_pose = False
        if not is_pose:
            raise InputError(f"the goal for {link} needs three finite numbers in metres, and a rotation matrix or none")
        if not (0 < self.metres < math.inf and 0 < self.radians < math.inf):
            raise InputError(f"the tolerances for {link} must be finite and above zero")


class GoalState(Enum):
    """waiting ──► walking ──► reaching ──► one of the others, which are final."""

    WAITING = "waiting"  # for the robot to be engaged
    WALKING = "walking"
    REACHING = "reaching"
    SUCCEEDED = "succeeded"
    BLOCKED = "blocked"  # a link did not follow its command
    UNREACHABLE = "unreachable"  # no pose that keeps every limit gets there
    TIMED_OUT = "timed out"
    HELD = "held"  # the robot stopped following
    CANCELLED = "cancelled"  # or another goal or a link target has taken its place


class ReachGoal:
    """`Session.reach` gives one, and each step brings it on. `message` says how it is going, or why it ended."""

    def __init__(self, links: Mapping[str, LinkGoal], seconds: float, may_walk: bool) -> None:
        if not links:
            raise InputError("a goal needs at least one link")
        if not 0 < seconds < math.inf:
            raise InputError(f"a goal's time must be a finite number of seconds above zero, not {seconds}")
        for link, goal in links.items():
            goal.check(link)
        self.links = dict(links)
        self.seconds = seconds
        self.may_walk = may_walk
        self.state = GoalState.WAITING
        self.message = ""
        self.residuals: dict[str, Residual] = {}  # by link, as measured

    @property
    def is_done(self) -> bool:
        """Whether its state is final."""
        return self.state not in (GoalState.WAITING, GoalState.WALKING, GoalState.REACHING)

    def cancel(self, reason: str = "it was cancelled") -> None:
        """The links stop where they are."""
        self.end(GoalState.CANCELLED, reason)

    def end(self, state: GoalState, message: str) -> None:
        """Only the first ending counts."""
        if not self.is_done:
            self.state = state
            self.message = message

    def __str__(self) -> str:
        return f"{self.state.value}: {self.message}".removesuffix(": ")
