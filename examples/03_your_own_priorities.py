"""The solver alone: four levels of tasks, of which the third cannot be met."""

import numpy as np

from ik_node import CentreOfMassTask, Model, PoseTask, PositionTask, PostureTask, Solver, rest_configuration

model = Model.load("robot")
rest = rest_configuration(model)
solver = Solver(model, rest, limit_speed=True)
feet = {name: model.site(name) for name in ("left_foot", "right_foot")}
tasks = [
    *(PoseTask(site, solver.kinematics.pose(site), name=name, level=1) for name, site in feet.items()),
    CentreOfMassTask(np.array([0.03, 0.0, 0.0]), name="centre of mass", level=2),
    PositionTask(model.site("left_hand"), np.array([2.0, 0.5, 1.0]), name="left_hand", level=3),
    PostureTask(rest.positions, level=4),
]
for _ in range(300):
    solution = solver.step(tasks, dt=0.01)
for name, residual in solution.residuals.items():
    print(f"{name}: {1000 * residual.metres:.2f} mm")
