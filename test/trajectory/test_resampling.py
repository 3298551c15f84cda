"""What a writer does to a motion keeps its limits. MuJoCo measures the files."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from ik_node import Configuration, Pose
from ik_node.formats.write.samples import Sample
from ik_node.formats.write.writing import OutputSettings, write_motion
from ik_node.motion.clearance import Clearance, CollisionSettings
from ik_node.robots.mujoco.mjcf import to_mjcf
from ik_node.trajectory.keep_out import KeepOut
from test.trajectory.motions import posed
from test.urdfs import turn

mujoco = pytest.importorskip("mujoco")


def written(robot, samples, path):
    """MuJoCo's joints and soles' corners."""
    keep_out = KeepOut(Clearance(robot, CollisionSettings(), 0.01).from_itself)
    write_motion(path, samples, robot, OutputSettings(layout="holosoma"), keep_out=keep_out)
    physics, poses = mujoco.MjModel.from_xml_string(to_mjcf(robot)), np.load(path)["joint_pos"]
    data, soles = mujoco.MjData(physics), []
    for data.qpos in poses:
        mujoco.mj_forward(physics, data)
        soles.append(data.geom_xpos[1:][np.isclose(physics.geom_size[1:, 0], 0.005)] - [0, 0, 0.005])
    return poses[:, 7:], np.array(soles)


def test_frames_between_two_solved_ones_stay_above_the_floor(robot, tmp_path):
    """Both poses stand on the floor, and the straight way between them goes 4 cm into it."""
    ends = [posed(robot, (0, 0, height), [(0, 0)] * 2) for height in (0.71, 0.5)]
    samples = [Sample(frame / 5, ends[frame % 2]) for frame in range(30)]
    joints, soles = written(robot, samples, tmp_path / "a.npz")
    assert len(joints) == 291 and np.abs(soles[..., 2].min(1)).max() < 1e-4
    assert_allclose(joints[::10], [each.configuration.positions for each in samples], atol=1e-6)


def test_frames_between_two_solved_ones_stay_out_of_the_body(robot, tmp_path):
    """A foot swings from in front of the other leg to behind it, and the straight way grazes its foot."""
    ends = [posed(robot, (0, 0, 0.7), [(x, 0.06), (0, 0)], left_hip_roll=-0.175) for x in (0.22, -0.25)]
    samples = [Sample(frame / 4, ends[frame % 2]) for frame in range(3)]

    def closest(path):
        """The least distance between the axes of the shins."""
        physics, gaps = mujoco.MjModel.from_xml_string(to_mjcf(robot)), []
        data = mujoco.MjData(physics)
        for data.qpos in np.load(path)["joint_pos"]:
            mujoco.mj_forward(physics, data)
            ends = [
                [data.joint(f"{side}_{at}").xanchor for at in ("knee", "ankle_pitch")] for side in ("left", "right")
            ]
            gaps.append(cdist(*(np.linspace(*each, 50) for each in ends)).min())
        return min(gaps)

    write_motion(tmp_path / "straight.npz", samples, robot, OutputSettings(layout="holosoma"))
    joints, _ = written(robot, samples, tmp_path / "a.npz")
    assert closest(tmp_path / "straight.npz") < 0.095 and closest(tmp_path / "a.npz") > 0.1  # a foot is that wide
    assert np.abs(np.diff(joints, axis=0)).max() * 50 < 10.001


def test_a_long_motions_velocities_are_central_differences_whatever_its_clock_does(robot, tmp_path):
    times = np.arange(700) / 100
    clock = np.where(times < 2.56, times + 1e4, times)  # it is set back, just where a piece ends
    positions = np.outer(np.sin(3 * times), np.ones(len(robot.joint_names)))
    samples = [
        Sample(stamp, Configuration.of(Pose(np.array([time, 0, 1]), turn(z=2 * time)), joints))
        for stamp, time, joints in zip(clock, times, positions, strict=True)
        for _ in range(1 + (time > 5))
    ]
    write_motion(tmp_path / "a.npz", samples, robot, OutputSettings())
    arrays = np.load(tmp_path / "a.npz")
    assert_allclose(arrays["time"], times, atol=1e-8)
    assert_allclose(arrays["joint_velocities"], np.gradient(positions, 0.01, axis=0), atol=1e-6)
    twists = np.column_stack([np.cos(2 * times), -np.sin(2 * times), *np.outer([0, 0, 0, 2], np.ones(700))])
    assert_allclose(arrays["base_velocity"], twists, atol=1e-6)
