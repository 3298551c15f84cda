"""A trot that was made for a flat floor crosses uneven ground."""

import numpy as np
from helpers import rigged, show, times, worst

from ik_node import Frame, Terrain

LEGS = {"front_left": 0, "hind_right": 0, "front_right": 0.5, "hind_left": 0.5}  # and their phases
STRIDE, HEIGHT = 0.3, 0.32


def trot(phase: float) -> dict[str, float]:
    joints = dict(
        zip(
            [f"base.{key}" for key in ["x", "y", "z", "qx", "qy", "qz", "qw"]],
            (STRIDE * phase, 0, HEIGHT + 0.02, 0, 0, 0, 1),
            strict=True,
        )
    )
    for leg, offset in LEGS.items():
        own = (phase + offset) % 1
        swing = max(own - 0.6, 0) / 0.4
        x, depth = STRIDE * (0.3 - own + (1 - np.cos(np.pi * swing)) / 2), HEIGHT - 0.06 * np.sin(np.pi * swing)
        bend = np.arccos(np.hypot(x, depth) / 0.44)
        joints |= {f"{leg}_swing": bend - np.arctan2(x, depth), f"{leg}_knee": -2 * bend}
    return joints


pipeline = rigged("quadruped", model={"base": "floating"}, rig={"feet": [f"{leg}_foot" for leg in LEGS]})
pipeline.rig.stand_on(Terrain(lambda x, y: 0.15 + 0.12 * np.sin(2.2 * x) + 0.03 * np.sin(7 * x + 9 * y)))
results = [pipeline.step(Frame(time, {}, joints=trot(1.5 * time))) for time in times(6)]

print(f"the feet were {max(worst(results, f'{leg}_foot') for leg in LEGS):.2f} mm from their places at most")
show(pipeline, results)
