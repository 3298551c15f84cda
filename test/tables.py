import csv

from ik_node.geometry.pose import POSE_FIELDS


def write_table(path, frames):
    frames = list(frames)
    with open(path, "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["time", *(f"{name}.{field}" for name in frames[0].poses for field in POSE_FIELDS)])
        for frame in frames:
            writer.writerow(
                [frame.time, *(v for pose in frame.poses.values() for v in (pose.values() if pose else [""] * 7))]
            )
    return path
