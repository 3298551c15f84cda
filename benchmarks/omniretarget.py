"""Retargets OmniRetarget's box and climbing samples, and scores both tools' motions with its own evaluator.

Its package, holosoma-retargeting, must be importable. Run its `robot_retarget.py` first, and give the results.
"""

import os
import sys
import time
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

import numpy as np

from benchmarks.gmr import RATE
from ik_node import Model, Settings, retarget_file
from ik_node.checking.faults import Checker
from ik_node.formats.read.tensor_file import read_tensor
from ik_node.geometry.rotations import Array
from ik_node.trajectory.trajectory import Trajectory

_THEIR_SCALE = 1.32 / 1.78  # of a climb: the robot's height over a person's


def theirs(name: str) -> Any:
    return import_module(f"holosoma_retargeting.{name}")


def evaluator(urdf: str, kind: str, thing: str, scene: str = "") -> Any:
    """As its `eval_retargeting.py` makes it."""
    robot = theirs("config_types.robot").RobotConfig(robot_type="g1", robot_urdf_file=urdf)
    data = theirs("config_types.data_type").MotionDataConfig(data_format=kind, robot_type="g1")
    evaluation = theirs("evaluation.eval_retargeting")
    constants = evaluation.create_task_constants(robot, data, object_name=thing, object_dir=str(Path(scene).parent))
    constants.SCENE_XML_FILE = scene
    joints = constants.DEMO_JOINTS, constants.JOINTS_MAPPING
    return evaluation.RetargetingEvaluator(urdf, None, thing, *joints, visualize=False, constants=constants)


def by_ik_node(model: Model, source: Path, scene: dict[str, Any]) -> tuple[Array, float]:
    """MuJoCo's qpos in each frame, with the object's pose last; and the scene's scale."""
    settings = Settings().updated({"output.layout": "holosoma", "output.rate": RATE, "scene": scene})
    with TemporaryDirectory() as folder:
        start = time.process_time()
        frames = retarget_file(source, output := Path(folder, "motion.npz"), model, settings).frames
        print(f"ik_node takes {1000 * (time.process_time() - start) / frames:.1f} ms of CPU a frame")
        with np.load(output) as file:
            columns = [file[key] for key in ("joint_pos", "object_pos_w", "object_quat_w") if key in file]
            return np.hstack(columns).astype(float), float(file["scene_scale"])


def figures(model: Model, judge: Any, qpos: Array, person: Array, toes: list[str], kept: float) -> dict[str, float]:
    """First by its measures, where `kept` is that of the contacts. Then by ours."""
    share, depths = judge.evaluate_penetration(qpos)
    sticking = theirs("src.utils").extract_foot_sticking_sequence_velocity(person, judge.demo_joints, toes)
    sliding, steps = judge.detect_foot_sliding(qpos, sticking)
    q = qpos[:, [0, 1, 2, 4, 5, 6, 3, *range(7, 7 + len(model.joint_names))]]
    motion = Trajectory(model, np.arange(len(q)) / RATE, q, np.zeros((len(q), 2), bool))
    findings = Checker(model, "avatar").findings(motion)
    accelerations = np.diff(q, 2, axis=0) * RATE**2
    return {
        "frames with a penetration of 1 cm, %": 100 * share,
        "deepest of those, cm": 100 * max(depths, default=0),
        "frames in which a standing foot skates, %": 100 * sliding,
        "fastest of those, cm/s": 100 * RATE * max(steps, default=0),
        "contacts preserved, %": 100 * kept,
        "pelvis's RMS acceleration, m/s2": np.sqrt(np.square(accelerations[:, :3]).sum(1).mean()),
        "joints' RMS acceleration, rad/s2": np.sqrt(np.square(accelerations[:, 7:]).mean()),
        "slip, cm/s": findings["slip"].mean,
        "deepest of one link in another, cm": findings["self"].worst / 10,
        "fastest joint, of its limit": findings["speed"].worst,
    }


def box(name: str, their_qpos: Array) -> list[dict[str, float]]:
    """The box keeps its real size, as it does for OmniRetarget."""
    source, model = Path(f"demo_data/OMOMO_new/{name}.pt"), Model.load(urdf := "models/g1/g1_29dof.urdf")
    ours, _ = by_ik_node(model, source, {"object": "models/largebox/largebox.obj", "keep_size": True})
    values, judge = read_tensor(source), evaluator(urdf, "smplh", "largebox")
    person, poses = values[:, 162:318].reshape(len(values), -1, 3), values[:, [324, 321, 322, 323, 318, 319, 320]]
    return [
        figures(model, judge, qpos, person, ["L_Toe", "R_Toe"], judge.evaluate_contact_precision(person, poses, qpos))
        for qpos in (ours, their_qpos)
    ]


def climb(name: str, their_qpos: Array) -> list[dict[str, float]]:
    """Each motion is judged in the scene at its own scale."""
    folder, model = Path("demo_data/climb", name), Model.load(urdf := "models/g1/g1_29dof_spherehand.urdf")
    source, utilities, rows = next(folder.glob("*.npy")), theirs("src.utils"), []
    ours = by_ik_node(model, source, {"terrain": str(folder / "multi_boxes.obj")})
    for qpos, scale in (ours, (their_qpos, _THEIR_SCALE)):
        assets = utilities.create_scaled_multi_boxes_xml(str(folder / "box_assets.xml"), [scale] * 3)
        scene = utilities.create_new_scene_xml_file(str(next(folder.glob("g1*boxes.xml"))), [scale] * 3, assets)
        judge, person = evaluator(urdf, "mocap", "multi_boxes", scene), scale * np.load(source)[::4]
        kept = _terrain_contacts(judge, person, qpos)
        rows.append(figures(model, judge, qpos, person, ["LeftToeBase", "RightToeBase"], kept))
    return rows


def _terrain_contacts(judge: Any, person: Array, qpos: Array) -> float:
    """Its measure does not pose the robot in each frame, so that is done here."""
    kept = []
    for joints, q in zip(person, qpos, strict=False):
        if judge.detect_demo_contact(joints):
            judge.robot_data.qpos[:] = q
            import_module("mujoco").mj_kinematics(judge.robot_model, judge.robot_data)
            kept.append(judge.evaluate_terrain_contact_precision([joints], [q]))
    return float(np.mean(kept))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="OmniRetarget's own, such as NAME_original.npz")
    results = [path.resolve() for path in parser.parse_args().results]
    # Scoring needs neither PyTorch nor a body model, which its utilities import.
    sys.modules["torch"], sys.modules["smplx"] = ModuleType("torch"), ModuleType("smplx")
    theirs("src.utils")
    del sys.modules["torch"]
    os.chdir(import_module("holosoma_retargeting").__path__[0])
    for path in results:
        name = path.stem.removesuffix("_original")
        rows = (climb if "climb" in name else box)(name, np.load(path)["qpos"])
        print(f"\n{name:45}{'ik_node':>8}{'OmniRetarget':>14}")
        for figure in rows[0]:
            print(f"{figure:45}{rows[0][figure]:8.2f}{rows[1][figure]:14.2f}")


if __name__ == "__main__":
    main()
