"""Retargets LAFAN1 clips to the Unitree G1 with ik_node and with GMR, and measures both alike, beside Unitree's set."""

import sys
import time
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

import mujoco
import numpy as np
from scipy.ndimage import binary_erosion

from ik_node import Model, Settings
from ik_node.checking.faults import Checker
from ik_node.clip import solve_clip
from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Configuration
from ik_node.model.proportions import measure
from ik_node.model.tree import body_moved_by
from ik_node.trajectory.trajectory import Trajectory

RATE = 30
_JOINTS = {"shoulder": "Arm", "elbow": "ForeArm", "hand": "Hand", "hip": "UpLeg", "knee": "Leg", "foot": "Foot"}
_POINTS = [(f"{side}_{ours}", side.title() + theirs) for side in ("left", "right") for ours, theirs in _JOINTS.items()]
_STILL, _LOW = 0.15, {"Toe": 0.05, "Leg": 0.11, "Hand": 0.1}  # m/s and metres, of a person's joint that rests
_TOUCHING, _WRONG, _JUMP = 0.015, 45, 0.5  # metres, degrees, and radians in a frame


def bones(points: Array) -> Array:
    """(frames, limbs, 2, 3) unit vectors, from the limbs' joint centres. The arms are limbs 0 and 2."""
    vectors = np.diff(points.reshape(len(points), 4, 3, 3), axis=2)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=3, keepdims=True))


def degrees_between(robot: Array, person: Array) -> Array:
    """After the one turn about the vertical that fits best, as the two tools choose different ways for forward."""
    own, theirs = (each[..., 0] + 1j * each[..., 1] for each in (robot, person))
    level = own * np.conj(theirs)
    cosines = (level * np.exp(-1j * np.angle(level.sum()))).real + robot[..., 2] * person[..., 2]
    return np.asarray(np.degrees(np.arccos(cosines.clip(-1, 1))))


def contact_depths(scene: Path, model: Model, motion: Array) -> Array:
    """(frames, 2): metres of the deepest contact with the floor, and of two links, by MuJoCo's meshes."""
    world = mujoco.MjModel.from_xml_path(str(scene))
    data, depths = mujoco.MjData(world), []
    order = [7 + model.joint_index(world.joint(joint).name) for joint in range(1, world.njnt)]
    for q in motion:
        data.qpos = q[[0, 1, 2, 6, 3, 4, 5, *order]]
        mujoco.mj_fwdPosition(world, data)
        is_own = (world.geom_bodyid[data.contact.geom] > 0).all(1)
        depths.append([(-data.contact.dist[which]).max(initial=0) for which in (~is_own, is_own)])
    return np.array(depths)


def figures(model: Model, scene: Path, motion: Array, person: Array) -> dict[str, float]:
    """Of a motion whose rows are Pinocchio's configurations."""
    assert model.anatomy
    kinematics, parts, points, soles = model.kinematics(model.neutral()), model.anatomy.parts(), [], []
    for q in motion:
        kinematics.update(Configuration(q))
        points.append([kinematics.pose(parts[part]).position for part, _ in _POINTS])
        feet = zip(model.anatomy.legs, model.anatomy.soles, strict=True)
        soles.append(np.vstack([kinematics.pose(leg.end).apply(sole.outline) for leg, sole in feet]))
    errors, corners = degrees_between(bones(np.array(points)), bones(person)), np.array(soles)
    is_down = np.maximum(corners[1:, :, 2], corners[:-1, :, 2]) < _TOUCHING
    speeds = np.where(is_down, np.linalg.norm(np.diff(corners[..., :2], axis=0), axis=2) * RATE, np.inf).min(1)
    floor, own = contact_depths(scene, model, motion).T
    steps = np.abs(np.diff(motion[:, 7:], axis=0))
    return {
        "bone direction, degrees": errors.mean(),
        "frames with an upper arm 45 degrees off, %": 100 * (errors[:, ::2, 0] > _WRONG).any(1).mean(),
        "slip, cm/s": 100 * speeds[is_down.any(1)].mean(),
        "deepest in the floor, cm": 100 * floor.max(),
        "frames with links 5 mm into each other, %": 100 * (own > 0.005).mean(),
        "frames in which a joint jumps 0.5 rad, %": 100 * (steps.max(1) > _JUMP).mean(),
        "fastest joint, of its limit": (steps * RATE / model.limits.speed).max(),
    } | faulty_frames(model, motion)


def smoothness(model: Model, motion: Array, pelvis: Array) -> dict[str, float]:
    """Beside the path of the person's pelvis, at the robot's size."""

    def acceleration(path: Array) -> float:
        return float(np.sqrt(np.square(np.diff(path, 2, axis=0)).sum(1).mean()) * RATE**2)

    return {
        "pelvis's RMS acceleration, of the person's": acceleration(motion[:, :3]) / acceleration(pelvis),
        "joints' RMS acceleration, rad/s2": acceleration(motion[:, 7:]) / np.sqrt(len(model.joint_names)),
    }


def contacts(model: Model, motion: Array, person: dict[str, Array]) -> dict[str, float]:
    """While a joint of the person is low and still: the height and the speed of the link's lowest point."""
    assert model.anatomy
    poses, gaps, slides = Trajectory.of_poses(model, motion).body_poses, [], []
    for side, arm, leg in zip(("Left", "Right"), model.anatomy.arms, model.anatomy.legs, strict=True):
        for joint, body in (("Toe", leg.end.body), ("Leg", body_moved_by(leg.hinge)), ("Hand", arm.end.body)):
            path, surface = person[side + joint], model.tree.surface(body, ("collisions", "visuals"))
            is_still = np.linalg.norm(np.diff(path, axis=0), axis=1) * RATE < _STILL
            rests = np.flatnonzero(binary_erosion(is_still & (path[1:, 2] < _LOW[joint])))
            heights = poses[rests, body, 2, :3] @ surface.T + poses[rests, body, 2, 3:]
            moves = (poses[rests + 1, body] - poses[rests, body])[:, :2]
            lowest = np.column_stack([surface[heights.argmin(1)], np.ones(len(rests))])
            gaps += heights.min(1).tolist()
            slides += (np.linalg.norm(np.einsum("fij,fj->fi", moves, lowest), axis=1) * RATE).tolist()
    return {
        "resting parts that are 2 cm up, %": 100 * float(np.mean(np.greater(gaps, 0.02))),
        "their slide, cm/s": 100 * float(np.mean(slides)),
    }


def faulty_frames(model: Model, motion: Array) -> dict[str, float]:
    """The percentage of frames with each fault of `ik-node check`, and the worst lurch."""
    trajectory = Trajectory(model, np.arange(len(motion)) / RATE, motion, np.zeros((len(motion), 2), bool))
    checker = Checker(model, "avatar")
    findings, judged = checker.findings(trajectory), [name for name, bound in checker.bounds.items() if bound < np.inf]
    shares = {f"frames that fail `{name}`, %": 100 * findings[name].bad_frames / len(motion) for name in judged}
    return {"worst lurch, m/s": findings["lurch"].worst} | shares


def by_ik_node(model: Model, clip: Path) -> tuple[Array, float]:
    """As `solve --layout mjlab` at the clip's rate. Gives the motion in the written file, and the CPU seconds to it."""
    settings = Settings().updated({"output.layout": "mjlab", "output.rate": RATE})
    with TemporaryDirectory() as folder:
        start = time.process_time()
        solve_clip(model, settings, clip, output := Path(folder, "motion.npz"), None, quiet=True)
        seconds = time.process_time() - start
        with np.load(output) as file:
            order = list(map(list(file["joint_names"]).index, model.joint_names))
            columns = file["body_pos_w"][:, 0], file["body_quat_w"][:, 0, [1, 2, 3, 0]], file["joint_pos"][:, order]
    motion = np.hstack(columns).astype(float)
    motion[:, 3:7] /= np.linalg.norm(motion[:, 3:7], axis=1, keepdims=True)
    return motion, seconds


def by_gmr(model: Model, clip: Path) -> tuple[Array, float, dict[str, Array]]:
    """As GMR's own script does it. Gives the same, less the loading of its robot; and the person's joint centres."""
    read = import_module("general_motion_retargeting.utils.lafan1").load_lafan1_file
    retargeter = import_module("general_motion_retargeting.motion_retarget").GeneralMotionRetargeting
    start, (frames, height), opened = time.process_time(), read(str(clip)), time.process_time()
    gmr, loaded = retargeter("bvh", "unitree_g1", height), time.process_time()
    order = [0, 1, 2, 4, 5, 6, 3, *(gmr.model.joint(name).qposadr[0] for name in model.joint_names)]
    motion = np.array([gmr.retarget(frame)[order] for frame in frames])
    seconds = time.process_time() - loaded + opened - start
    return motion, seconds, {name: np.array([frame[name][0] for frame in frames]) for name in frames[0]}


def prepared(path: Path, clip: Path) -> Model:
    """With all that is worked out once for a robot, such as its collision shapes."""
    start, model = time.process_time(), Model.load(path)
    with TemporaryDirectory() as folder:
        settings = Settings().updated({"output.layout": "mjlab", "output.end": 0.1})
        solve_clip(model, settings, clip, Path(folder, "motion.npz"), None, quiet=True)
    print(f"ik_node loads and prepares the robot in {time.process_time() - start:.1f} s")
    return model


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    for name, about in (("gmr", "a checkout of GMR"), ("urdf", "the G1's"), ("scene", "its MJCF, with a floor")):
        parser.add_argument(name, type=Path, help=about)
    parser.add_argument("clips", type=Path, nargs="+")
    parser.add_argument("--unitree", type=Path, metavar="FOLDER", help="Unitree's retargeting of the clips, as .csv")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="keep both motions, as .npy")
    arguments = parser.parse_args()
    # The package's own __init__ would import its viewer and PyTorch, which retargeting does not need.
    sys.modules["general_motion_retargeting"] = package = ModuleType("general_motion_retargeting")
    package.__path__ = [str(arguments.gmr / package.__name__)]
    model = prepared(arguments.urdf, arguments.clips[0])
    for clip in arguments.clips:
        (ours, own_seconds), (theirs, their_seconds, person) = by_ik_node(model, clip), by_gmr(model, clip)
        motions = {"ik_node": ours, "GMR": theirs}
        if arguments.unitree:
            motions["Unitree"] = np.loadtxt(arguments.unitree / f"{clip.stem}.csv", delimiter=",")
        points = np.stack([person[name] for _, name in _POINTS], 1)
        scale = measure(model).leg / np.linalg.norm(np.diff(points[0, 3:6], axis=0), axis=1).sum()
        rows = [
            figures(model, arguments.scene, motion, points)
            | smoothness(model, motion, scale * person["Hips"])
            | contacts(model, motion, person)
            for motion in motions.values()
        ]
        print(f"\n{clip.stem:50}" + "".join(f"{tool:>8}" for tool in motions))
        for name in rows[0]:
            print(f"{name:50}" + "".join(f"{row[name]:8.2f}" for row in rows))
        print(f"{'frames a CPU second':50}{len(ours) / own_seconds:8.0f}{len(ours) / their_seconds:8.0f}")
        print(f"{'times GMR':50}{their_seconds / own_seconds:8.2f}")
        if arguments.save:
            np.save(arguments.save / f"{clip.stem}.npy", [ours, theirs])


if __name__ == "__main__":
    main()
