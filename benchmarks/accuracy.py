"""python -m benchmarks.accuracy FOLDER: how near the solved body is to the captured one that wore the trackers."""

import argparse
from pathlib import Path

import numpy as np
import pinocchio as pin
from scipy.ndimage import maximum_filter1d
from scipy.spatial.transform import Rotation

from ik_node import Configuration, Frame, Model, Pipeline, Pose, Settings
from ik_node.geometry.place import Place
from ik_node.geometry.rotations import LEVEL, Array, from_rotation_vector
from ik_node.geometry.smoothing import smoothstep
from ik_node.model.roles import ROLES
from ik_node.operator.tracking.calibration import STANDARD_DEVICES
from training import clips

SETUPS = {"3": ROLES[:3], "4": ROLES[:4], "5": ROLES[:3] + ROLES[4:6], "6": ROLES[:6], "11": ROLES}
SETTLING = clips.RATE  # frames at the start of each clip that are not scored
TOUCHING = 0.015  # metres
STILL, MOVING = 0.1, 0.2  # m/s
T_POSE = 3 * clips.RATE  # frames before a clip, for worn trackers
MISPLACED, NOISE = 0.01, (0.0003, 0.001)  # standard deviations: metres; and metres and radians
STRAPPED = {  # metres from the joint, in a T-pose
    "pelvis": (0.12, 0, 0.05),
    "foot": (0.08, 0, 0.01),
    "chest": (0.11, 0, -0.08),
    "elbow": (0, 0, 0.05),
    "knee": (0.07, 0, 0.06),
}
DROPOUT = clips.RATE // 4, 10 * clips.RATE  # frames that are lost, in so many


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


def after_a_t_pose(model: Model, motion: list[Configuration]) -> list[Configuration]:
    """A T-pose is held where the clip begins, and then eases into it."""
    height = -sole_corners(model, [model.neutral()])[0, :, 2].min()
    t_pose = Configuration.of(Place.below(motion[0].base).pose(height), model.neutral().positions)
    shares = [smoothstep(frame, T_POSE / 2, T_POSE) for frame in range(T_POSE)]
    return [Configuration(pin.interpolate(model.tree.pinocchio, t_pose.q, motion[0].q, s)) for s in shares] + motion


def worn(parts: list[Pose], role: str, random: np.random.Generator) -> list[Pose | None]:
    """A device that is near its usual place on a part, and any way round. It is noisy, and drops out now and then."""
    turn = np.eye(3) if role == "head" else Rotation.random(random_state=random).as_matrix()
    place = STANDARD_DEVICES[role].position if role in STANDARD_DEVICES else STRAPPED[role.rpartition("_")[2]]
    mount = Pose(place + random.normal(0, MISPLACED, 3), turn)
    noise = random.normal(0, NOISE, (len(parts), 3, 2))
    poses = [part @ mount @ Pose(e[:, 0], from_rotation_vector(e[:, 1])) for part, e in zip(parts, noise, strict=True)]
    phases = (np.arange(len(poses)) + random.integers(DROPOUT[1])) % DROPOUT[1]
    is_lost = (phases < DROPOUT[0]) & (np.arange(len(poses)) > T_POSE) & (role != "head")
    return [None if lost else pose for pose, lost in zip(poses, is_lost, strict=True)]


def fidgeting(solved: Array, true: Array) -> Array:
    """Whether a whole sole moves, in each frame of a second in which neither of the person's does."""
    steps = (np.linalg.norm(np.diff(corners, axis=0), axis=2) for corners in (solved, true))
    solved, true = (each.reshape(len(each), 2, -1).min(2).max(1) for each in steps)
    return (solved * clips.RATE > MOVING)[maximum_filter1d(true * clips.RATE, clips.RATE) < STILL]


def score(path: Path, roles: tuple[str, ...], is_worn: bool) -> dict[str, Array]:
    model, random = Model.load(path.with_name("person.urdf")), np.random.default_rng(list(path.name.encode()))
    truth = clips.read_table(path, model)
    truth = after_a_t_pose(model, truth) if is_worn else truth
    matrices = clips.part_matrices(model, truth)
    parts = {role: [Pose(each[:3, 3], each[:3, :3]) for each in matrices[:, ROLES.index(role)]] for role in roles}
    devices = {role: worn(poses, role, random) if is_worn else poses for role, poses in parts.items()}
    pipeline = Pipeline(model, Settings(calibration="t-pose" if is_worn else "exact"))
    motion = [
        pipeline.step(Frame(index / clips.RATE, {role: poses[index] for role, poses in devices.items()})).configuration
        for index in range(len(truth))
    ]
    first = SETTLING + T_POSE * is_worn
    solved, true = clips.part_matrices(model, motion)[first:, :, :3, 3], matrices[first:, :, :3, 3]
    soles, true_soles = sole_corners(model, motion[first:]), sole_corners(model, truth[first:])
    error = solved - true
    drift = error[:, :1] * LEVEL * is_worn  # a percent of error in the operator's size grows with the distance walked
    return {
        "error cm": np.linalg.norm(error - drift, axis=2).ravel(),
        "velocity error cm/s": np.linalg.norm(np.diff(error, axis=0), axis=2).ravel() * clips.RATE,
        "jerk m/s3": np.linalg.norm(np.diff(solved, 3, axis=0), axis=2).ravel() * clips.RATE**3 / 100,
        "captured jerk m/s3": np.linalg.norm(np.diff(true, 3, axis=0), axis=2).ravel() * clips.RATE**3 / 100,
        "fidgeting %": fidgeting(soles, true_soles),
        "slip cm/s": slip(soles),
        "captured slip cm/s": slip(true_soles),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trackers", nargs="+", choices=list(SETUPS), default=list(SETUPS))
    parser.add_argument("--worn", action="store_true", help="noisy devices and a T-pose, in place of exact trackers")
    arguments = parser.parse_args()
    if not (tables := clips.find_tables(arguments.folder)):
        raise SystemExit(f"{arguments.folder} holds no joint table with a person.urdf beside it")
    for setup in arguments.trackers:
        scores = [score(path, SETUPS[setup], arguments.worn) for path in tables]
        means = {name: 100 * np.concatenate([each[name] for each in scores]).mean() for name in scores[0]}
        print(f"{setup:>2} trackers:", ", ".join(f"{name} {mean:.2f}" for name, mean in means.items()))


if __name__ == "__main__":
    main()
