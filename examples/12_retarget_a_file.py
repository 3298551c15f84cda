"""A recording in, a robot's motion out. Give a BVH, AMASS or tracker file; without one, it makes its own."""

import csv
import sys
from itertools import islice

from ik_node import Model, Performer, retarget_file


def demo_recording(path: str = "demo_trackers.csv") -> str:
    """The built-in performer's first frames, as a tracker table."""
    roles, fields = ("head", "left_hand", "right_hand"), ("x", "y", "z", "qx", "qy", "qz", "qw")
    with open(path, "w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["time", *(f"{role}.{field}" for role in roles for field in fields)])
        for frame in islice(Performer(), 60):
            table.writerow([frame.time, *(value for role in roles for value in frame.poses[role].values())])
    return path


source = sys.argv[1] if len(sys.argv) > 1 else demo_recording()
summary = retarget_file(source, "motion.npz", Model.load("robot"))  # or "motion.csv", and your own URDF or MJCF
print(f"Wrote {summary.frames} frames to motion.npz. Faults: {summary.figures['faults'] or 'none'}")
