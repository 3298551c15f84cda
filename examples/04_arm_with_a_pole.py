"""Two-bone IK: the hand holds still while the pole swings the elbow, and then reaches out until the arm stretches."""

import numpy as np
from helpers import at, rigged, show, times, worst

from ik_node import Frame

pipeline = rigged("arm", rig={"chains": {"arm": {"solver": "two_bone", "end": "hand", "stretch": 1.5}}})
results = []
for time in times(5):
    swing, reach = np.sin(2 * min(time, np.pi)), np.interp(time, [3, 5], [0.42, 0.72])
    poses = {"rig:arm": at(reach, 0, 0.6), "rig:arm_pole": at(0.2, -np.cos(swing), 0.6 + np.sin(swing))}
    results.append(pipeline.step(Frame(time, poses)))

heights = [result.link_pose("sleeve").position[2] for result in results]
print(
    f"the elbow swung through {1000 * np.ptp(heights):.0f} mm, and the hand was {worst(results, 'rig:arm'):.1f} mm off"
)
show(pipeline, results)
