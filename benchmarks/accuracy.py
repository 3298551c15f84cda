"""python -m benchmarks.accuracy FOLDER: how near the solved body is to the captured one that wore the trackers."""

import argparse
from pathlib import Path

import numpy as np

from ik_node import Configuration, Frame, Model, Pipeline, Pose, Settings
from ik_node.geometry.rotations import Array
from ik_node.model.roles import ROLES
from training import clips

SETUPS = {"3": ROLES[:3], "4": ROLES[:4], "5": ROLES[:3] + ROLES[4:6], "6": ROLES[:6], "11": ROLES}
SETTLING = clips.RATE  # frames at the start of each clip that are not scored
TOUCHING = 0.015  # metres


def sole_corners(model: Model, motion: list[Configuration]) -> Array:
    assert model.anatomy is not None
    kinematics, feet = model.kinematics(motion[0]), list(zip(model.anatomy.legs, model.anatomy.soles, strict=True))
    return np.array(
        [np.vstack([kinematics.at(q).pose(leg.end).apply(sole.outline) for leg, sole in feet]) for q in motion]
    )


def slip(corners: Array) -> Array:
    """The speed of the slowest touching corner, in each frame that has one."""
    is_down = np.maximum(corners[1:, :, 2], corners[:-1, :, 2]) < TOUCHING
    speeds = np.linalg.norm(np.diff(corners[..., :2], axis=0), axis=2) * clips.RATE
    return np.where(is_down, speeds, np.inf).min(1)[is_down.any(1)]


def score(path: Path, roles: tuple[str, ...]) -> dict[str, Array]:
    model = Model.load(path.with_name("person.urdf"))
    truth = clips.read_table(path, model)
    true, pipeline = clips.part_matrices(model, truth), Pipeline(model, Settings(calibration="exact"))
    solved = []
    for index, matrices in enumerate(true):
        poses = {
            role: Pose(matrix[:3, 3], matrix[:3, :3])
            for role, matrix in zip(ROLES, matrices, strict=False)
            if role in roles
        }
        solved.append(pipeline.step(Frame(index / clips.RATE, poses)).configuration)
    error = (clips.part_matrices(model, solved) - true)[SETTLING:, :, :3, 3]
    return {
        "error cm": np.linalg.norm(error, axis=2).ravel(),
        "velocity error cm/s": np.linalg.norm(np.diff(error, axis=0), axis=2).ravel() * clips.RATE,
        "slip cm/s": slip(sole_corners(model, solved)[SETTLING:]),
        "captured slip cm/s": slip(sole_corners(model, truth)[SETTLING:]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trackers", nargs="+", choices=list(SETUPS), default=list(SETUPS))
    arguments = parser.parse_args()
    if not (tables := clips.find_tables(arguments.folder)):
        raise SystemExit(f"{arguments.folder} holds no joint table with a person.urdf beside it")
    for setup in arguments.trackers:
        scores = [score(path, SETUPS[setup]) for path in tables]
        means = {name: 100 * np.concatenate([each[name] for each in scores]).mean() for name in scores[0]}
        print(f"{setup:>2} trackers:", ", ".join(f"{name} {mean:.2f}" for name, mean in means.items()))


if __name__ == "__main__":
    main()
