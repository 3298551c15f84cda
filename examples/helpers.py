"""What the rigging examples share. Run any of them with --view to watch it."""

import sys
from pathlib import Path
from typing import Any

import numpy as np

from ik_node import Model, Pipeline, Pose, Result, Settings

RATE = 60


def rigged(name: str, **values: Any) -> Pipeline:
    """One of the models beside this file, or the avatar, with these settings."""
    settings = Settings().updated(values)
    path = name if name == "avatar" else Path(__file__).with_name("models") / f"{name}.xacro"
    return Pipeline(Model.load(path, settings.model), settings)


def at(x: float, y: float, z: float) -> Pose:
    return Pose(np.array([x, y, z], float))


def times(seconds: float) -> list[float]:
    return [step / RATE for step in range(round(seconds * RATE))]


def worst(results: list[Result], name: str) -> float:
    """Millimetres."""
    return 1000 * max(result.residuals[name].metres for result in results if name in result.residuals)


def show(pipeline: Pipeline, results: list[Result]) -> None:
    if "--view" in sys.argv:
        from ik_node.viewer.clip import Clip, Moment
        from ik_node.viewer.player import Player
        from ik_node.viewer.window import Stage

        print("Showing at http://127.0.0.1:8080")
        clip, name = Clip(map(Moment, results), len(results), pipeline.settings.profile), Path(sys.argv[0]).name
        Player(Stage(pipeline, name, "127.0.0.1", 8080), {name: lambda: clip}).run()
