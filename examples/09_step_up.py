"""A walk that was made for a flat floor goes up a step and a ramp. The feet roll by the reverse foot."""

import numpy as np
from helpers import at, rigged, show, times

from ik_node import Foot, Frame, Pose, Terrain, roll_foot

FOOT, STRIDE = Foot(*np.array([[-0.061, 0, -0.08], [0.133, 0, -0.08], [0.133, 0, -0.08]])), 0.8


def ankle(phase: float, y: float) -> Pose:
    """On the ground for the first 60% of each stride."""
    swing = np.clip((phase % 1 - 0.6) / 0.4, 0, 1)
    x = STRIDE * (np.floor(phase) + 0.3 + (1 - np.cos(np.pi * swing)) / 2 - 0.5 * (y < 0))
    roll = np.interp(phase % 1, [0, 0.1, 0.45, 0.65, 0.9, 1], [-0.15, 0, 0, 0.45, 0, -0.15])
    return roll_foot(at(x, y, 0.08 + 0.09 * np.sin(np.pi * swing)), FOOT, roll)[0]


pipeline = rigged("avatar", calibration="exact")
pipeline.rig.stand_on(Terrain(lambda x, y: 0.16 * (x > 0.88) + 0.2 * np.clip(x - 1.6, 0, 1.2)))
results = []
for time in times(5):
    phase = time / 1.3
    poses = {
        "pelvis": at(STRIDE * phase, 0, 0.88),
        "left_foot": ankle(phase, 0.09),
        "right_foot": ankle(phase + 0.5, -0.09),
    }
    results.append(pipeline.step(Frame(time, poses)))

print(f"the pelvis rose by {1000 * (results[-1].base.position[2] - results[0].base.position[2]):.0f} mm")
show(pipeline, results)
