"""All that the controller knows of the pipeline."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from ik_node.geometry.leeway import Leeway
from ik_node.geometry.place import Place
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Configuration
from ik_node.model.roles import CHEST, HEAD
from ik_node.operator.body import Body
from ik_node.operator.tracking.tracker import TrackerState
from ik_node.result import Result


@dataclass(frozen=True)
class Reference:
    """The pose to follow, and what says whether it can be trusted. It is plain data, with no model and no task."""

    time: float
    configuration: Configuration
    velocity: Array  # the base's twist in its own frame, then every joint's speed
    planted: Mapping[int, Pose]  # by side, the ankle of each foot that bears weight
    destination: Place | None  # where a robot that walks should go
    has_foot_target: bool
    engagement: int  # the number of the one that this continues from, or 0
    epoch: int  # changes at each reset
    has_leader: bool  # there is an operator or a target to follow
    has_failed: bool  # the solver found no step
    is_calibrating: bool
    trackers: Mapping[str, TrackerState]  # by role
    unseen: Mapping[str, float]  # by role, the seconds since its last good sample
    targeted: frozenset[str]  # the roles whose parts follow a target, and so need no tracker
    leeway: Leeway | None = None  # that obstacles leave to its footsteps
    gaze: tuple[float, float] = (0.0, 0.0)  # radians by which the operator looks left and down from their chest

    @staticmethod
    def of(result: Result) -> "Reference":
        """What a pipeline's step asks of the robot."""
        return Reference(
            time=result.time,
            configuration=result.configuration,
            velocity=result.solution.velocity,
            planted=result.planted,
            destination=result.destination,
            has_foot_target=result.has_foot_target,
            engagement=result.engagement,
            epoch=result.epoch,
            has_leader=bool(result.solution.tasks),
            has_failed=result.solution.failed,
            is_calibrating=bool(result.calibration_problem and result.unseen),
            trackers=result.trackers,
            unseen=result.unseen,
            targeted=result.targeted,
            leeway=result.way.leeway,
            gaze=_gaze(result.operator.own) if result.operator else (0.0, 0.0),
        )

    @property
    def positions(self) -> Array:
        """Of all joints."""
        return self.configuration.positions

    @property
    def velocities(self) -> Array:
        """Of all joints."""
        return self.velocity[6:]


def _gaze(body: Body) -> tuple[float, float]:
    forward, left, up = body.poses[HEAD].rotation[:, 0].dot(body.poses[CHEST].rotation).tolist()
    return math.atan2(left, forward), math.atan2(-up, math.hypot(forward, left))
