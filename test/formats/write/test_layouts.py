import csv
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Settings
from ik_node.cli.main import main
from ik_node.formats.read.motion import open_motion
from ik_node.robots.mujoco.mjcf import to_mjcf
from test.actor import HANDS_AHEAD
from test.amass import jumping, standing, write_amass
from test.skeletons import write_bvh

mujoco = pytest.importorskip("mujoco")
FILES = "mjlab.npz", "beyondmimic.npz", "holosoma.npz", "protomotions.npz", "mjlab.csv", "gmr.pkl"


def solve(source, output, *options):
    return main(["solve", "--robot", "robot", "--input", str(source), "--output", str(output), *options])


@pytest.fixture(scope="module")
def jump(tmp_path_factory):
    source = write_amass((folder := tmp_path_factory.mktemp("layouts")) / "jump.npz", jumping())
    for name in FILES:
        assert solve(source, folder / name, "--layout", name.partition(".")[0]) == 0
    return folder


def replayed(robot, path):
    """MuJoCo's data at each frame of a file that has its positions and velocities."""
    physics, arrays = mujoco.MjModel.from_xml_string(to_mjcf(robot)), np.load(path)
    for positions, velocities in zip(arrays["joint_pos"], arrays["joint_vel"], strict=True):
        data = mujoco.MjData(physics)
        data.qpos, data.qvel = positions, velocities
        mujoco.mj_forward(physics, data)
        yield physics, data


def test_poses_and_velocities_are_mujocos_at_the_links_for_mjlab_and_at_their_centres_for_the_others(robot, jump):
    mjlab, isaac = np.load(jump / "mjlab.npz"), np.load(jump / "beyondmimic.npz")
    order = [mjlab["body_names"].tolist().index(name) for name in isaac["body_names"]]
    assert mjlab["fps"] == isaac["fps"] == [50] and np.abs(mjlab["body_ang_vel_w"]).max() > 3
    errors = []
    for frame, (physics, data) in enumerate(replayed(robot, jump / "holosoma.npz")):
        assert_allclose(mjlab["body_pos_w"][frame], data.xpos[1:], atol=1e-5)
        assert_allclose(np.abs((mjlab["body_quat_w"][frame] * data.xquat[1:]).sum(1)), 1, atol=1e-5)
        at_links, at_centres = np.zeros((2, physics.nbody - 1, 6))
        for body in range(1, physics.nbody):
            mujoco.mj_objectVelocity(physics, data, mujoco.mjtObj.mjOBJ_XBODY, body, at_links[body - 1], 0)
            mujoco.mj_objectVelocity(physics, data, mujoco.mjtObj.mjOBJ_BODY, body, at_centres[body - 1], 0)
        errors.append([
            np.abs(mjlab["body_ang_vel_w"][frame] - at_links[:, :3]).max() / 10,
            np.abs(mjlab["body_lin_vel_w"][frame] - at_links[:, 3:]).max(),
            np.abs(isaac["body_lin_vel_w"][frame] - at_centres[order, 3:]).max(),
        ])  # fmt: skip
    assert np.percentile(errors, 80, axis=0).max() < 0.02  # differences are not derivatives where a knee snaps


def test_beyondmimic_is_in_breadth_first_order(jump):
    mjlab, isaac = np.load(jump / "mjlab.npz"), np.load(jump / "beyondmimic.npz")
    assert isaac["joint_names"][:4].tolist() == ["left_hip_pitch", "right_hip_pitch", "waist_yaw", "left_hip_roll"]
    order = [mjlab["joint_names"].tolist().index(name) for name in isaac["joint_names"]]
    assert np.array_equal(isaac["joint_pos"], mjlab["joint_pos"][:, order]) and isaac["body_names"][0] == "pelvis"


def test_the_three_layouts_at_30_hz_hold_one_motion(jump):
    proto, table = np.load(jump / "protomotions.npz"), np.loadtxt(jump / "mjlab.csv", delimiter=",")
    gmr = pickle.loads((jump / "gmr.pkl").read_bytes())
    assert proto["fps"] == gmr["fps"] == 30 and proto["base_frame_wxyz"][0, 0] > 0.99 and len(table) == 48
    assert_allclose(np.hstack([gmr["root_pos"], gmr["root_rot"], gmr["dof_pos"]]), table, atol=1e-7)
    parts = proto["base_frame_pos"], np.roll(proto["base_frame_wxyz"], -1, 1), proto["joint_angles"]
    assert_allclose(np.hstack(parts), table, atol=1e-6)


def test_a_captured_jump_falls_at_g_within_the_joints_speeds(robot, jump):
    arrays, frames = np.load(jump / "mjlab.npz"), [data for _, data in replayed(robot, jump / "holosoma.npz")]
    heights, flight = np.array([data.subtree_com[1, 2] for data in frames]), np.arange(33, 48)
    assert -2 * np.polyfit(flight / 50, heights[flight], 2)[0] == pytest.approx(9.81, rel=0.01)
    assert np.abs(np.diff(arrays["joint_pos"], axis=0)).max() * 50 < 10.001  # as its URDF states


@pytest.mark.parametrize(
    "rise", [np.zeros(60), 0.3 * np.sin(np.linspace(0, np.pi / 2, 60)) ** 2], ids=["standing", "lifted"]
)
def test_what_does_not_fall_is_left_alone(tmp_path, rise):
    arrays = standing(60)
    arrays["trans"][:, 2] += rise
    tables = []
    for ballistic in ("true", "false"):
        assert (
            solve(
                write_amass(tmp_path / "a.npz", arrays),
                tmp_path / "a.csv",
                "--layout=mjlab",
                f"--set=output.ballistic={ballistic}",
            )
            == 0
        )
        tables.append((tmp_path / "a.csv").read_text())
    assert tables[0] == tables[1]


@pytest.mark.parametrize("name", FILES[:-1])
def test_check_opens_each(robot, jump, name, capsys):
    main(["check", str(jump / name), "--robot", "robot"])
    assert capsys.readouterr().out.startswith("limits  ok")
    frames = list(open_motion(jump / name, robot, Settings().input))
    assert frames[-1].time == pytest.approx(1.57, abs=0.02) and frames[-1].joints["base.qw"] > 0.99
    assert frames[-1].joints["left_elbow"] == pytest.approx(1.57, abs=0.15) and frames[-1].joints["base.x"] > 0.25
    assert main(["check", str(jump / name)]) == 1 and "avatar" in capsys.readouterr().err


def test_a_folder_of_amass_and_bvh_becomes_a_trainers_files_with_the_worst_first(tmp_path, capsys):
    (folder := tmp_path / "in").mkdir()
    sliding = standing(30)
    sliding["trans"][:, 0] = np.arange(30) / 60
    for name, arrays in {
        "a_calm": standing(8),
        "b_sliding": sliding,
        "c_bad": {"poses": 1},
        "shape": {"betas": 0},
    }.items():
        write_amass(folder / f"{name}.npz", arrays)
    write_bvh(folder / "d.bvh", [HANDS_AHEAD] * 5)
    assert solve(folder, tmp_path / "out", "--layout=mjlab", "--jobs=1") == 1
    assert "c_bad.npz: poses has the shape ()" in capsys.readouterr().err
    rows = list(csv.DictReader((tmp_path / "out/report.csv").read_text().splitlines()))
    assert [row["input"][len(str(folder)) + 1] for row in rows[:2]] == ["c", "b"] and rows[1]["worst"] == "slip_cm_s"
    assert sorted(path.name for path in (tmp_path / "out").glob("*.npz")) == ["a_calm.npz", "b_sliding.npz", "d.npz"]
    assert (
        solve(folder / "d.bvh", tmp_path / "d.mcap", "--layout=gmr") == 1
        and "is a .pkl file" in capsys.readouterr().err
    )
