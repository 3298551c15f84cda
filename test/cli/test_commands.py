import csv
import re
from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose

from ik_node import Frame, Performer, Pose
from ik_node.cli.main import main
from ik_node.geometry.axes import AXES
from test.actor import SIX, SQUATTING, Actor
from test.tables import write_table
from test.urdfs import PLANAR_ARM, joint, urdf


@pytest.fixture(autouse=True)
def in_a_folder_with_a_recording(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table("in.csv", map(Performer().frame, np.arange(30) / 60))


def solve(*options, output="out.csv"):
    return main(["solve", "--input", "in.csv", "--output", output, *options])


def read(path="out.csv"):
    with open(path) as file:
        header, *rows = csv.reader(file)
    return header, np.array(rows, float)


def test_the_joint_table_puts_the_hands_on_their_trackers_for_an_independent_reader(avatar, capsys):
    poses = Actor().poses(SQUATTING, SIX)
    write_table("in.csv", [Frame(0.25, poses), Frame(0.25, poses), Frame(0.27, poses | {"head": None})])
    assert solve("--calibration", "exact") == 0
    header, rows = read()
    model = pin.buildModelFromXML(avatar.tree.description.portable_xml(), pin.JointModelFreeFlyer())
    data = model.createData()
    pin.framesForwardKinematics(model, data, rows[-1, [*range(1, 8), *map(header.index, list(model.names)[2:])]])
    assert_allclose(data.oMf[model.getFrameId("left_hand")].translation, poses["left_hand"].position, atol=1e-4)
    assert rows[:, 0].tolist() == [0.25, 0.25, 0.27] and header[:3] == ["time", "base.x", "base.y"]
    assert "3 frames" in (summary := capsys.readouterr().out) and "left_hand" in summary


@pytest.mark.parametrize("axes", ["openxr", "unity"])
def test_other_axes_give_the_same_result(axes):
    solve(output="ros.csv")
    change = AXES[axes]
    frames = map(Performer().frame, np.arange(30) / 60)
    write_table(
        "in.csv",
        [Frame(f.time, {n: Pose(p @ change, change.T @ r @ change) for n, (p, r) in f.poses.items()}) for f in frames],
    )
    solve("--axes", axes)
    assert_allclose(read()[1], read("ros.csv")[1], atol=1e-5)


def test_a_saved_calibration_gives_the_result_of_its_t_pose():
    assert solve("--calibration", "t-pose", "--save-calibration", "me.yaml", output="first.csv") == 0
    assert solve("--calibration", "me.yaml") == 0
    assert_allclose(read()[1], read("first.csv")[1], atol=1e-3)


@pytest.mark.parametrize(
    ("options", "old", "new", "cause"),
    [
        (["--robot", "gone.urdf"], "", "", "no robot file"),
        (["--robot", "in.csv"], "", "", "not valid XML"),
        (["--set", "profil=robot"], "", "", "did you mean profile"),
        (["--set", "model.xacro.height=175"], "", "", "from 0.3 to 3"),
        (["--calibration", "tpose"], "", "", "neither auto"),
        ([], "left_hand", "link:left_hnd", "did you mean left_hand"),
        ([], "head.", "hed.", "did you mean head"),
        ([], "head.qw", "head.w", "'head.w' is neither"),
        ([], "right_hand", "left_hand", "2 columns named"),
        ([], "\n0.25,", "\nlate,", "line 17: time is 'late'"),
        ([], "\n0.25,", "\n", "line 17: 21 cells"),
    ],
)
def test_bad_input_gives_one_line_and_leaves_the_old_output(options, old, new, cause, capfd):
    Path("in.csv").write_text(Path("in.csv").read_text().replace(old, new))
    Path("out.csv").write_text("precious")
    assert solve(*options) == 1
    message = capfd.readouterr().err
    assert cause in message and message.count("\n") == 1
    assert Path("out.csv").read_text() == "precious" and len(list(Path().iterdir())) == 2


def test_a_recording_without_a_t_pose_says_what_is_wrong(capsys):
    write_table("in.csv", [Frame(time, Actor().devices(SQUATTING)) for time in np.arange(30) / 60])
    assert solve("--calibration", "t-pose") == 1 and "no T-pose" in capsys.readouterr().err


def test_an_input_is_never_overwritten():
    before = Path("in.csv").read_text()
    assert solve(output="./in.csv") == 1 and Path("in.csv").read_text() == before


def test_a_joint_named_like_a_formula_stays_text():
    Path("arm.urdf").write_text(urdf(joint("=cmd(),x", "base", "tip")))
    write_table("in.csv", [Frame(0, {"link:tip": Pose()})])
    assert solve("--robot", "arm.urdf") == 0 and read()[0][-1] == "'=cmd(),x"


def test_inspect_shows_parts_or_else_links(capsys):
    Path("arm.urdf").write_text(PLANAR_ARM)
    assert main(["inspect", "robot", "--joints"]) == 0 and main(["inspect", "arm.urdf"]) == 0
    words = " ".join(capsys.readouterr().out.split())
    assert "left_knee left_shin" in words and "0.220 by 0.100 m" in words and "design choice" in words
    assert "link targets for: base, upper" in words


def test_the_version_is_that_of_the_newest_release_in_the_changelog(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    newest = re.search(r"^## (\d\S+)", (Path(__file__).parents[2] / "CHANGELOG.md").read_text(), re.MULTILINE)[1]
    assert capsys.readouterr().out == f"ik-node {newest}\n"
