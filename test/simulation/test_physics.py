import re

import numpy as np
import pytest

from ik_node import Frame, IkError, Pipeline, Pose, Settings, rest_configuration
from ik_node.cli.main import main
from ik_node.config.settings import SimulationSettings
from test.actor import SQUATTING, STANDING, Actor, mix, path
from test.tables import write_table

pytest.importorskip("mujoco")
from ik_node.command.reference import Reference
from ik_node.command.servos import Servos
from ik_node.command.stabiliser import Stabiliser
from ik_node.model.commanded import CommandSettings
from ik_node.robots.mujoco.loop import SimulatedSession
from ik_node.robots.mujoco.mjcf import to_mjcf
from ik_node.robots.mujoco.robot import SimulatedRobot


def simulate(robot, angles_at, seconds):
    simulation, actor = SimulatedSession(Pipeline(robot, Settings(profile="robot"))), Actor()
    return [simulation.step(Frame(time, actor.devices(angles_at(time)))) for time in np.arange(seconds * 30) / 30]


def test_our_robot_squats_and_rises_in_physics(robot):
    heights = path(
        simulate(robot, lambda t: mix(mix(STANDING, SQUATTING, (t - 3) / 1.5), STANDING, (t - 5) / 1.5), 8), "head"
    )[:, 2]
    assert 0.7 < heights.min() < heights[0] - 0.25 and heights[-1] == pytest.approx(heights[0], abs=0.03)


@pytest.mark.parametrize("seconds", [4, 0.01], ids=["slowly", "at once"])
@pytest.mark.slow
def test_our_robot_stays_up_when_a_hands_target_goes_out_of_reach(robot, seconds):
    simulation = SimulatedSession(Pipeline(robot, Settings(profile="robot")))
    for time in np.arange(8 * 30) / 30:
        target = Pose(np.array([np.interp(time, [1.5, 1.5 + seconds], [0.3, 0.9]), -0.2, 0.9]))
        last = simulation.step(Frame(time, {"link:right_hand": target}))
    assert last.command_state == "engaged" and last.base.position[2] > 0.55
    assert last.link_pose("right_hand").position[0] > 0.7


def test_nothing_hidden_holds_it_up(robot):
    simulated = SimulatedRobot(robot)
    simulated.place(rest_configuration(robot))
    simulated.command(["left_ankle_pitch", "right_ankle_pitch"], [-0.7, -0.7])
    simulated.run_until(3)
    assert simulated.true_base().position[2] < 0.4


def test_the_stabilisers_offsets_cancel_the_sag(robot):
    reference = Pipeline(robot, Settings(profile="robot")).step(Frame(0, Actor().devices(SQUATTING)))
    simulated, sags = SimulatedRobot(robot), []
    gains = CommandSettings(stiffness=tuple(simulated.stiffness.values()))
    stabiliser = Stabiliser(robot, Servos(robot, list(range(len(robot.joint_names))), gains))
    for share in (0, 1):
        simulated.place(reference.configuration)
        simulated.command(
            robot.joint_names, reference.positions + share * stabiliser.offsets(Reference.of(reference), None)
        )
        simulated.run_until(simulated.time + 2)
        sags.append(np.abs(simulated.joints()[0] - reference.positions).max())
    assert sags[1] < 0.2 * sags[0]


def test_solve_simulates_a_users_mjcf_and_explains_a_bad_one(robot, tmp_path):
    table = write_table(tmp_path / "in.csv", [Frame(time, Actor().devices(STANDING)) for time in np.arange(30) / 30])
    scene, output = tmp_path / "scene.xml", tmp_path / "out.csv"
    scene.write_text(to_mjcf(robot).replace('<geom pos="0 0 0"', '<geom pos="0 0 -0.02"', 1))
    assert main(["solve", "--input", str(table), "--output", str(output), "--simulate", str(scene)]) == 0
    heights = np.loadtxt(output, delimiter=",", skiprows=1)[:, 3]
    assert heights[0] - heights[-1] == pytest.approx(0.02, abs=0.01)  # it has dropped to that floor
    scene.write_text(to_mjcf(robot).replace("<position", "<!--").replace('dampratio="1" />', "-->"))
    with pytest.raises(IkError, match="no position actuator"):
        SimulatedRobot(robot, SimulationSettings(str(scene)))


def solve(tmp_path, poses_at, seconds, *options):
    frames = [Frame(time, poses_at(time)) for time in np.arange(seconds * 30) / 30]
    files = ["--input", str(write_table(tmp_path / "in.csv", frames)), "--output", str(tmp_path / "out.csv")]
    return main(["solve", *files, "--simulate", *options])


def test_solve_reports_each_hold_with_its_time_and_cause(tmp_path, capsys):
    devices = Actor().devices(STANDING)
    assert solve(tmp_path, lambda time: devices | ({"left_hand": None} if 1 < time < 2.5 else {}), 3) == 0
    (time, cause), *others = re.findall(r"held at (\S+) s: (.*)", capsys.readouterr().out)
    assert (float(time), cause, others) == (pytest.approx(1.5, abs=0.1), "the left_hand tracker is lost", [])


def test_solve_says_that_the_robot_has_fallen_and_fails_but_keeps_the_motion(robot, tmp_path, capsys):
    (scene := tmp_path / "slope.xml").write_text(to_mjcf(robot).replace("<option ", '<option gravity="4 0 -9" '))
    assert solve(tmp_path, lambda time: Actor().devices(STANDING), 3, str(scene)) == 1
    assert "the robot has fallen at" in capsys.readouterr().err
    assert np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1)[-1, 3] < 0.4


def test_solve_fails_if_the_robot_was_never_engaged(tmp_path, capsys):
    assert solve(tmp_path, lambda time: {"head": Actor().devices(STANDING)["head"]}, 1) == 1
    assert "never engaged: left_hand and right_hand must be tracked" in capsys.readouterr().err
