"""A robot reaches for a link target that is too far away, and stays on its feet."""

import numpy as np

from ik_node import Frame, Model, Pipeline, Pose, Settings

settings = Settings().updated({"profile": "robot", "targets.right_hand.orientation_weights": 0})
pipeline = Pipeline(Model.load("robot"), settings)
for step in range(401):
    target = Pose(np.array([0.3 + 0.002 * step, -0.2, 0.9]))
    result = pipeline.step(Frame(step / 100, {"link:right_hand": target}))
    if step % 100 == 0:
        short = 1000 * result.residuals["link:right_hand"].metres
        margin = 1000 * result.support.depth(result.centre_of_mass)
        print(f"{result.status.value}: {short:.0f} mm short, centre of mass {margin:.0f} mm inside the support")
