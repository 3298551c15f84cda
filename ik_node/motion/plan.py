"""What a behaviour asks of the solver for one step."""

from dataclasses import dataclass, field
from typing import Protocol

from ik_node.body.body import Body
from ik_node.geometry.pose import Pose
from ik_node.model.kinematics import Kinematics
from ik_node.solver.constraints.constraint import Constraint
from ik_node.solver.tasks.task import Task


@dataclass
class Plan:
    tasks: list[Task] = field(default_factory=list)
    constraints: list[Constraint] = field(default_factory=list)
    contacts: dict[int, Pose] = field(default_factory=dict)  # by side, the ankle of each foot that bears weight


class Behaviour(Protocol):
    def start(self, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics) -> Pose:
        """Where the base should be put, for a model that now rests as `kinematics` has it."""

    def plan(self, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics, dt: float) -> Plan:
        """`body` is None without an operator. `placed` has the roles whose parts link targets have taken over."""
