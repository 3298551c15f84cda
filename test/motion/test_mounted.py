import numpy as np
import pytest

from ik_node import Configuration, Pose, rest_configuration
from ik_node.cli.main import main
from ik_node.formats.write.samples import Sample
from ik_node.formats.write.writing import OutputSettings, write_motion
from test.actor import HANDS_AHEAD, SIX, Actor, angles_of, path, play
from test.robots import ObedientRobot
from test.urdfs import load, wheeled


def follow(model, end, **settings):
    """The operator moves to the poses `end` in a second."""
    start = Actor().poses(HANDS_AHEAD, (*SIX, "chest"))

    def poses_at(time):
        return {role: pose.toward(end.get(role, pose), min(time, 1)) for role, pose in start.items()}

    return play(model, poses_at, 2.5, calibration="exact", **settings)


def lean_of(result):
    chest = result.solution.kinematics.pose(result.solution.model.anatomy.chest)
    return np.degrees(np.arccos(min(chest.rotation[2, 2], 1)))


@pytest.mark.parametrize("profile", ["avatar", "robot"])
@pytest.mark.parametrize("kind", ["fixed", "wheeled", "rooted at the torso"])
def test_hands_that_the_body_blocks_do_not_throw_it_aside(kind, profile, robot):
    text = robot.tree.description.portable_xml() if kind == "fixed" else wheeled(kind != "wheeled")
    model = load(text, base="fixed")
    in_thigh = Actor().poses(HANDS_AHEAD)["left_hand"]._replace(position=np.array([0.0, 0.05, 0.8]))
    results = follow(model, {"left_hand": in_thigh}, profile=profile)
    below = [name for name in model.joint_names if any(word in name for word in ("hip", "knee", "column"))]
    assert max(np.ptp(angles_of(results, name)) for name in below) < 0.03
    assert max(map(lean_of, results)) < 3
    assert results[-1].residuals["left_hand"].metres > 0.005


@pytest.mark.parametrize(("pitch", "degrees"), [(0.3, 17.2), (1.2, 28.6)])
def test_a_wheeled_robot_leans_as_its_operator_does_up_to_half_a_radian(pitch, degrees):
    results = follow(load(wheeled()), Actor().poses(HANDS_AHEAD | {"pitch": pitch}))
    assert lean_of(results[-1]) == pytest.approx(degrees, abs=2)
    assert results[-1].residuals["left_hand"].metres < 0.001


def test_a_waist_that_is_not_commanded_does_not_slow_the_hands(robot):
    rig, actor, misses = ObedientRobot(robot, 0.01, command={"joints": ["arms"], "blend": 0.5}), Actor(), []
    for step in range(600):
        rig.tick(lambda time: actor.devices(HANDS_AHEAD | {"pitch": 0.3, "elbow": 1.4 + 0.4 * np.sin(4 * time)}))
        if step >= 400:
            misses.append(rig.reference.solution.residuals["left_hand"].metres)
        if step == 30:
            rig.session.engage(rig.now)
    assert rig.state == "engaged" and max(misses) < 0.001


def test_the_centre_of_mass_stays_between_the_wheels_whatever_a_target_asks():
    results = play(load(wheeled(track=0.15)), lambda time: {"link:left_hand": Pose(np.array([1.5, 0.2, 0.8]))}, 2)
    assert max(result.centre_of_mass[0] for result in results) < 0.15 and path(results, "left_hand")[-1, 0] > 0.5


@pytest.mark.parametrize(
    ("angles", "faults"),
    [({}, []), ({"column2": 0.7}, ["lean"]), ({"column0": 1.0, "column2": -1.0}, ["balance"])],
)
def test_check_finds_a_wheeled_robot_that_leans_or_would_tip(angles, faults, tmp_path, capsys):
    (tmp_path / "robot.urdf").write_text(text := wheeled(track=0.2))
    model = load(text)
    positions = rest_configuration(model).positions + [angles.get(name, 0) for name in model.joint_names]
    samples = [Sample(time, Configuration.of(Pose(), positions)) for time in (0.0, 0.02)]
    write_motion(tmp_path / "a.csv", samples, model, OutputSettings())
    main(["check", str(tmp_path / "a.csv"), "--robot", str(tmp_path / "robot.urdf")])
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines() if "FAULT" in line] == faults
