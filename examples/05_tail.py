"""Spline IK: three controls wave a tail, which twists toward its tip."""

import numpy as np
from helpers import at, rigged, show, times

from ik_node import Frame

pipeline = rigged("tail", rig={"chains": {"tail": {"solver": "spline", "end": "tip", "controls": 3, "twist": 1.5}}})
results = []
for time in times(4):
    poses = {
        f"rig:tail_{n}": at(0.24 * n, 0.06 * n * np.sin(3 * time - 1.2 * n), 0.6 + 0.025 * n * n) for n in (1, 2, 3)
    }
    results.append(pipeline.step(Frame(time, poses)))

print(f"the tip swung through {1000 * np.ptp([result.link_pose('tip').position[1] for result in results]):.0f} mm")
show(pipeline, results)
