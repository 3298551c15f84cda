"""A pose between two others."""

import pinocchio as pin

from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.solver.solver import Solver
from ik_node.solver.tasks.frame import PoseTask
from ik_node.solver.tasks.posture import PostureTask
from ik_node.solver.tasks.task import Task


def blend(model: Model, start: Configuration, end: Configuration, share: float) -> Configuration:
    """Feet go in straight lines. With only their joints blended they would swing through the floor."""
    mixed = Configuration(pin.interpolate(model.tree.pinocchio, start.q, end.q, share))
    if not (0 < share < 1 and model.floating and model.anatomy):
        return mixed
    before, after = model.kinematics(start), model.kinematics(end)
    tasks: list[Task] = [
        PoseTask(leg.end, before.pose(leg.end).toward(after.pose(leg.end), share), level=1)
        for leg in model.anatomy.legs
    ]
    tasks += (
        PoseTask(model.site(model.tree.base_link), mixed.base, level=2),
        PostureTask(mixed.positions, level=3, half_life=0),
    )
    return Solver(model, mixed).settle(tasks, steps=30, within=1e-4).configuration
