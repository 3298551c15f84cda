"""Each benchmark runs, briefly. Those that need ROS are in test/ros. No time is judged."""

import os
import re
import shutil
import sys
from importlib import import_module

import numpy as np
import pytest

from ik_node import Performer, rest_configuration
from ik_node.robots.mujoco.mjcf import to_mjcf
from test.actor import SQUATTING
from test.command.unitree.robots import unitree_urdf
from test.skeletons import bones, write_bvh


@pytest.fixture
def brief(monkeypatch):
    """Gives a benchmark's module, with these arguments and with these of its constants changed."""

    def module(name, *arguments, **constants):
        benchmark = import_module(f"benchmarks.{name}")
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        for constant, value in constants.items():
            monkeypatch.setattr(benchmark, constant, value)
        return benchmark

    return module


@pytest.fixture
def files(robot, tmp_path):
    """The bundled robot's URDF, its MJCF with each body named as its link, and a capture of a squat."""
    spec = pytest.importorskip("mujoco").MjSpec.from_string(to_mjcf(robot))
    for joint in robot.tree.joints:
        spec.joint(joint.name).parent.name = joint.child
    (tmp_path / "robot.urdf").write_text(robot.tree.description.portable_xml())
    (tmp_path / "scene.xml").write_text(spec.to_xml())
    write_bvh(tmp_path / "squat.bvh", [SQUATTING] * 5)
    return tmp_path / "robot.urdf", tmp_path / "scene.xml", tmp_path / "squat.bvh"


def numbers(line):
    return [float(number) for number in re.findall(r"(?<![\w.])(?:\d+\.?\d*|nan)", line)]


def test_accuracy_finds_eleven_trackers_nearer_the_truth_than_three(brief, avatar, tmp_path, capsys):
    on_one_leg = rest_configuration(avatar)
    on_one_leg.positions[avatar.joint_index("left_knee")] = 1.5
    rows = [[index / 60, *on_one_leg.q] for index in range(10)]
    header = ",".join(["time", *"xyzxyzw", *avatar.joint_names])
    np.savetxt(tmp_path / "clip.csv", rows, delimiter=",", header=header, comments="")
    (tmp_path / "person.urdf").write_text(avatar.tree.description.portable_xml())
    brief("accuracy", tmp_path, "--trackers", 3, 11, SETTLING=5).main()
    three, eleven = (numbers(line)[1] for line in capsys.readouterr().out.splitlines())
    assert eleven < 1 < three


def test_chains_reports_every_solver_near_its_target(brief, capsys):
    brief("chains", SCENES=4).main()
    misses = {line.split()[0]: numbers(line)[-1] for line in capsys.readouterr().out.splitlines()[1:]}
    assert list(misses) == ["whole_body", "two_bone", "fabrik", "ccd", "spline", "aim"] and max(misses.values()) < 50


def test_scaling_reports_each_length_and_size(brief, capsys):
    brief("scaling", USUAL_FRAMES=5, MINUTES=(2,), JOINTS=(30, 60), STEPS=2).main()
    rows = list(map(numbers, capsys.readouterr().out.splitlines()))
    assert [row[0] for row in rows] == [2, 30, 60] and np.min(rows) > 0


def test_soak_reports_laps_that_keep_their_ranges(brief, capsys):
    frames = list(Performer())[:40]
    brief("soak", "--minutes", 0.02, Performer=lambda: frames, _CLEAN_END=10).main()
    assert float(re.search(r"beyond a range (\S+) rad", capsys.readouterr().out)[1]) < 1e-9


def test_speed_times_each_of_our_own_contestants(brief, robot, files):
    urdf, scene, clip = files
    speed = brief("speed", STEPS=4, TURN=2)
    contestants = speed.own_contestants(speed.swaying(robot), scene)
    assert min(map(len, speed.race(contestants).values())) >= 4
    assert contestants["ik_node solver"].miss() < 0.001 and contestants["ik_node solver, far hand"].miss() > 0.5
    assert speed.time_folder(robot, urdf, clip.parent) > 0


def test_speed_gives_mink_and_pink_targets_that_they_meet(brief, files, capsys):
    for library in ("mink", "pink"):
        pytest.importorskip(library, reason="it needs benchmarks/requirements.txt")
    brief("speed", *files[:2], STEPS=4, TURN=2).main()
    misses = {line.split()[0]: numbers(line)[-1] for line in capsys.readouterr().out.splitlines()[1:]}
    assert misses["mink"] < 1 and misses["pink"] < 1


@pytest.mark.skipif("PLACO_PYTHON" not in os.environ, reason="it needs PLACO_PYTHON, an interpreter that has placo")
def test_speed_gives_placo_targets_that_it_meets(brief, robot):
    speed = brief("speed", STEPS=4)
    seconds, miss = speed.time_placo(speed.swaying(robot), os.environ["PLACO_PYTHON"])
    assert len(seconds) == 4 and miss < 0.001


def test_the_comparison_with_gmr_measures_our_motion(brief, files):
    """GMR's own half needs a checkout of it, and LAFAN1."""
    urdf, scene, clip = files
    gmr = brief("gmr")
    motion, _ = gmr.by_ik_node(model := gmr.prepared(urdf, clip), clip)
    person = np.array([[bones(SQUATTING)[bone][1].position for _, bone in gmr._POINTS]] * len(motion))
    figures = gmr.figures(model, scene, motion, person)
    assert figures["bone direction, degrees"] < 10 and np.isfinite(list(figures.values())).all()


@pytest.mark.slow
def test_twist2_times_a_pose_on_its_way_to_redis(brief, tmp_path, capsys):
    pytest.importorskip("redis")
    if not shutil.which("redis-server"):
        pytest.skip("it needs redis-server")
    (tmp_path / "g1.urdf").write_text(unitree_urdf())
    brief("twist2", tmp_path / "g1.urdf", TURNS=4).main()
    assert len(re.findall(r"median \d", capsys.readouterr().out)) == 3
