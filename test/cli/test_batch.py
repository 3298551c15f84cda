import csv
from pathlib import Path

import numpy as np
import pytest

from ik_node import Frame, Performer, Pose
from ik_node.cli.main import main
from test.actor import HANDS_AHEAD, SIX, Actor
from test.skeletons import write_bvh
from test.tables import write_table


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
