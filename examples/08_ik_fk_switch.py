"""An authored wave, a blend over to IK, and a switch back that keeps the pose."""

import numpy as np
from helpers import at, rigged, show, times

from ik_node import Frame

pipeline = rigged("arm", rig={"chains": {"arm": {"solver": "two_bone", "end": "hand", "blend": 0.0}}, "fade": 0.6})
results = []
for time in times(5):
    if time == 1.5:
        pipeline.rig.set("arm", blend=1.0)  # it fades to the target
    if time == 3.5:
        pipeline.rig.set("arm", blend=0.0, snap=True)  # the wave goes on from here
    wave = {"shoulder_pitch": -0.6, "elbow": 1.2 + 0.5 * np.sin(4 * time)}
    results.append(pipeline.step(Frame(time, {"rig:arm": at(0.4, 0.1, 0.4)}, joints=wave)))

steps = np.linalg.norm(np.diff([result.link_pose("hand").position for result in results], axis=0), axis=1)
print(f"the hand moved {1000 * steps.max():.0f} mm in a frame at most")
show(pipeline, results)
