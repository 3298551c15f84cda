from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Frame, Pose
from ik_node.cli.main import main
from test.tables import write_table
from test.urdfs import joint, urdf

STEPS = np.arange(8)


@pytest.fixture(autouse=True)
def in_a_folder_with_an_arm(tmp_path, monkeypatch):
    """Its hinges have a top speed of 2 rad/s."""
    monkeypatch.chdir(tmp_path)
    hinges = joint("elbow[0]", "base", "a"), joint("elbow[1]", "a", "b", xyz="0.3 0 0")
    Path("arm.urdf").write_text(urdf(*hinges, joint("lift_m", "b", "c", "prismatic", limits=(0, 0.4))))


def write(header="time,elbow[0],lift_m", time=1.0, angle=1.0, length=1.0):
    """The elbow turns at 5 rad/s."""
    rows = np.column_stack([STEPS * 0.01 * time, (1 + STEPS * 0.05) * angle, np.full(8, 0.25 * length)])
    np.savetxt("in.csv", rows, delimiter=",", header=header, comments="")


def layer(*options):
    return main(["solve", "--robot", "arm.urdf", "--layer", "in.csv", "--output", "out.csv", *options])


def check(*options):
    return main(["check", "in.csv", "--robot", "arm.urdf", "--profile", "robot", *options])


def assert_it_is_the_motion():
    found = np.loadtxt("out.csv", delimiter=",", skiprows=1)[:, [0, 8, 10]]
    assert_allclose(found, np.column_stack([STEPS * 0.01, 1 + STEPS * 0.05, np.full(8, 0.25)]), atol=2e-3)


@pytest.mark.parametrize(
    ("scale", "setting"),
    [
        ({"time": 1e3}, "input.time=ms"),
        ({"angle": 180 / np.pi}, "input.angle=deg"),
        ({"length": 1e3}, "input.length=mm"),
    ],
)
def test_other_units_are_refused_with_the_setting_that_then_reads_them(scale, setting, capsys):
    write(**scale)
    for command in (check, layer):
        assert command() == 1 and f"set {setting.partition('=')[0]} to" in capsys.readouterr().err
    assert check("--set", setting) == 1 and "2.50 x of a joint's top speed" in capsys.readouterr().out
    assert layer("--set", setting) == 0
    assert_it_is_the_motion()


@pytest.mark.parametrize(
    "header", ["Time (milliseconds),elbow[0] (°),lift_m [cm]", "time,elbow[0],lift_m\nms,degrees,cm"]
)
def test_units_in_the_header_are_used(header):
    write(header, 1e3, 180 / np.pi, 100)
    assert layer() == 0
    assert_it_is_the_motion()


def test_a_length_is_no_unit_for_a_hinge(capsys):
    write("time,elbow[0] (mm),lift_m")
    assert layer() == 1 and "unknown unit 'mm'" in capsys.readouterr().err


def test_a_table_in_seconds_is_refused_under_a_setting_for_milliseconds(capsys):
    write()
    assert layer("--set", "input.time=ms") == 1 and "`time (s)`" in capsys.readouterr().err


def test_joints_with_brackets_in_their_names_read_back(capsys, caplog):
    write_table("targets.csv", [Frame(0.0, {"link:c": Pose(np.array([0, 0.3, 0.1]))})])
    assert main(["solve", "--robot", "arm.urdf", "--input", "targets.csv", "--output", "in.csv"]) == 0
    assert check() == 0 and layer() == 0 and "no column" not in capsys.readouterr().out and not caplog.text
    assert np.loadtxt("out.csv", delimiter=",", skiprows=1)[8] == pytest.approx(np.pi / 2, abs=1e-2)
