"""What stops the solver from meeting a task."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ik_node.frame import LINK_PREFIX
from ik_node.geometry.rotations import Array, length
from ik_node.model.kinematics import Kinematics
from ik_node.model.tree import Site
from ik_node.outcome import Outcome
from ik_node.pipeline import Pipeline
from ik_node.solver.constraints.constraint import Constraint
from ik_node.solver.constraints.floor import FloorHulls
from ik_node.solver.constraints.support import Support
from ik_node.solver.tasks.chained import ChainedTask
from ik_node.solver.tasks.task import Task

_TOUCHING, _AT_LIMIT = 0.004, 0.005  # metres from a constraint, and radians from the end of a range
_AGAINST = 0.1  # the least share of a task's pull that must press on one
_CLOSING = 1.0  # errors a second, for a link that is on its way


class Causes:
    """A miss is put down to each limit or constraint that the pose touches, and the task's gradient presses on."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._model = pipeline.model

    def of_link(self, link: str, result: Outcome) -> str:
        """For the target of this link."""
        task = next((task for task in result.solution.tasks if task.name == LINK_PREFIX + link), None)
        return self.of(task, result) if task else "the rig holds it"

    def of(self, task: Task, result: Outcome) -> str:
        """For a task that the result's pose misses."""
        kinematics = result.solution.kinematics
        error, jacobian = task.linearise(kinematics)
        is_misplaced = task.residual(kinematics).exceeds(task.tolerance._replace(radians=None))
        if len(error) == 6:  # the position comes first, and matters more
            error = error * np.repeat([is_misplaced, not is_misplaced], 3)
        pull, reach = error @ jacobian, result.reaches().get(task.name)
        site = getattr(task.inner if isinstance(task, ChainedTask) else task, "site", None)
        is_far = bool(is_misplaced and site and reach and self._is_out_of_reach(site, reach[0], kinematics))
        causes = ["out of reach"] * is_far + [*self._constraints_against(pull, result)]
        causes += [] if is_far else self._limits_against(pull[6:], result.positions)
        if causes:
            return ", ".join(causes)
        if pull @ result.solution.velocity > _CLOSING * error @ error:
            return "on its way"
        return "the robot lags or sags" if result.command_state else "other goals come first"

    def _is_out_of_reach(self, site: Site, wanted: Array, kinematics: Kinematics) -> bool:
        """From the shoulder or the hip where it is now, or else from the first joint."""
        anatomy, above = self._model.anatomy, self._model.tree.ancestry(site.body)
        for limb in anatomy.arms + anatomy.legs if anatomy else ():
            if limb.end.body in above:
                root, end, point = (kinematics.pose(each).position for each in (limb.root, limb.end, site))
                return length(wanted - (point - end) - root) > limb.length
        points = [*(kinematics.body_pose(body).position for body in above[1:]), kinematics.pose(site).position]
        return not anatomy and length(wanted - points[0]) > np.linalg.norm(np.diff(points, axis=0), axis=1).sum()

    def _limits_against(self, pull: Array, positions: Array) -> list[str]:
        limits = self._model.limits
        room = np.where(pull > 0, limits.upper - positions, positions - limits.lower)
        pressed = np.abs(pull) * (room < _AT_LIMIT)
        return [f"{self._model.joint_names[pressed.argmax()]} is at its limit"] * bool(
            pressed.max() > _AGAINST * length(pull)
        )

    def _constraints_against(self, pull: Array, result: Outcome) -> Iterator[str]:
        constraints = self._constraints | {
            f"an obstacle ({name})": [each] for name, each in self._pipeline.safeguards.clearance.from_each().items()
        }
        if result.support and self._pipeline.profile.legs.balances:
            margins = np.maximum(
                result.support.depths(result.support.centre) / 2, self._pipeline.settings.balance.margin
            )
            constraints["balance"] = [Support(result.support, margins)]
        for cause, group in constraints.items():
            for clearances, rows in (each.linearise(result.solution.kinematics) for each in group):
                rows = rows[clearances < _TOUCHING]
                if (rows @ pull < -_AGAINST * np.linalg.norm(rows, axis=1) * length(pull)).any():
                    yield cause
                    break

    @cached_property
    def _constraints(self) -> dict[str, list[Constraint]]:
        """Copies, as the solver's own keep what they last measured."""
        safeguards, tree = self._pipeline.safeguards, self._model.tree
        clearance, floor = safeguards.clearance.fresh(), list[Constraint]()
        if self._model.floating and self._model.anatomy:
            feet = {leg.end.body for leg in self._model.anatomy.legs}
            bodies = [body for body in tree.moving_bodies if feet.isdisjoint(tree.ancestry(body))]
            floor.append(FloorHulls(tree, bodies, _TOUCHING))
        itself = clearance.from_itself if self._pipeline.profile.avoids_itself else []
        return {"collision with itself": itself, "the floor": floor}
