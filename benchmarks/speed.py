"""python -m benchmarks.speed G1.urdf scene.xml: times a step of ik_node beside mink, pink and placo.

Every solver gets a floating base, six moving pose targets, the centre of mass and joint limits, and is
timed from being handed the targets to having the next configuration.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import mujoco
import numpy as np
import pinocchio as pin

from ik_node import (
    CentreOfMassTask,
    Configuration,
    Model,
    Performer,
    Pipeline,
    Pose,
    PoseTask,
    Settings,
    Solver,
    rest_configuration,
)
from ik_node.clip import solve_clip
from ik_node.geometry.rotations import Array
from ik_node.robots.mujoco.loop import SimulatedSession
from ik_node.solver import hierarchical_qp, qp

STEPS, DT, TURN = 1400, 0.01, 50  # the solvers take turns of 50 steps, so that all meet the same machine
PASSES = 5  # over a folder
PARTS = {"left_foot": 1, "right_foot": 1, "left_hand": 2, "right_hand": 2, "pelvis": 3, "chest": 3}  # and levels


@dataclass(frozen=True)
class Problem:
    model: Model
    links: list[str]
    start: Array
    poses: Array  # (steps, links, 4, 4)
    centres: Array

    def miss(self, positions: list[Array]) -> float:
        return float(np.linalg.norm(positions - self.poses[-1, :, :3, 3], axis=1).max())


@dataclass(frozen=True)
class Contestant:
    step: Callable[[int], object]
    miss: Callable[[], float] = lambda: np.nan
    times_itself: bool = False  # its step then gives the seconds that count


def swaying(model: Model) -> Problem:
    """Targets from a motion in which every joint swings, so all of them can be met."""
    assert model.anatomy is not None
    links = [model.anatomy.parts()[part].link for part in PARTS]
    rest, limits = rest_configuration(model), model.limits
    swing = np.minimum(0.8 * np.minimum(rest.positions - limits.lower, limits.upper - rest.positions), 0.25)
    pace = np.random.default_rng(0).uniform(0.5, 2, len(swing))
    motion = [
        model.kinematics(Configuration.of(rest.base, rest.positions + swing * np.sin(pace * DT * i)))
        for i in range(STEPS)
    ]
    poses = [[kinematics.placement(model.site(link)).homogeneous for link in links] for kinematics in motion]
    return Problem(model, links, rest.q, np.array(poses), np.array([each.centre_of_mass() for each in motion]))


def with_ik_node(problem: Problem) -> Contestant:
    solver, sites = Solver(problem.model, Configuration(problem.start)), list(map(problem.model.site, problem.links))
    targets = [[Pose(pose[:3, 3].copy(), pose[:3, :3].copy()) for pose in poses] for poses in problem.poses]

    def step(index: int) -> None:
        tasks = [
            PoseTask(site, pose, level=level)
            for site, pose, level in zip(sites, targets[index], PARTS.values(), strict=True)
        ]
        solver.step([*tasks, CentreOfMassTask(problem.centres[index], 1.0, level=3)], DT)

    return Contestant(step, lambda: problem.miss([solver.kinematics.pose(site).position for site in sites]))


def out_of_reach(problem: Problem) -> Problem:
    """The same with the right hand's target 1.5 m further ahead, so that each level from its own down needs a QP."""
    poses = problem.poses.copy()
    poses[:, list(PARTS).index("right_hand"), 0, 3] += 1.5
    return replace(problem, poses=poses)


def without_daqp(contestant: Contestant) -> Contestant:
    """The same steps, with the SciPy solver that a plain ROS workspace has."""

    def step(index: int) -> None:
        hierarchical_qp.solve_qp = qp.load("scipy")
        contestant.step(index)
        hierarchical_qp.solve_qp = qp.solve_qp

    return Contestant(step, contestant.miss)


def with_mink(problem: Problem, mjcf: Path) -> Contestant:
    import mink

    model = mujoco.MjModel.from_xml_path(str(mjcf))
    joints = [problem.model.joint_index(model.joint(index).name) + 7 for index in range(1, model.njnt)]
    configuration = mink.Configuration(model, problem.start[[0, 1, 2, 6, 3, 4, 5, *joints]])
    tasks, centre = [mink.FrameTask(link, "body", 1.0, 0.3) for link in problem.links], mink.ComTask(1.0)
    limits = [mink.ConfigurationLimit(model)]
    targets = [[mink.SE3.from_matrix(pose) for pose in poses] for poses in problem.poses]

    def step(index: int) -> None:
        for task, target in zip(tasks, targets[index], strict=True):
            task.set_target(target)
        centre.set_target(problem.centres[index])
        configuration.integrate_inplace(
            mink.solve_ik(configuration, [*tasks, centre], DT, "daqp", 1e-5, limits=limits), DT
        )

    return Contestant(step, lambda: problem.miss([configuration.data.body(link).xpos for link in problem.links]))


def with_pink(problem: Problem, urdf: Path) -> Contestant:
    import pink

    model = pin.buildModelFromUrdf(str(urdf), pin.JointModelFreeFlyer())
    joints = [problem.model.joint_index(name) + 7 for name in list(model.names)[2:]]
    configuration = pink.Configuration(model, model.createData(), problem.start[[*range(7), *joints]])
    tasks, centre = [pink.FrameTask(link, 1.0, 0.3) for link in problem.links], pink.tasks.ComTask(1.0)
    limits = [pink.limits.ConfigurationLimit(model)]
    targets = [[pin.SE3(pose) for pose in poses] for poses in problem.poses]

    def step(index: int) -> None:
        for task, target in zip(tasks, targets[index], strict=True):
            task.set_target(target)
        centre.set_target(problem.centres[index])
        configuration.integrate_inplace(pink.solve_ik(configuration, [*tasks, centre], DT, "daqp", 1e-5, limits), DT)

    reached = configuration.get_transform_frame_to_world
    return Contestant(step, lambda: problem.miss([reached(link).translation for link in problem.links]))


def whole_pipeline(model: Model, profile: str) -> Contestant:
    pipeline, frames = Pipeline(model, Settings(profile=profile)), list(Performer())
    return Contestant(lambda index: pipeline.step(frames[index]))


def walking_tick(model: Model, mjcf: Path) -> Contestant:
    """`Session.tick`, with the supervisor, of a robot that is driven round a circle in MuJoCo."""
    session, frame = SimulatedSession(Pipeline(model, Settings(profile="robot")), mjcf), Performer().frame
    tick, seconds = session.tick, list[float]()

    def timed(now: float) -> object:
        started = time.perf_counter()
        command = tick(now)
        seconds.append(time.perf_counter() - started)
        return command

    def step(index: int) -> list[float]:
        seconds.clear()
        session.drive((0.4, 0.0, 0.3), index * DT)
        assert session.step(frame(index * DT)).command_state.count("fallen") == 0
        return seconds

    session.tick = timed
    return Contestant(step, times_itself=True)


def time_folder(model: Model, urdf: Path, folder: Path) -> float:
    """Seconds a frame for all that `ik-node solve` does on one core, from reading each file to its report's row."""
    settings = Settings(robot=str(urdf))
    _ = Pipeline(model).safeguards.clearance.from_itself  # fitted once for each process, however many files follow
    with tempfile.TemporaryDirectory() as output:
        started = time.perf_counter()
        files = sorted(folder.glob("*.bvh"))
        frames = sum(
            solve_clip(model, settings, file, Path(output, "clip.pkl"), None, quiet=True).frames for file in files
        )
        return (time.perf_counter() - started) / frames


def time_placo(problem: Problem, python: str) -> tuple[list[float], float]:
    with tempfile.TemporaryDirectory() as folder:
        data, portable = Path(folder, "problem.npz"), Path(folder, "robot.urdf")
        portable.write_text(problem.model.tree.description.portable_xml())
        fields = {name: getattr(problem, name) for name in ("links", "start", "poses", "centres")}
        np.savez(data, joints=problem.model.joint_names, **fields)
        script = Path(__file__).with_name("placo_steps.py")
        output = subprocess.run([python, script, data, portable], check=True, stdout=subprocess.PIPE, text=True).stdout
    report = json.loads(output.splitlines()[-1])
    return report["seconds"], report["miss"]


def own_contestants(problem: Problem, mjcf: Path) -> dict[str, Contestant]:
    return {
        "ik_node solver": with_ik_node(problem),
        "ik_node solver, far hand": with_ik_node(out_of_reach(problem)),
        "ik_node solver, SciPy": without_daqp(with_ik_node(problem)),
        "ik_node pipeline, avatar": whole_pipeline(Model.load("avatar"), "avatar"),
        "ik_node pipeline, robot": whole_pipeline(problem.model, "robot"),
        "the same, SciPy": without_daqp(whole_pipeline(problem.model, "robot")),
        "ik_node walking tick": walking_tick(problem.model, mjcf),
    }


def race(contestants: dict[str, Contestant]) -> dict[str, list[float]]:
    """The seconds of each one's steps."""
    seconds: dict[str, list[float]] = {name: [] for name in contestants}
    for first in range(0, STEPS, TURN):
        for name, contestant in contestants.items():
            for index in range(first, first + TURN):
                started = time.perf_counter()
                own = contestant.step(index)
                seconds[name] += own if contestant.times_itself else [time.perf_counter() - started]
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("urdf", type=Path)
    parser.add_argument("mjcf", type=Path, help="the same robot, on a floor, with the same link and joint names")
    parser.add_argument("--placo", metavar="PYTHON", help="an interpreter that has placo")
    parser.add_argument("--bvh", type=Path, metavar="FOLDER", help="also retarget these files to the robot")
    arguments = parser.parse_args()
    problem = swaying(Model.load(arguments.urdf))
    contestants = {"mink": with_mink(problem, arguments.mjcf), "pink": with_pink(problem, arguments.urdf)}
    contestants |= own_contestants(problem, arguments.mjcf)
    seconds = race(contestants)
    misses = {name: contestant.miss() for name, contestant in contestants.items()}
    if arguments.placo:
        seconds["placo"], misses["placo"] = time_placo(problem, arguments.placo)
    print(f"{'':26}median us   99th us   of mink  mean, of mink   last miss mm")
    for name, times in seconds.items():
        median, slow = 1e6 * np.percentile(times, [50, 99])
        mean = np.mean(times) / np.mean(seconds["mink"])
        miss = "" if np.isnan(misses[name]) else f"{1000 * misses[name]:15.3f}"
        print(f"{name:26}{median:9.0f}{slow:10.0f}{median / np.median(seconds['mink']) / 1e6:10.2f}{mean:15.2f}{miss}")
    if arguments.bvh:
        mean = np.median([time_folder(problem.model, arguments.urdf, arguments.bvh) for _ in range(PASSES)])
        print(f"{'BVH to pickle, mean':26}{1e6 * mean:9.0f}{'':10}{mean / np.median(seconds['mink']):10.2f}")


if __name__ == "__main__":
    main()
