"""A task that only some joints may serve, and whose target may ride on a link."""

from dataclasses import dataclass, replace

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Kinematics
from ik_node.model.tree import Site
from ik_node.solver.tasks.aim import AimTask
from ik_node.solver.tasks.frame import OrientationTask, PoseTask, PositionTask
from ik_node.solver.tasks.task import Residual, Rows, Task

SiteTask = PoseTask | PositionTask | OrientationTask | AimTask


@dataclass(slots=True)
class ChainedTask(Task):
    """The task `inner`, restricted to the joints of one kinematic chain."""

    inner: SiteTask
    columns: Array | float = 1.0  # 1 for the base's six and each joint that may serve it, and else 0
    carrier: tuple[Site, Pose] | None = None  # a site, and the inverse of its pose when the target was worked out
    is_watched_only: bool = False  # it moves nothing, and is there for its residual

    def at(self, kinematics: Kinematics) -> SiteTask:
        """The inner task, with its target where the carrier now has it."""
        if self.carrier is None:
            return self.inner
        task, by = self.inner, kinematics.pose(self.carrier[0]) @ self.carrier[1]
        if isinstance(task, PoseTask):
            return replace(task, target=by @ task.target)
        target = by.rotation.dot(task.target) if isinstance(task, OrientationTask) else by.apply(task.target)
        return replace(task, target=target)

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """The inner task's error, and its Jacobian with the other joints' columns zeroed."""
        error, jacobian = self.at(kinematics).linearise(kinematics)
        return error, jacobian * self.columns

    def rows(self) -> tuple[Rows, ...]:
        """The inner task's, with no weight if it is only watched."""
        return tuple((*rows[:3], 0.0) for rows in self.inner.rows()) if self.is_watched_only else self.inner.rows()

    def residual(self, kinematics: Kinematics) -> Residual:
        """The inner task's."""
        return self.at(kinematics).residual(kinematics)
