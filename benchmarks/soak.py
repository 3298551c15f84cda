"""python -m benchmarks.soak: an hour of spoilt input, as fast as it can be solved."""

import argparse
import math
import resource
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ik_node import Frame, Model, Performer, Pipeline, Pose, Settings
from ik_node.geometry.rotations import Array

RATE = 60
FAULTS = ("dropout", "blackout", "jump", "nan", "frozen", "clock back", "clock ahead", "same time")
_CLEAN_END = 8 * RATE  # frames of each lap, after which laps are compared


class Lap(NamedTuple):
    """One playing of the performer."""

    points: Array  # of every link, at its end
    beyond_range: float  # the furthest that any joint was, in radians. NaN if anything was not finite.
    speed_share: float  # the fastest joint's, of its limit
    megabytes: float


def spoilt(frames: list[Frame], random: np.random.Generator) -> Iterator[tuple[float, dict[str, Pose | None]]]:
    """Each frame's step of the clock, and its poses. A fault starts about every three seconds."""
    fault, left, victim, held = "", 0, "head", Pose()
    for index, frame in enumerate(frames):
        dt, poses = 1 / RATE, dict(frame.poses)
        if index >= len(frames) - _CLEAN_END:
            left = 0
        elif left <= 0 and random.random() < 0.5 / RATE:
            fault, left, victim = random.choice(FAULTS), int(random.integers(1, 90)), random.choice(sorted(poses))
            held = poses[victim] or held
            dt = {"clock back": -30.0, "clock ahead": 1000.0, "same time": 0.0}.get(fault, dt)
        if left > 0:
            left -= 1
            wrong = {
                "dropout": None,
                "jump": Pose(held.position + random.normal(0, 3, 3), held.rotation),
                "nan": Pose(np.full(3, math.nan), held.rotation),
                "frozen": held,
            }
            poses = {} if fault == "blackout" else poses | {victim: wrong.get(fault, poses[victim])}
        yield dt, poses


def laps(profile: str, count: int) -> Iterator[Lap]:
    """The first is clean. A robot does not step, or it would end each lap somewhere else."""
    model, frames, random, now = Model.load(profile), list(Performer()), np.random.default_rng(0), 0.0
    pipeline, limits = Pipeline(model, Settings(profile=profile).updated({"balance.steps": False})), model.limits
    for lap in range(count):
        beyond, speeds = [], []
        for dt, poses in spoilt(frames, random) if lap else ((1 / RATE, dict(each.poses)) for each in frames):
            result = pipeline.step(Frame(now := now + dt, poses))
            outside = np.maximum(limits.lower - result.positions, result.positions - limits.upper)
            beyond.append(outside.max() + 0 * result.configuration.q.sum())
            speeds.append(np.abs(result.velocities / limits.speed).max())
        points = np.array([result.link_pose(link).position for link in model.tree.links])
        yield Lap(points, np.max(beyond), np.max(speeds), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", choices=("avatar", "robot"), default="avatar")
    parser.add_argument("--minutes", type=float, default=60)
    arguments = parser.parse_args()
    clean, *others = laps(arguments.profile, 1 + math.ceil(arguments.minutes * 60 * RATE / len(Performer())))
    drifts = 100 * np.array([np.linalg.norm(lap.points - clean.points, axis=1).mean() for lap in others])
    tenth = max(len(others) // 10, 1)
    print(f"from the clean lap, cm: first tenth {drifts[:tenth].mean():.1f}, last {drifts[-tenth:].mean():.1f}")
    print(f"worst lap {drifts.max():.1f} cm; beyond a range {np.max([lap.beyond_range for lap in others]):.1e} rad")
    print(f"fastest joint {np.max([lap.speed_share for lap in others]):.4f} of its limit")
    print(f"memory {others[tenth - 1].megabytes:.1f} MB after a tenth, {others[-1].megabytes:.1f} MB at the end")


if __name__ == "__main__":
    main()
