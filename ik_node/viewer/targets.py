"""The targets that a user has asked for, and what stops those that are missed."""

from collections.abc import Container
from typing import NamedTuple

from ik_node.operator.tracking.tracker import TrackerState
from ik_node.outcome import Outcome
from ik_node.pipeline import Pipeline
from ik_node.reaching.causes import Causes
from ik_node.solver.tasks.task import EXACT, Residual
from ik_node.viewer.legend import LOOSE, MET, MISSED
from ik_node.viewer.nodes import Colour


class Target(NamedTuple):
    """One row of the page's table."""

    name: str
    residual: Residual
    colour: Colour
    cause: str  # of a miss


class TargetJudge:
    """Colours each target, and says why one is missed."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._causes = Causes(pipeline)

    def targets(self, result: Outcome, only: Container[str] | None = None) -> list[Target]:
        """Those of trackers, links and the rig. What ik_node asks of the rest of the body is left out."""
        measured, targets = result.measured, list[Target]()
        for name, residual in sorted(result.residuals.items()):
            if name in only if only is not None else ":" in name or result.trackers.get(name) is TrackerState.TRACKED:
                tasks = (task for task in result.solution.tasks if task.name == name)
                if missed := next(
                    (task for task in tasks if task.residual(measured.kinematics).exceeds(task.tolerance)), None
                ):
                    cause = result.hindrances.get(name) or self._causes.of(missed, result)
                    targets.append(Target(name, residual, MISSED, cause))
                else:
                    targets.append(Target(name, residual, LOOSE if residual.exceeds(EXACT) else MET, ""))
        lost = {role: state for role, state in result.trackers.items() if state is not TrackerState.TRACKED}
        for role, state in lost.items():
            verb = "has" if state is TrackerState.JUMPED else "is"
            targets.append(Target(role, Residual(), MISSED, f"its tracker {verb} {state.value}"))
        return targets
