"""What a command may write over, and what the name of an output means."""

import gzip
import json
import os
import pickle
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import ik_node
from ik_node import Frame, IkError, Performer, Pipeline, Pose
from ik_node.cli.main import main
from ik_node.formats.calibration_file import save_calibration
from ik_node.formats.write.writing import FORMATS
from test.figures import write_figure
from test.tables import write_table
from test.urdfs import PLANAR_ARM

COMMAND = [sys.executable, "-m", "ik_node", "solve"]


@pytest.fixture(autouse=True)
def in_a_folder_with_a_recording(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(ik_node.__file__).parents[1]), prepend=os.pathsep)
    Path("arm.urdf").write_text(PLANAR_ARM)
    write_targets("in.csv")


def write_targets(path, rows=5):
    Path(path).parent.mkdir(exist_ok=True)
    write_table(path, [Frame(row / 60, {"link:tip": Pose(np.array([0.5, 0.3, 0]))}) for row in range(rows)])


def solve(output, *options, source="in.csv"):
    return main(["solve", "--robot", "arm.urdf", "--input", source, "--output", output, "--jobs", "1", *options])


def is_refused_until_forced(path, command, capsys):
    before = Path(path).read_bytes()
    assert command() == 1 and "--force" in capsys.readouterr().err and Path(path).read_bytes() == before
    return command("--force") == 0 and Path(path).read_bytes() != before and command() == 0


@pytest.mark.parametrize("kind", [kind for kind in FORMATS if kind not in ("glb", "bvh", "vrma")])
def test_a_recording_under_any_outputs_name_is_kept_and_an_earlier_output_is_replaced(kind, capsys):
    if kind in ("mcap", "db3"):
        pytest.importorskip("rosbags")
    write_targets(path := f"other.{kind}")
    assert is_refused_until_forced(path, lambda *more: solve(path, *more), capsys)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        (
            "a.csv",
            lambda path: path.write_text(
                "time,base.x,base.y,base.z,base.qx,base.qy,base.qz,base.qw\n0,0,0,0,0,0,0,1\n"
            ),
        ),
        ("a.npz", lambda path: np.savez(path, time=np.arange(3), joint_names=["a"])),
        ("a.pkl", lambda path: path.write_bytes(pickle.dumps({"fps": 30, "root_pos": np.zeros((2, 3))}))),
    ],
)
def test_another_programs_motion_is_kept(name, write, capsys):
    write(Path(name))
    assert is_refused_until_forced(name, lambda *more: solve(name, *more), capsys)


def test_a_recorded_bag_is_kept(capsys):
    rosbag2, typesys = pytest.importorskip("rosbags.rosbag2"), pytest.importorskip("rosbags.typesys")
    store = typesys.get_typestore(typesys.Stores.ROS2_JAZZY)
    with rosbag2.Writer(Path("take"), version=8) as writer:
        writer.write(
            writer.add_connection("/tf", "tf2_msgs/msg/TFMessage", typestore=store), 10**9, b"\0\1\0\0\0\0\0\0"
        )
    assert is_refused_until_forced("take/take.db3", lambda *more: solve("take/take.db3", *more), capsys)


def test_a_character_is_kept_and_an_earlier_animation_is_replaced(capsys):
    write_figure(Path("me.vrm"), vrm=1), write_figure(Path("other.glb"))
    write_table("in.csv", map(Performer().frame, np.arange(3) / 60))
    assert is_refused_until_forced("other.glb", lambda *more: solve("other.glb", "--robot", "me.vrm", *more), capsys)


def test_a_calibration_replaces_no_settings_file(avatar, capsys):
    Path("my.yaml").write_text("profile: robot\n")
    with pytest.raises(IkError, match="not a calibration"):
        save_calibration(Pipeline(avatar).operator.tracking.calibration, "my.yaml")
    write_table("in.csv", map(Performer().frame, np.arange(3) / 60))
    words = ["--robot", "avatar", "--save-calibration", "my.yaml"]
    assert is_refused_until_forced("my.yaml", lambda *more: solve("out.csv", *words, *more), capsys)


@pytest.mark.parametrize("name", ["a.png", "a.svg", "a.pdf"])
def test_a_plot_replaces_no_other_figure(name, capsys):
    pytest.importorskip("matplotlib.figure").Figure().savefig(name)
    solve("out.csv")
    words = ["check", "out.csv", "--robot", "arm.urdf", "--plot", name]
    assert is_refused_until_forced(name, lambda *more: main([*words, *more]), capsys)


def test_even_force_never_replaces_an_input():
    before = Path("in.csv").read_text()
    assert solve("in.csv", "--force") == 1 and Path("in.csv").read_text() == before


def test_a_batch_replaces_only_the_output_of_the_same_input(capsys):
    write_targets("monday/take.csv"), write_targets("tuesday/take.csv", 7)
    assert solve("out", source="monday") == 0
    assert is_refused_until_forced("out/take.csv", lambda *more: solve("out", *more, source="tuesday"), capsys)
    Path("tuesday").rename("moved")
    assert solve("out", source="moved") == 0


def test_a_batch_replaces_no_other_report(capsys):
    Path("out").mkdir(), Path("out/report.csv").write_text("quarter,sales\n")
    assert is_refused_until_forced("out/report.csv", lambda *more: solve("out", *more), capsys)


def test_an_output_with_a_manifest_of_version_1_is_known_by_its_input():
    write_targets("monday/take.csv"), write_targets("tuesday/take.csv", 7), solve("out", source="monday")
    made_from = ["digest", [1, 2], [Path("out/take.csv").stat().st_size, 3]]
    manifest = {"input": "../monday/take.csv", "made_from": made_from, "figures": {}}
    Path("out/.ik_node/take.csv.json").write_text(json.dumps(manifest))
    write_targets("monday/take.csv", 9)
    assert (solve("out", source="tuesday"), solve("out", source="monday")) == (1, 0)


def test_a_tsv_has_tabs_and_a_name_with_a_slash_is_a_folder():
    assert solve("out.tsv") == 0 and np.loadtxt("out.tsv", delimiter="\t", skiprows=1).shape == (5, 11)
    assert solve("new/") == 0 and np.loadtxt("new/in.csv", delimiter=",", skiprows=1).shape == (5, 11)


@pytest.mark.parametrize("name", ["out.csv.gz", "out.parquet", "out.urdf"])
def test_a_name_of_another_format_is_refused(name, capsys):
    assert solve(name) == 1 and "not one of the formats" in capsys.readouterr().err and not Path(name).exists()


def test_a_pipe_and_a_compressed_table_each_get_one_line(capsys):
    os.mkfifo("pipe"), Path("in.csv.gz").write_bytes(gzip.compress(Path("in.csv").read_bytes(), mtime=0))
    for source, cause in (("pipe", "is a pipe"), ("in.csv.gz", "compressed")):
        assert solve("out.csv", source=source) == 1
        assert cause in (message := capsys.readouterr().err) and message.count("\n") == 1


@pytest.mark.parametrize("kind", ["db3", "mcap", "npz"])
def test_a_full_disk_gets_one_line_and_leaves_nothing(kind):
    pytest.importorskip("rosbags")
    write_targets("in.csv", 300)
    run = subprocess.run(
        [*COMMAND, "--robot", "arm.urdf", "--input", "in.csv", "--output", f"out.{kind}"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000)),
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1 and run.stderr.count("\n") == 1 and "cannot write" in run.stderr
    assert sorted(os.listdir()) == ["arm.urdf", "in.csv"]


def test_the_workers_of_a_killed_batch_stop_and_clear_their_drafts_away():
    write_targets("many/a.csv", 30_000), write_targets("many/b.csv", 30_000)
    words = [*COMMAND, "--robot", "arm.urdf", "--input", "many", "--output", "out", "--jobs", "2"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True) as batch:
        while batch.poll() is None and len(list(Path().glob("out/.ik_node-*"))) < 2:
            time.sleep(0.05)
        batch.kill()
        try:
            batch.communicate(timeout=20)  # the workers hold the pipe open for as long as they live
        except subprocess.TimeoutExpired:
            os.killpg(batch.pid, signal.SIGKILL)
            raise
    assert batch.returncode == -signal.SIGKILL and os.listdir("out") == [".ik_node"]


@pytest.mark.parametrize("digits", ["%.6f", "%.8f", "%.16f", "%.18e"])
def test_another_programs_table_without_a_header_is_kept(digits, capsys):
    np.savetxt("a.csv", np.tile([0, 0, 0.8, 0, 0, 0, 1, 0.1, 0.2, 0.3], (4, 1)), digits, ",")
    assert is_refused_until_forced("a.csv", lambda *more: solve("a.csv", "--layout", "mjlab", *more), capsys)


@pytest.mark.parametrize("output", ["t", "./t", "link"])
def test_even_force_never_replaces_the_take_that_is_replayed(output, capsys):
    Path("t").write_text(take := '{"version": 2, "settings": {"robot": "robot", "profile": "robot"}}\n')
    Path("link").symlink_to("t")
    assert main(["replay", "t", "--output", output, "--force"]) == 1 and "would be lost" in capsys.readouterr().err
    assert Path("t").read_text() == take
