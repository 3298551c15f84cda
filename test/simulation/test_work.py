"""The bundled robot at work in MuJoCo: link targets, goals and obstacles. Checks are on the true motion."""

import numpy as np
import pytest

from ik_node import Frame, GoalState, LinkGoal, Obstacle, Pose, Session, Status
from ik_node.cli.main import main
from ik_node.operator.gamepad import GRIPS, A, B, Gamepad
from ik_node.teleop.prompt import prompt_for
from ik_node.teleop.take import replay, take_settings
from test.actor import path
from test.simulation.test_walking import POSES, RATE, Trial, at, commanding_pipeline, mujoco, to_mjcf
from test.tables import write_table

TOP = 0.7  # metres, the height of the table
TABLE = Obstacle(position=(0.65, -0.35, TOP - 0.02), size=(0.9, 0.5, 0.04))
FREE = {"targets.right_hand.orientation_weights": 0.0}


def scene_with(robot, folder, obstacle):
    half, position = (" ".join(map(str, each)) for each in (np.divide(obstacle.size, 2), obstacle.position))
    geom = (
        f'<geom name="thing" type="box" size="{half}" pos="{position}" euler="0 0 {obstacle.turn[2]}" conaffinity="1"/>'
    )
    (scene := folder / "scene.xml").write_text(to_mjcf(robot).replace("<worldbody>", "<worldbody>" + geom))
    return scene


def nobody(time):
    return {}


def target(*position):
    return lambda time: {"link:right_hand": Pose(np.array(position))}


def pursue(trial, goal, poses_at=nobody):
    while not goal.is_done:
        trial.run(1 / RATE, poses_at)
    return goal


def gap(trial):
    """Metres from the robot's nearest shape to the thing."""
    physics, thing = trial.physics, trial.physics.geom("thing").id
    own = np.flatnonzero(physics.geom_bodyid)
    return min(mujoco.mj_geomDistance(physics, trial.data, thing, geom, 1, None) for geom in own)


def press(trial):
    """Newtons between the robot and the thing."""
    force, thing, total = np.zeros(6), trial.physics.geom("thing").id, 0.0
    for index, contact in enumerate(trial.data.contact):
        mujoco.mj_contactForce(trial.physics, trial.data, index, force)
        total += force[0] * (thing in contact.geom)
    return total


@pytest.mark.slow
def test_a_sagging_hand_says_so_and_is_then_brought_to_its_target(robot):
    trial, wanted = Trial(robot, **FREE), (0.3, -0.2, 0.95)
    trial.physics.actuator_gainprm[:, 0] *= (
        softer := np.where(["right_shoulder" in name for name in robot.joint_names], 0.1, 1)
    )
    trial.physics.actuator_biasprm[:, 1] *= softer
    trial.physics.body_mass[robot.site("right_hand").body] += 1.5
    results = trial.run(10, target(*wanted))
    sagging = [each for each in results if "sags" in each.hindrances.get("link:right_hand", "")]
    assert sagging[0].status is Status.COMPROMISE and sagging[0].residuals["link:right_hand"].metres > 0.015
    assert np.linalg.norm(np.diff(path(sagging, "right_hand"), axis=0), axis=1).max() * RATE < 0.06
    assert path(results, "right_hand")[-1] == pytest.approx(wanted, abs=0.007)  # the IMU is noisy
    assert not results[-1].hindrances


@pytest.mark.slow
def test_a_blocked_hand_says_so_and_is_not_pressed_any_harder(robot, tmp_path):
    trial = Trial(robot, scene_with(robot, tmp_path, TABLE), **FREE)
    trial.run(1.5, target(0.1, -0.25, 0.95))
    trial.run(1.5, lambda time: target(min(0.2 * time - 0.2, 0.35), -0.25, 0.95)(time))
    results = []
    while not press(trial):  # down to where it touches, and then 12 mm further
        results += trial.run(1 / RATE, target(0.35, -0.25, lowest := 0.95 - 0.003 * len(results)))
    beyond = []
    for _ in range(3 * RATE):
        last = trial.run(1 / RATE, target(0.35, -0.25, lowest - 0.012))[-1]
        beyond.append(lowest - 0.012 - trial.session.result.link_pose("right_hand").position[2])
    assert last.status is Status.COMPROMISE and "blocked" in last.hindrances["link:right_hand"]
    assert "Right hand: blocked" in prompt_for(trial.session)
    assert max(beyond) < 0.006 and max(beyond[-RATE:]) < 0.001


@pytest.mark.slow
def test_a_world_target_holds_while_the_operator_walks_off(robot):
    trial, wanted = Trial(robot, **FREE), (0.3, -0.2, 0.95)
    results = trial.run(7, lambda time: at(x=np.clip(0.4 * (time - 1), 0, 1)) | target(*wanted)(time))
    assert path(results, "right_hand")[-1] == pytest.approx(wanted, abs=0.005)


@pytest.mark.slow
def test_a_velocity_alone_engages_it_and_walks_it(robot):
    trial = Trial(robot)
    assert "nothing" in trial.run(0.2, nobody)[-1].command_state.replace("no operator", "nothing")
    trial.run(4, lambda time: trial.driven(0.3, 0, 0)(time) and {})
    trial.run(2.5, nobody)
    assert trial.stands() and trial.place[0] == pytest.approx(1.25, abs=0.2)


@pytest.mark.parametrize("turn", [0, -0.9], ids=["square on", "askew"])
@pytest.mark.slow
def test_it_stops_before_a_wall_or_goes_along_it(robot, tmp_path, turn):
    wall = Obstacle(position=(1.4, 0, 0.6), size=(0.1, 8, 1.2), turn=(0, 0, turn))
    trial = Trial(robot, scene_with(robot, tmp_path, wall))
    trial.session.set_obstacle("wall", wall)
    trial.run(0.6)
    gaps = [trial.run(1 / RATE, trial.driven(0.6, 0, 0)) and gap(trial) for _ in range(6 * RATE)]
    assert 0.02 < min(gaps) < 0.2 and trial.results[-1].hindrances["walking"] == "wall is in the way"
    assert trial.place[1] > 0.5 if turn else trial.stands()


@pytest.mark.slow
def test_an_obstacle_can_be_added_moved_and_removed_as_it_walks_and_the_take_replays(robot, tmp_path):
    trial, sent = Trial(robot, **{"command.take": str(take := tmp_path / "a.take")}), []
    write = trial.session.robot.write
    trial.session.robot.write = lambda command: (write(command), sent.append(command.positions))
    trial.run(0.6)
    places = []
    for x in (0.9, 1.5):
        trial.session.set_obstacle("crate", Obstacle(position=np.array([x, 0, 0.2]), size=(0.4, 2, 0.4)))
        trial.run(4, trial.driven(0.4, 0, 0))
        places.append(trial.place[0])
    trial.run(0.6)
    trial.session.set_obstacle("crate", None)
    trial.run(1.5)
    assert places == pytest.approx([0.4, 1.0], abs=0.12) and trial.place[0] == pytest.approx(places[1], abs=0.03)
    trial.session.reach({"left_hand": LinkGoal([1.3, 0.2, 0.9])})
    trial.run(0.5)
    trial.session.take.close()
    settings = trial.session.pipeline.settings.updated(take_settings(take))
    again = [command.positions for _, command, _ in replay(take, commanding_pipeline(robot, settings))]
    assert np.array_equal(again, sent)


@pytest.mark.slow
def test_it_does_not_set_off_with_a_hand_that_would_sink_onto_a_table(robot):
    trial = Trial(robot, **FREE)
    trial.run(2, target(0.3, -0.2, TOP + 0.15))
    trial.session.set_obstacle("table", TABLE)
    trial.run(1.5, target(0.3, -0.2, TOP + 0.06))
    results = trial.run(2, lambda time: trial.driven(-0.3, 0, 0)(time) and target(0.3, -0.2, TOP + 0.06)(time))
    assert np.ptp(path(results, "left_foot"), axis=0).max() < 0.002 and "table" in results[-1].hindrances["walking"]


@pytest.mark.slow
def test_a_goal_walks_to_where_both_hands_reach_down_alike(robot):
    trial, wanted = Trial(robot), {"left_hand": (0.8, 0.9, 0.25), "right_hand": (1.1, 0.6, 0.25)}
    goal = trial.session.reach({link: LinkGoal(np.array(each)) for link, each in wanted.items()}, may_walk=True)
    assert pursue(trial, goal).state is GoalState.SUCCEEDED, goal
    assert trial.place[2] == pytest.approx(np.pi / 4, abs=0.15)
    for link, position in wanted.items():  # the odometry has drifted
        assert path(trial.results, link)[-1] == pytest.approx(position, abs=0.05)
    assert np.linalg.norm(np.diff(path(trial.results, "left_hand"), axis=0), axis=1).max() * RATE < 0.8


@pytest.mark.parametrize("is_declared", [True, False])
@pytest.mark.slow
def test_a_goal_that_a_table_blocks_fails_with_that_cause_and_does_not_press_on(robot, tmp_path, is_declared):
    trial = Trial(robot, scene_with(robot, tmp_path, TABLE))
    above = trial.session.reach({"right_hand": LinkGoal(np.array([0.1, -0.2, 0.9]))})
    assert pursue(trial, above).state is GoalState.SUCCEEDED, above
    pursue(trial, trial.session.reach({"right_hand": LinkGoal(np.array([0.35, -0.25, 0.85]))}))
    trial.session.set_obstacle("table", TABLE if is_declared else None)
    goal = pursue(trial, trial.session.reach({"right_hand": LinkGoal(np.array([0.35, -0.25, 0.55]))}))
    assert goal.state is (GoalState.UNREACHABLE if is_declared else GoalState.BLOCKED), goal
    assert ("(table)" if is_declared else "right_hand is blocked") in goal.message
    trial.run(1.5, nobody)
    assert press(trial) < 10 and trial.stands() and trial.session.state == "engaged"


def test_after_a_fall_the_home_button_begins_the_simulation_again(handed):
    trial = Trial(handed, **{"simulation.room": True, "controls.enabled": True})
    trial.run(0.3)
    trial.data.qvel[0] = 3.0
    trial.data.joint(trial.physics.body("box").jntadr[0]).qpos[0] += 1
    assert "fallen" in trial.run(1.6)[-1].command_state and not trial.results[-1].gait
    believed = Session.step(trial.session, Frame(len(trial.results) / RATE, POSES)).estimate.configuration.base
    assert believed.rotation[2, 2] == pytest.approx(trial.session.robot.true_base().rotation[2, 2], abs=0.05)
    for down in ((), (B,), (), (GRIPS[1],), (GRIPS[1], A)):
        trial.session.read(Gamepad((0.0,) * 6, tuple(button in down for button in range(11))))
        last = trial.run(0.2)[-1]
    assert last.command_state == "engaged" and trial.stands() and np.abs(trial.place).max() < 0.05
    assert last.objects["box"].position == pytest.approx([1.1, 0, 0.12], abs=0.002)
    assert last.gait.base.position == pytest.approx(last.base.position, abs=0.01)


def test_solve_writes_where_the_objects_were(tmp_path):
    write_table(tmp_path / "in.csv", [Frame(n / RATE, POSES) for n in range(5)])
    words = ["solve", "--input", str(tmp_path / "in.csv"), "--output", str(tmp_path / "out.csv"), "--simulate"]
    words += ["--set", "simulation.room=true", "--set", "model.xacro.hands='true'"]
    assert main(words) == main(words) == 0
    rows = np.genfromtxt(tmp_path / "out.objects.csv", delimiter=",", names=True, deletechars="")
    assert rows["time"] == pytest.approx(np.arange(5) / RATE) and rows["object:box.z"] == pytest.approx(0.12, abs=0.002)
    (tmp_path / "out.objects.csv").write_text("my own notes")
    assert main(words) == 1 and (tmp_path / "out.objects.csv").read_text() == "my own notes"
