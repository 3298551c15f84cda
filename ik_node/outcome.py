"""What one step of a session gives: the pipeline's result, and what became of it on a robot."""

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np

from ik_node.geometry.place import Place
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, Vector
from ik_node.model.anatomy import Anatomy
from ik_node.motion.standing import support_polygon
from ik_node.result import Result
from ik_node.solver.solution import Solution

WALKING = "walking"  # the name of the hindrance that an obstacle in its way is
ABOVE_FLOOR = 0.003  # metres, so that an outline does not flicker against the floor


class GaitState(NamedTuple):
    """What a walking robot believes and plans, in the frame of its odometry."""

    base: Pose
    ankles: tuple[Pose, ...]  # by side
    planted: tuple[int, ...]  # the sides that are on the floor
    footsteps: tuple[tuple[int, Place], ...]  # the side and the sole's middle of each to come; none while it stands
    capture_point: complex
    floor: float  # its height
    is_stumbling: bool  # it steps because it was pushed as it stood
    is_lifted: bool = False  # something other than its feet bears its weight
    twist: tuple[float, ...] = (0.0,) * 6  # the base's linear and angular velocity, in its own frame

    @property
    def stance(self) -> Place:
        """The middle of the ankles."""
        return Place.between(*self.ankles)

    def drawn(self, anatomy: Anatomy, base: Pose) -> tuple[Array, list[Array], Vector]:
        """The support's outline, each footstep's, and the capture point, in a frame in which the base is at `base`."""
        motion, height = base @ self.base.inverse(), self.floor + ABOVE_FLOOR
        support = support_polygon(anatomy, {side: self.ankles[side] for side in self.planted}).corners
        soles = [sole.outline - sole.centre for sole in anatomy.soles]
        steps = [place.pose().apply(soles[side])[:, :2] for side, place in self.footsteps]
        capture_point = np.array([[self.capture_point.real, self.capture_point.imag]])
        points = [motion.apply(np.insert(each, 2, height, axis=1)) for each in (support, *steps, capture_point)]
        return points[0], points[1:-1], points[-1][0]


@dataclass(frozen=True)
class Outcome(Result):
    """It reads as a `Result` does, but its status and its residuals are those of a robot's measured state.

    In physics its pose and its planted feet are the robot's too, and all of those are the true ones.
    """

    gait: GaitState | None = None  # of a commanded robot that walks
    command_state: str = ""  # in physics: `engaged`, or why the robot is not following
    objects: dict[str, Pose] = field(default_factory=dict)  # in physics: the loose ones, by name
    estimate: Solution | None = None  # the same tasks, at a commanded robot's measured pose
    hindrances: dict[str, str] = field(default_factory=dict)  # why it stays off a target, by the residual's name

    @property
    def measured(self) -> Solution:
        return self.estimate or self.solution

    @staticmethod
    def of(result: Result, **observed: Any) -> "Outcome":
        """A new value, with what was `observed` of the robot. A pipeline's own result has no robot."""
        if isinstance(result, Outcome) and not observed:
            return result
        return Outcome(**{each.name: getattr(result, each.name) for each in fields(result)} | observed)
