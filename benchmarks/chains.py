"""python -m benchmarks.chains: the speed and accuracy of each chain solver, alone and on a model."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ik_node import (
    Chain,
    ChainSolution,
    Frame,
    Model,
    Pipeline,
    Pose,
    Settings,
    solve_aim,
    solve_ccd,
    solve_fabrik,
    solve_spline,
    solve_two_bone,
)
from ik_node.geometry.rotations import Array, unit

SCENES, MODELS = 200, Path(__file__).parents[1] / "examples/models"
SAG = np.array([0, 0, -0.1])
SOLVERS: dict[str, Callable[[Chain, Array], ChainSolution]] = {
    "two_bone": lambda chain, target: solve_two_bone(chain, target, SAG),
    "fabrik": solve_fabrik,
    "ccd": solve_ccd,
    "spline": lambda chain, target: solve_spline(chain, [0 * target, target / 2 + SAG, target], "both"),
    "aim": lambda chain, target: solve_aim(chain, 4 * target),
}


def timed(calls: list[Callable[[], float]]) -> str:
    """Each call gives its miss."""
    seconds, misses = [], []
    for call in calls:
        started = time.perf_counter()
        misses.append(call())
        seconds.append(time.perf_counter() - started)
    return f"{1e6 * np.median(seconds):10.0f}{1000 * np.percentile(misses, 95):12.3f}"


def alone(name: str) -> str:
    """From a random pose of a chain 0.8 m long, to a random target in its reach."""
    random, count, calls = np.random.default_rng(0), 2 if name == "two_bone" else 8, []
    for _ in range(SCENES):
        chain = Chain(np.cumsum([np.zeros(3), *(unit(way) * 0.8 / count for way in random.normal(size=(count, 3)))], 0))
        target = unit(random.normal(size=3)) * random.uniform(0.2, 0.76)
        calls.append(lambda chain=chain, target=target: SOLVERS[name](chain, target).residual)
    return timed(calls)


def on_a_model(name: str) -> str:
    """Whole steps at 60 Hz, after a target that circles."""
    file, end = ("arm", "hand") if name == "two_bone" else ("tail", "tip")
    chain = {"solver": name, "end": end, "orientation_weights": 0} | ({"pin": "both"} if name == "spline" else {})
    settings = Settings().updated({"rig.chains.a": chain})
    pipeline, key = Pipeline(Model.load(MODELS / f"{file}.xacro"), settings), "rig:a_2" if name == "spline" else "rig:a"

    def step(now: float) -> float:
        target = np.array([0.45, 0.25 * np.cos(2 * now), 0.25 * np.sin(2 * now)]) * (4 if name == "aim" else 1)
        poses = {"rig:a_1": target / 2 + SAG} if name == "spline" else {}
        frame = Frame(
            now, {each: Pose(point + np.array([0, 0, 0.6])) for each, point in (poses | {key: target}).items()}
        )
        return max(miss for miss in pipeline.step(frame).residuals[key] if miss is not None)

    return timed([lambda now=now: step(now) for now in np.arange(SCENES) / 60])


def main() -> None:
    print(f"{'':12}{'alone: us':>10}{'95th mm':>12}{'model: us':>10}{'95th mm':>12}")
    for solver in ("whole_body", *SOLVERS):
        print(f"{solver:12}{alone(solver) if solver in SOLVERS else '':22}{on_a_model(solver)}")


if __name__ == "__main__":
    main()
