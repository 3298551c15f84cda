"""Two aims: each half of a piston looks at the other's pivot, while an authored motion lifts the boom."""

import numpy as np
from helpers import at, rigged, show, times

from ik_node import Frame

barrel = {"solver": "aim", "end": "barrel", "parent": "boom"}
rod = {"solver": "aim", "end": "rod", "length": 1, "parent": "base"}
pipeline = rigged("piston", rig={"chains": {"barrel": barrel, "rod": rod}})
pivots = {"rig:barrel": at(0.4, 0, 0), "rig:rod": at(0.15, 0, 0.05)}  # each in its parent
results = [pipeline.step(Frame(time, pivots, joints={"lift": 0.5 - 0.5 * np.cos(2 * time)})) for time in times(3.2)]

gaps = [
    abs(result.link_pose("barrel").inverse().apply(result.link_pose("rod").apply(np.array([0.4, 0, 0])))[2])
    for result in results
]
print(f"the rod's end strayed from the barrel's axis by {1000 * max(gaps):.2f} mm")
show(pipeline, results)
