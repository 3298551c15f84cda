"""What one step of the pipeline gives."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ik_node.geometry.place import Place
from ik_node.geometry.polygon import Polygon
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, Vector
from ik_node.goals import Way
from ik_node.model.kinematics import Configuration
from ik_node.model.roles import SIDES
from ik_node.motion.standing import support_polygon
from ik_node.operator.operator import OperatorPose
from ik_node.operator.tracking.calibration import Calibration
from ik_node.operator.tracking.tracker import TrackerState
from ik_node.solver.solution import Solution, Status
from ik_node.solver.tasks.chained import ChainedTask
from ik_node.solver.tasks.frame import PoseTask, PositionTask
from ik_node.solver.tasks.task import Residual


@dataclass(frozen=True)
class Result:
    """A solved pose, and what went into it. Poses are in the pipeline's `frame`, in metres and radians."""

    time: float
    solution: Solution
    trackers: dict[str, TrackerState]  # by role
    unseen: dict[str, float]  # by role, the seconds since its last good sample
    devices: dict[str, Pose]  # the valid poses of the frame, in ROS axes
    planted: dict[int, Pose]  # by side, the ankle of each foot that bears weight
    targeted: frozenset[str]  # the roles whose parts follow a link's or a rig's target, not the operator
    calibration: Calibration
    calibration_problem: str | None  # why the T-pose that is awaited has not been accepted
    epoch: int  # changes at each reset
    engagement: int  # the number of the one that this continues from, or 0
    destination: Place | None = None  # where a robot that walks should go, if anywhere
    operator: OperatorPose | None = None  # as tracked and estimated
    way: Way = field(default_factory=Way)

    @property
    def measured(self) -> Solution:
        """What the status, the residuals and the centre of mass are of. Without a robot, that is the solution."""
        return self.solution

    @property
    def configuration(self) -> Configuration:
        """The base's pose and the joints' positions together."""
        return self.solution.configuration

    @property
    def base(self) -> Pose:
        """The pose of the URDF's root link."""
        return self.configuration.base

    @property
    def positions(self) -> Array:
        """In the order of the model's `joint_names`."""
        return self.configuration.positions

    @property
    def velocities(self) -> Array:
        """In rad/s or m/s, in the order of the model's `joint_names`."""
        return self.solution.velocity[6:]

    @property
    def status(self) -> Status:
        """Whether the targets were reached."""
        return self.measured.status

    @property
    def residuals(self) -> dict[str, Residual]:
        """By task, how far it is from its target."""
        return self.measured.residuals

    @property
    def contacts(self) -> list[str]:
        """The roles of the feet that bear weight."""
        return [f"{SIDES[side]}_foot" for side in self.planted]

    @property
    def has_foot_target(self) -> bool:
        """Whether a link's or a rig's target says where a foot goes."""
        return any(role.endswith("_foot") for role in self.targeted)

    @property
    def centre_of_mass(self) -> Vector:
        """Of the whole model."""
        return self.measured.kinematics.centre_of_mass()

    @cached_property
    def support(self) -> Polygon | None:
        """The convex hull of the planted soles on the floor, or None if there is none."""
        anatomy = self.solution.model.anatomy
        if anatomy is None:
            return None
        level = {side: ankle for side, ankle in self.planted.items() if ankle.rotation[2, 2] > 0.3}
        return support_polygon(anatomy, level) if level else None

    def link_pose(self, link: str) -> Pose:
        """Of the link's own frame."""
        return self.solution.kinematics.pose(self.solution.model.site(link))

    def reaches(self) -> dict[str, tuple[Vector, Vector]]:
        """For each named position: where it is wanted, and where it got to."""
        kinematics, reaches = self.measured.kinematics, {}
        for each in self.measured.tasks:
            task = each.at(kinematics) if isinstance(each, ChainedTask) else each
            if isinstance(task, PositionTask):
                wanted = kinematics.pose(task.root).apply(task.target) if task.root else task.target
            elif isinstance(task, PoseTask) and np.all(task.position_weights):
                wanted = task.target.position
            else:
                continue
            if each.name:
                reaches[each.name] = wanted, kinematics.pose(task.site).position
        return reaches
