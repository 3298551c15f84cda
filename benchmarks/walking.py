"""python -m benchmarks.walking ROBOT [SCENE]: a robot's top speed in MuJoCo, its drift, and the pushes it survives."""

import argparse
import itertools
from dataclasses import replace

import numpy as np

from ik_node import Model, Performer, Pipeline, Pose, Settings
from ik_node.robots.mujoco.loop import SimulatedSession

RATE = 25  # frames a second
AT_EASE = 2.4  # the second of its routine at which the performer stands upright, with its hands ready
PUSH_TIME, PUSH_STEP = 0.08, 0.1  # seconds; metres a second, as the impulse over the robot's mass
STRIDE_TIMES = (2.0, 2.2, 2.4, 2.6)  # seconds at which a walking robot is pushed, which span two steps
WALKS = {"ahead": (0.4, 0.0, 0.0), "sideways": (0.0, 0.15, 0.0), "in an arc": (0.4, 0.0, 0.2)}  # m/s and rad/s


class Trial:
    """The operator stands at ease, and the robot is driven."""

    def __init__(self, model: Model, scene: str) -> None:
        self._session = SimulatedSession(Pipeline(model, Settings(profile="robot")), scene)
        self._frame, self._frames = Performer().frame(AT_EASE), 0

    def run(self, seconds: float, speed: float = 0.0, leftward: float = 0.0, turning: float = 0.0) -> bool:
        """Whether it is still up."""
        for _ in range(round(seconds * RATE)):
            time, self._frames = self._frames / RATE, self._frames + 1
            tremor = Pose(np.array([1e-6 * np.sin(99 * time), 0, 0]))  # or the trackers would count as frozen
            poses = {role: tremor @ pose for role, pose in self._frame.poses.items()}
            self._session.drive((speed, leftward, turning), time)
            self.result = self._session.step(replace(self._frame, time=time, poses=poses))
            if "fallen" in self.result.command_state:
                return False
        return True

    def survives(self, seconds: float, speed: float, impulse: np.ndarray) -> bool:
        """An impulse in N s on the trunk's centre of mass, after `seconds` at `speed`."""
        model, robot = self._session.pipeline.model, self._session.robot
        self.run(seconds, speed)
        robot.push(model.joint_names[model.anatomy.chest.body - 2], impulse / PUSH_TIME)
        self.run(PUSH_TIME, speed)
        robot.push(model.joint_names[model.anatomy.chest.body - 2], 0 * impulse)
        return self.run(2.5, speed)


def largest_push(model: Model, scene: str, degrees: float, speed: float) -> float:
    """In N s: the last of a rising series, all of which it survives at every time that is tried."""
    way = model.tree.mass * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), 0])
    times = STRIDE_TIMES if speed else (0.6,)
    sizes = itertools.count(2 * PUSH_STEP if speed else 4 * PUSH_STEP, PUSH_STEP)
    first = next(size for size in sizes if not all(Trial(model, scene).survives(t, speed, size * way) for t in times))
    return model.tree.mass * (first - PUSH_STEP)


def top_speed(model: Model, scene: str, seconds: float = 6.0) -> float:
    """Over `seconds` with the stick at its end. NaN if it falls, then or in stopping."""
    trial = Trial(model, scene)
    trial.run(3, 10.0)
    start = trial.result.base.position
    is_up = trial.run(seconds, 10.0)
    speed = float(np.linalg.norm(trial.result.base.position - start)) / seconds
    return speed if is_up and trial.run(3) else np.nan


def odometry_drift(model: Model, scene: str, velocity: tuple[float, float, float], seconds: float = 10.0) -> float:
    """How far the robot is from where it believes itself to be after a walk, as a share of the way."""
    trial = Trial(model, scene)
    trial.run(seconds, *velocity)
    trial.run(2)
    assert trial.result.gait
    miss = np.linalg.norm((trial.result.gait.base.position - trial.result.base.position)[:2])
    return float(miss / (seconds * np.hypot(*velocity[:2])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("robot")
    parser.add_argument("scene", nargs="?", default="", help="an MJCF file; by default one is made from the URDF")
    parser.add_argument("--walking", action="store_true", help="also push it while it walks at 0.4 m/s")
    arguments = parser.parse_args()
    model = Model.load(arguments.robot)
    print(f"{model.name}: {model.tree.mass:.0f} kg, top speed {top_speed(model, arguments.scene):.2f} m/s", flush=True)
    drifts = (f"{name} {100 * odometry_drift(model, arguments.scene, each):.1f}" for name, each in WALKS.items())
    print(f"odometry's drift, %: {', '.join(drifts)}", flush=True)
    for speed in (0.0, 0.4) if arguments.walking else (0.0,):
        ways = {"forward": 0, "sideways": 90, "backward": 180}
        pushes = (f"{name} {largest_push(model, arguments.scene, way, speed):.0f}" for name, way in ways.items())
        print(f"at {speed} m/s, N s: {', '.join(pushes)}", flush=True)


if __name__ == "__main__":
    main()
