import csv
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from ik_node import Frame, Performer, Pose
from ik_node.checking.report import read_report
from ik_node.cli.main import main
from test.actor import HANDS_AHEAD, SIX, Actor
from test.skeletons import write_bvh
from test.tables import write_table
from test.trajectory.motions import posed, sampled
from test.urdfs import PLANAR_ARM


@pytest.fixture(autouse=True)
def in_a_folder_of_recordings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in/deep").mkdir(parents=True)
    write_table("in/a.csv", map(Performer().frame, np.arange(20) / 60))
    write_bvh(Path("in/deep/b.bvh"), [HANDS_AHEAD] * 5)
    Path("in/=bad.bvh").write_text("HIERARCHY\nnonsense")


def solve(*options):
    main(["solve", "--input", "in", "--output", "out", *options])
    with open("out/report.csv") as file:
        return {Path(row["input"]).stem: row for row in csv.DictReader(file)}


def statuses(report):
    return [row["status"] for row in report.values()]


@pytest.mark.slow
def test_a_folder_is_solved_in_parallel_past_a_bad_file_and_only_changes_are_solved_again(capsys):
    report = solve("--format", "npz", "--jobs", "2")
    assert statuses(report) == ["failed", "solved", "solved"] and "line 2" in report["=bad"]["error"]
    assert len(np.load("out/deep/b.npz")["time"]) == 5 and "1 of 3" in capsys.readouterr().err
    again = solve("--format", "npz", "--jobs", "1")
    assert statuses(again) == ["failed", "skipped", "skipped"] and again["a"]["frames"] == "20"
    write_table("in/a.csv", map(Performer().frame, np.arange(10) / 60))
    assert statuses(solve("--format", "npz", "--jobs", "1")) == ["failed", "solved", "skipped"]
    Path("out/a.npz").unlink()
    assert statuses(solve("--format", "npz", "--jobs", "1")) == ["failed", "solved", "skipped"]
    assert statuses(solve("--format", "npz", "--jobs", "1", "--rate", "50")) == ["failed", "solved", "solved"]


def test_the_report_tells_a_bad_clip():
    def sliding(time):
        poses = Actor().poses(HANDS_AHEAD | {"x": 0.5 * time, "z": -0.02}, SIX)
        return Frame(time, poses | {"left_hand": Pose(poses["left_hand"].position + np.array([3, 0, 0]))})

    write_table("in/a.csv", map(sliding, np.arange(30) / 60))
    row = solve("--jobs", "1", "--calibration", "exact")["a"]
    assert float(row["slip_cm_s"]) == pytest.approx(50, abs=5) and float(row["residual_worst_mm"]) > 1500
    assert float(row["floor_penetration_mm"]) == pytest.approx(20, abs=8)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--input in --output in", "both an input and the output"),
        ("--input in/a.csv in/deep/b.bvh --output in", "would be lost"),
        ("--input in/a.csv in/a.bvh --output out", "would both be written"),
        ("--input in --output out.npz", "give a folder"),
    ],
)
def test_nothing_is_written_over_an_input_or_another_output(words, cause, capsys):
    before = Path("in/a.csv").read_text()
    assert main(["solve", *words.split()]) == 1 and cause in capsys.readouterr().err
    assert Path("in/a.csv").read_text() == before


def test_other_tools_motion_files_in_a_folder_are_named_with_what_to_do(caplog, capsys):
    np.save("in/deep/b.npy", np.zeros((4, 322)))
    Path("in/hmr4d_results.pt").write_bytes(b"PK")
    assert solve("--jobs", "1")["b"]["status"] == "solved"
    said = caplog.text + capsys.readouterr().err
    assert all(words in said for words in ("b.npy", "hmr4d_results.pt", "PyTorch", ".npz file of poses"))


def solve_arm(*options):
    """A quick batch of two recordings, for an arm with a mesh. It returns the exit status and the report's rows."""
    if not Path("arm.urdf").exists():
        mesh = '<link name="lower"><collision><geometry><mesh filename="part.obj"/></geometry></collision>'
        Path("arm.urdf").write_text(PLANAR_ARM.replace('<link name="lower">', mesh))
        Path("part.obj").write_text("v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 2 3\nf 1 2 4\nf 1 3 4\nf 2 3 4\n")
        Path("reach").mkdir()
        for name, x in (("a", 0.5), ("b", 0.4)):
            write_table(
                f"reach/{name}.csv", [Frame(row / 60, {"link:tip": Pose(np.array([x, 0.3, 0]))}) for row in range(5)]
            )
    status = main(["solve", "--robot", "arm.urdf", "--input", "reach", "--output", "out", "--jobs", "1", *options])
    lines = Path("out/report.csv").read_text("utf-8").splitlines() if Path("out/report.csv").exists() else []
    return status, sorted(csv.DictReader(lines), key=lambda row: row["input"])


def tally(*options):
    status, rows = solve_arm(*options)
    return status, [row["status"] for row in rows]


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [("part.obj", "v .1", "v .2", ["solved", "solved"]), ("reach/a.csv", "0.5", "0.6", ["solved", "skipped"])],
)
def test_a_changed_file_is_noticed_though_its_size_and_time_are_the_same(name, old, new, expected):
    assert (tally(), tally()) == ((0, ["solved"] * 2), (0, ["skipped"] * 2))
    before = os.stat(name)
    Path(name).write_text(Path(name).read_text().replace(old, new))
    os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert tally() == (0, expected)


@pytest.mark.parametrize("is_first_run", [True, False])
@pytest.mark.parametrize("files_placed", range(1, 7))
def test_a_batch_that_is_stopped_at_any_write_resumes_even_with_other_settings(files_placed, is_first_run, monkeypatch):
    if not is_first_run:
        solve_arm("--rate", "20")
    placed, replace = [], Path.replace

    def replace_and_stop(path, target):
        placed.append(replace(path, target))
        if len(placed) == files_placed:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_and_stop)
        assert solve_arm() == (130, [])
    assert tally("--rate", "120") == (0, ["solved", "solved"])


def test_an_output_without_its_manifest_is_taken_only_if_it_is_this_inputs():
    solve_arm()
    shutil.rmtree("out/.ik_node"), shutil.copy("out/a.csv", "out/b.csv")
    assert tally() == (1, ["solved", "failed"]) and Path("out/b.csv").read_text() == Path("out/a.csv").read_text()
    assert tally("--force") == (0, ["skipped", "solved"])


def test_a_file_that_was_once_replaced_by_force_is_kept_when_it_is_put_back():
    Path("out").mkdir(), Path("out/a.csv").write_text("precious")
    assert solve_arm("--force")[0] == 0
    Path("out/a.csv").write_text("precious")
    assert solve_arm()[0] == 1 and Path("out/a.csv").read_text() == "precious"


def test_an_earlier_output_of_an_input_that_now_fails_is_named_as_out_of_date():
    solve_arm()
    Path("reach/a.csv").write_text("nonsense")
    assert "out/a.csv is out of date" in solve_arm()[1][0]["error"]


@pytest.mark.parametrize(("name", "shown"), [(b"caf\xe9", r"caf\xe9"), (b"c\nd", r"c\nd"), (b"c\rd", r"c\rd")])
def test_any_file_name_gets_one_row(name, shown):
    solve_arm()
    shutil.copy("reach/a.csv", b"reach/" + name + b".csv")
    status, rows = solve_arm()
    assert status == 0 and [row["input"] for row in rows] == ["reach/a.csv", "reach/b.csv", f"reach/{shown}.csv"]
    assert tally() == (0, ["skipped"] * 3)
    assert Path("out", os.fsdecode(name) + ".csv") in [entry.output for entry in read_report(Path("out"))]


def test_a_thrown_and_a_hovering_clip_rank_worst_and_the_report_says_why_as_check_does(robot, capsys):
    standing = sampled(lambda time: posed(robot, (0, 0, 0.7), [(0, 0)] * 2), 1)
    heights = {"calm": lambda time: 0.0, "hovering": lambda time: 0.09, "thrown": lambda time: 0.3 * (time == 0.5)}
    Path("clips").mkdir()
    for name, height in heights.items():
        kinematics, links = robot.kinematics(standing[0].configuration), ("pelvis", "left_foot", "right_foot")
        poses = {f"link:{link}": kinematics.pose(robot.site(link)) for link in links}
        raised = [(time, Pose(np.array([0, 0, height(time)]))) for time, *_ in standing]
        write_table(f"clips/{name}.csv", [Frame(time, {key: up @ poses[key] for key in poses}) for time, up in raised])
    main(["solve", "--robot", "robot", "--input", "clips", "--output", "out", "--layout", "mjlab", "--jobs", "1"])
    thrown, hovering, calm = read_report(Path("out"))
    assert "by which the body is thrown" in thrown.reason and thrown.time == pytest.approx(0.5, abs=0.05)
    assert hovering.reason.startswith("90 mm of the whole body above") and calm.severity < 1 < hovering.severity
    with open("out/report.csv") as file:
        row = next(csv.DictReader(file))
    capsys.readouterr(), main(["check", str(thrown.output), "--robot", "robot"])
    output = capsys.readouterr()
    assert f" {float(row['lurch_m_s']):.2f} m/s" in output.out and output.err.endswith(
        f": {row['faults'].replace(' ', ', ')}\n"
    )
