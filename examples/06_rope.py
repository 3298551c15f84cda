"""A spline pinned at both ends: it sags as its ends come together, and no bone changes its length."""

import numpy as np
from helpers import at, rigged, show, times, worst

from ik_node import Frame

pipeline = rigged("tail", rig={"chains": {"rope": {"solver": "spline", "end": "tip", "pin": "both"}}})
results = []
for time in times(4):
    span = 0.6 + 0.17 * np.cos(np.pi * time / 2)
    results.append(pipeline.step(Frame(time, {"rig:rope_1": at(span / 2, 0, 0.5), "rig:rope_2": at(span, 0, 0.6)})))

sag = 0.6 - min(result.link_pose("bone5").position[2] for result in results)
print(f"it sagged by {1000 * sag:.0f} mm, and its end was {worst(results, 'rig:rope_2'):.1f} mm off")
show(pipeline, results)
