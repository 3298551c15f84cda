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
from ik_node.solver.constraints.obstacles import Obstacle
from ik_node.trajectory.keep_out import KeepOut
from test.trajectory.motions import jump, posed
from test.urdfs import load, turn

mujoco = pytest.importorskip("mujoco")


def written(robot, samples, path, obstacles=(), **settings):
    """The count of flights that were left, and MuJoCo's joints, centres of mass and soles' corners."""
    clearance = Clearance(robot, CollisionSettings(obstacles=dict(obstacles)), 0.01)
    keep_out = KeepOut(clearance.from_itself, clearance.from_obstacles)
    result = write_motion(path, samples, robot, OutputSettings(layout="holosoma", **settings), keep_out=keep_out)
    physics, poses = mujoco.MjModel.from_xml_string(to_mjcf(robot)), np.load(path)["joint_pos"]
    data, centres, soles = mujoco.MjData(physics), [], []
    for data.qpos in poses:
        mujoco.mj_forward(physics, data)
        centres.append(data.subtree_com[1].copy())
        soles.append(data.geom_xpos[1:][np.isclose(physics.geom_size[1:, 0], 0.005)] - [0, 0, 0.005])
    return result.uncorrected_flights, poses[:, 7:], np.array(centres), np.array(soles)


@pytest.mark.parametrize("bench", [0.0, 0.12])
def test_a_scaled_jump_falls_at_g_with_no_jump_in_speed_and_the_feet_stay_put(robot, tmp_path, bench):
    _, _, before, soles_before = written(robot, jump(robot, bench), tmp_path / "a.npz", ballistic=False)
    left, joints, after, soles = written(robot, jump(robot, bench), tmp_path / "a.npz")
    flight = np.arange(30, 46)
    falls = [-2 * np.polyfit(flight / 50, each[flight, 2], 2)[0] for each in (before, after)]
    assert not left and falls == pytest.approx([7, 9.81], rel=0.01)
    kicks = [np.abs(np.diff(each[:, 2], 2)).max() * 50 for each in (before, after)]
    assert kicks[1] < kicks[0] + 0.2  # m/s in a frame. An arc with no deeper crouch would add 0.42.
    assert np.abs(np.delete(soles - soles_before, flight[1:-1], 0)).max() < 0.002
    assert np.abs(np.diff(joints, axis=0)).max() * 50 < 10.001


@pytest.mark.parametrize("knee", [{"speed": 5.3}, {"upper": 1.33}], ids=["slow", "stiff"])
def test_a_flight_that_the_knees_cannot_take_is_left_as_it_was(robot, tmp_path, knee):
    weak = load(robot.tree.description.portable_xml(), joints={"left_knee": knee, "right_knee": knee})
    _, plain, before, _ = written(weak, jump(weak), tmp_path / "a.npz", ballistic=False)
    left, joints, after, _ = written(weak, jump(weak), tmp_path / "a.npz")
    knees = plain[:, weak.joint_index("left_knee")]
    assert knees.max() < 1.33 and np.abs(np.diff(knees)).max() * 50 < 5.3  # it was within them
    assert left == 1 and np.array_equal(joints, plain) and np.array_equal(after, before)


def test_a_flight_is_not_raised_into_an_obstacle(robot, tmp_path):
    """The flight's top would rise by 3 cm, and a ceiling is 2 cm above the head's highest."""
    top = robot.kinematics(jump(robot)[38].configuration)
    height = max(top.body_pose(body).apply(robot.tree.surface(body))[:, 2].max(initial=0) for body in range(1, 8))
    for room, left in ((0.02, 1), (0.2, 0)):
        ceiling = Obstacle("plane", (0, 0, height + room), (np.pi, 0, 0))
        assert written(robot, jump(robot), tmp_path / "a.npz", {"ceiling": ceiling})[0] == left


def test_frames_between_two_solved_ones_stay_above_the_floor(robot, tmp_path):
    """Both poses stand on the floor, and the straight way between them goes 4 cm into it."""
    ends = [posed(robot, (0, 0, height), [(0, 0)] * 2) for height in (0.71, 0.5)]
    samples = [Sample(frame / 5, ends[frame % 2]) for frame in range(30)]
    _, joints, _, soles = written(robot, samples, tmp_path / "a.npz", ballistic=False)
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

    write_motion(tmp_path / "straight.npz", samples, robot, OutputSettings(layout="holosoma", ballistic=False))
    _, joints, *_ = written(robot, samples, tmp_path / "a.npz", ballistic=False)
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
