"""Declared contacts: the hands take hold of a ledge, and stay on it while the body swings and pulls up."""

import numpy as np
from helpers import rigged, show, times, worst

from ik_node import Frame

pipeline = rigged("avatar", rig={"surfaces": {"ledge": {"position": [0.6, 0, 1.62], "size": [0.6, 1.2, 0.2]}}})
REACHING = {"shoulder_raise": 0.9, "shoulder_sweep": 1.0, "shoulder_twist": -0.4, "elbow": 0.7}
results = []
for time in times(6):
    if time == 1:
        pipeline.rig.grab("left_hand")
        pipeline.rig.grab("right_hand")
    if time == 5:
        pipeline.rig.release()
    hang = np.sin(np.pi * np.clip((time - 1.5) / 3.5, 0, 1))
    angles = REACHING | {"knee": 1.3 * hang, "hip_flexion": 0.5 * hang}
    joints = {f"{side}_{name}": angle for side in ("left", "right") for name, angle in angles.items()}
    base = {"x": 0, "y": 0.1 * hang * np.sin(4 * time), "z": 0.923 + 0.05 * hang, "qx": 0, "qy": 0, "qz": 0, "qw": 1}
    results.append(
        pipeline.step(Frame(time, {}, joints=joints | {f"base.{key}": value for key, value in base.items()}))
    )

print(f"the left hand left its hold by {worst(results[90:], 'hold:left_hand'):.2f} mm")
show(pipeline, results)
