import re
import runpy
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import ConvexHull

from ik_node import Configuration, IkError, Model, Performer, Pose, Status, rest_configuration, retarget_file
from ik_node.cli.main import main
from test.actor import DEVICES
from test.clocks import virtual_time

FOLDER = Path(__file__).parents[1] / "examples"
# The least and the most of each figure in millimetres that a rigging example prints.
FIGURES = {
    "04": [(300, 400), (0, 3)],
    "05": [(200, 400)],
    "06": [(250, 350), (0, 1)],
    "07": [(0, 1)],
    "08": [(5, 25)],
    "09": [(370, 420)],
    "10": [(0, 1)],
    "11": [(0, 3)],
}
# The bundled robot's, in metres: from the shoulder to the wrist.
ARM = 0.23 + 0.205
FEET = ("left_foot", "right_foot")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs an example from another folder. Gives its variables, and the millimetres that it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(FOLDER)
    monkeypatch.setattr("sys.argv", ["example"])

    def run(number):
        variables = runpy.run_path(str(next(FOLDER.glob(f"{number}_*.py"))))
        return variables, [float(figure) for figure in re.findall(r"(-?[\d.]+) mm", capsys.readouterr().out)]

    return run


def centre_of_mass(model, kinematics):
    """Added up link by link, from the URDF."""
    masses, moment = 0.0, np.zeros(3)
    for link in ElementTree.fromstring(model.tree.description.portable_xml()).iterfind("link[inertial]"):
        mass, origin = float(link.find("inertial/mass").get("value")), link.find("inertial/origin")
        centre = np.zeros(3) if origin is None else np.array(origin.get("xyz", "0 0 0").split(), float)
        masses, moment = masses + mass, moment + mass * kinematics.pose(model.site(link.get("name"))).apply(centre)
    return moment / masses


def assert_feet_stayed(model, kinematics):
    rest = model.kinematics(rest_configuration(model))
    for foot in map(model.site, FEET):
        assert_allclose(kinematics.pose(foot).position, rest.pose(foot).position, atol=1e-4)


def assert_arm_points_at(model, kinematics, side, target):
    """Gives how far short the wrist is. A straight arm that points at the target can get no nearer."""
    shoulder, wrist = (
        kinematics.pose(model.site(f"{side}_{link}")).position for link in ("shoulder_roll_link", "hand")
    )
    short = np.linalg.norm(target - wrist)
    assert short == pytest.approx(np.linalg.norm(target - shoulder) - ARM, abs=0.005)
    return short


def test_the_first_example_ends_with_the_head_and_wrists_at_the_devices_and_the_feet_on_the_floor(run):
    variables, misses = run("01")
    result, devices = variables["result"], list(Performer())[-1].poses
    assert len(misses) == 7 and max(misses) < 1  # every 4 s of 24.5
    for role, offset in DEVICES.items():  # people differ by about 2 cm in these offsets
        assert np.linalg.norm((result.link_pose(role) @ offset).position - devices[role].position) < 0.02, role
    assert min(result.link_pose(f"{side}_toe").position[2] for side in ("left", "right")) == pytest.approx(0, abs=0.005)


def test_the_second_example_reaches_as_far_as_balance_allows(run):
    variables, figures = run("02")
    model, kinematics = variables["pipeline"].model, variables["result"].solution.kinematics
    shorts, margins = figures[::2], figures[1::2]
    assert shorts[:3] == [0, 0, 0] and min(margins) >= 20 and variables["result"].status is Status.COMPROMISE
    assert_feet_stayed(model, kinematics)
    short = assert_arm_points_at(model, kinematics, "right", np.array([1.1, -0.2, 0.9]))
    assert shorts[-1] == pytest.approx(1000 * short, abs=1)
    soles = zip(model.anatomy.legs, model.anatomy.soles, strict=True)
    edges = ConvexHull(
        np.vstack([kinematics.pose(leg.end).apply(sole.outline)[:, :2] for leg, sole in soles])
    ).equations
    depth = -(edges @ [*centre_of_mass(model, kinematics)[:2], 1]).max()
    assert depth == pytest.approx(0.22 / 4, abs=0.001)  # halfway from the middle of a 22 cm sole to its toe


def test_the_third_example_meets_its_first_two_levels_and_stretches_toward_the_third(run):
    variables, figures = run("03")
    model, kinematics = variables["model"], variables["solution"].kinematics
    assert_feet_stayed(model, kinematics)
    assert_allclose(centre_of_mass(model, kinematics)[:2], [0.03, 0], atol=1e-4)
    short = assert_arm_points_at(model, kinematics, "left", np.array([2.0, 0.5, 1.0]))
    assert figures == pytest.approx([0, 0, 0, 1000 * short], abs=0.1)
    assert short < 2.0 - ARM  # which is as near as it could get without leaning


@pytest.mark.parametrize("number", sorted(path.name[:2] for path in FOLDER.glob("[0-9]*.py"))[3:-2])
def test_a_rigging_example_runs_from_any_folder_and_does_what_it_says(number, run):
    for figure, (least, most) in zip(run(number)[1], FIGURES[number], strict=True):
        assert least <= figure <= most


def test_the_retargeting_example_writes_what_the_command_does_and_never_over_its_input(run):
    run("12")
    assert main(["solve", "--input", "demo_trackers.csv", "--robot", "robot", "--output", "solved.npz"]) == 0
    with np.load("motion.npz") as written, np.load("solved.npz") as solved:
        assert written.files == solved.files and all(np.array_equal(written[name], solved[name]) for name in solved)
    with pytest.raises(IkError, match="also an input"):
        retarget_file("demo_trackers.csv", "demo_trackers.csv", Model.load("robot"), force=True)


def test_the_commanding_example_brings_the_hand_to_its_target_and_holds_when_the_pedal_is_let_go(run, monkeypatch):
    virtual_time(monkeypatch)
    variables, _ = run("13")
    model, positions = variables["model"], np.array(list(variables["robot"].positions.values()))
    hand = model.kinematics(Configuration.of(Pose(), positions)).pose(model.site("left_hand"))
    assert_allclose(hand.position, [0.3, 0.2, 0.3], atol=0.01)
    assert variables["state"] == "holding: the dead-man button is released"
