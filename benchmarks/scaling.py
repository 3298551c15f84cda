"""python -m benchmarks.scaling: how cost grows with a model's joints, and with a recording's length."""

import resource
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from ik_node import Configuration, Frame, Model, Performer, Pose, PoseTask, PostureTask, Solver
from ik_node.formats.read.tracker_log import TrackerLog

LIMBS, STEPS, DT = 5, 300, 0.01
USUAL_FRAMES = 3600  # a minute
MINUTES, JOINTS = (1, 3, 10), (30, 60, 100, 150, 300)


def starfish(joints: int) -> Model:
    """Five limbs of a metre each."""
    each, parts = joints // LIMBS, ['<link name="base"/>']
    for limb, index in np.ndindex(LIMBS, each):
        name, parent = f"j{limb}_{index}", f"j{limb}_{index - 1}" if index else "base"
        parts.append(
            f'<link name="{name}"/><joint name="{name}" type="revolute"><parent link="{parent}"/><child link="{name}"/>'
            f'<origin xyz="{1 / each} 0 0" rpy="0 0 {0 if index else 1.2 * limb}"/>'
            f'<axis xyz="{("0 0 1", "0 1 0", "1 0 0")[index % 3]}"/><limit lower="-2" upper="2" velocity="9"/></joint>'
        )
    return Model.from_xml(f'<robot name="starfish">{"".join(parts)}</robot>')


def step_time(joints: int) -> float:
    model, seconds = starfish(joints), []
    ends = [model.site(f"j{limb}_{joints // LIMBS - 1}") for limb in range(LIMBS)]
    rest, pace = np.full(joints, 12 / joints), np.random.default_rng(0).uniform(0.5, 2, joints)
    solver, kinematics = Solver(model, Configuration.of(Pose(), rest)), model.kinematics(model.neutral())
    for step in range(STEPS):
        kinematics.update(Configuration.of(Pose(), rest * (1 + 0.5 * np.sin(pace * step * DT))))
        tasks = [*(PoseTask(end, kinematics.pose(end)) for end in ends), PostureTask(rest)]
        started = time.perf_counter()
        solver.step(tasks, DT)
        seconds.append(time.perf_counter() - started)
    return float(np.median(seconds))


def solve_cost(frames: int, folder: Path) -> tuple[float, float]:
    """The whole command's seconds, and the most megabytes that it or an earlier one took."""
    table, log = folder / f"{frames}.csv", TrackerLog(folder / f"{frames}.csv")
    for index, frame in enumerate(islice(cycle(Performer()), frames)):
        log.add(Frame(index / 60, frame.poses))
    started = time.perf_counter()
    words = [sys.executable, "-m", "ik_node", "solve", "--input", str(table), "--output", str(folder / "joints.csv")]
    subprocess.run(words, check=True, capture_output=True)
    return time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for times in MINUTES:
            print("{:4} minutes: {:5.1f} s, {:.0f} MB".format(times, *solve_cost(times * USUAL_FRAMES, Path(folder))))
    for joints in JOINTS:  # last, as a child process starts out as large as its parent
        seconds, megabytes = step_time(joints), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{joints:4} joints: {1e6 * seconds:6.0f} us a step, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
