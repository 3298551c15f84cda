"""Frees an avatar whose joint has gone the wrong way round, as a tracker's glitch can lead it to.

The solver is local, so the limb would stay wound against its limit for good. A robot is never freed like this.
"""

from functools import cached_property

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.geometry.smoothing import smoothstep
from ik_node.goals import Goals, Owner
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.model import Model
from ik_node.motion.rest import rest_configuration, unflipped_ranges
from ik_node.solver.solver import Solver
from ik_node.solver.tasks.posture import PostureTask
from ik_node.solver.tasks.task import Level, Task

_TANGLED, _WORTH_IT = 0.7, 0.5  # radians that a part is off; and the share of that which another pose must get under
_WOUND = 2.0  # radians that a joint is from its place in that pose
_LOOK, _PATIENCE, _RETRY, _UNWINDING = 0.2, 1.1, 3.0, 0.8  # seconds
_SEARCH_STEPS, _SETTLED = 40, 0.005


class LocalMinimumRecovery:
    """When a part stays turned far from its goal, it solves again from rest, and swings the wound limbs to that."""

    def __init__(self, model: Model) -> None:
        self._model, self._rest = model, rest_configuration(model).positions
        self._limbs = model.anatomy.arms + model.anatomy.legs if model.anatomy else ()
        self._since_look = self._tangled_for = self._unwinding = 0.0
        self._wound: set[int] = set()
        self._start = self._goal = self._rest

    @cached_property
    def _solver(self) -> Solver:
        """It takes megabytes, and most runs never need it."""
        return Solver(self._model)

    def add_goals(self, goals: Goals, tasks: list[Task], kinematics: Kinematics, dt: float) -> None:
        """`tasks` are those of the last step."""
        self._since_look, self._unwinding = self._since_look + dt, self._unwinding - dt
        if self._unwinding > 0:
            way = self._goal + (self._start - self._goal) * smoothstep(self._unwinding, 0, _UNWINDING)
            stiffness = tuple(float(joint in self._wound) for joint in range(len(way)))
            goals.claims += [(joint + 2, Owner.RECOVERY) for joint in self._wound]
            goals.tasks.append(PostureTask(way, stiffness, level=Level.REACH, half_life=0))
        elif self._since_look >= _LOOK:
            worst = _worst_turn(tasks, kinematics)
            self._tangled_for = self._tangled_for + self._since_look if worst > _TANGLED else 0.0
            self._since_look = 0.0
            if self._tangled_for > _PATIENCE:
                self._tangled_for = -_RETRY
                if (goal := self._better_pose(tasks, kinematics, worst)) is not None:
                    self._unwind(kinematics.configuration.positions, goal)

    def _unwind(self, start: Array, goal: Array) -> None:
        """Only the limbs that are wound leave their targets."""
        far = set(np.flatnonzero(np.abs(goal - start) > _WOUND).tolist())
        self._wound = far.union(*(limb.joints for limb in self._limbs if far & set(limb.joints)))
        self._start, self._goal, self._unwinding = start, goal, _UNWINDING if far else 0.0

    def _better_pose(self, tasks: list[Task], kinematics: Kinematics, worst: float) -> Array | None:
        self._solver.reset(Configuration.of(kinematics.configuration.base, self._rest))
        found = self._solver.settle(tasks, (), _SEARCH_STEPS, _SETTLED, unflipped_ranges(self._model, self._limbs))
        is_better = _worst_turn(tasks, found.kinematics) < _WORTH_IT * worst
        return np.array(found.configuration.positions) if is_better else None


def _worst_turn(tasks: list[Task], kinematics: Kinematics) -> float:
    return max((task.residual(kinematics).radians for task in tasks if task.name), default=0.0)
