"""Goals on a robot whose upper body does as it is told. Positions are in its base link's frame."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ik_node import GoalState, IkError, LinkGoal, Obstacle, Pipeline, Pose, Session, Status
from test.robots import DEAD_MAN, ObedientRobot

DT = 0.02
AHEAD = np.array([0.3, 0.2, 0.25])


def tick(rig, seconds, poses=None):
    """Gives the left hand's true path."""
    steps = range(round(seconds / DT))
    return np.array([(rig.tick(lambda time: poses or {}), rig.position("left_hand", rig.positions))[1] for _ in steps])


def started(robot, goal, seconds=10):
    rig = ObedientRobot(robot, DT)
    goal = rig.session.reach({"left_hand": goal}, seconds)
    tick(rig, 0.1)
    rig.session.engage(rig.now)
    return rig, goal


def test_a_goal_waits_to_be_engaged_and_then_goes_slowly_along_a_line(robot):
    rig, turn = ObedientRobot(robot, DT), Rotation.from_euler("y", -1.2).as_matrix()
    goal = rig.session.reach({"left_hand": LinkGoal(AHEAD, turn, metres=0.003, radians=0.03)})
    tick(rig, 0.3)
    assert str(goal) == "waiting: idle: not engaged yet" and not rig.history
    rig.session.engage(rig.now)
    way = tick(rig, 4.5)
    assert goal.state is GoalState.SUCCEEDED and way[-1] == pytest.approx(AHEAD, abs=0.003)
    assert rig.kinematics.pose(robot.site("left_hand")).rotation == pytest.approx(turn, abs=0.03)
    assert np.linalg.norm(np.diff(way, axis=0), axis=1).max() / DT < 0.4
    assert np.linalg.norm(np.cross(way - way[0], AHEAD - way[0]), axis=1).max() < 0.01 * np.linalg.norm(AHEAD - way[0])


@pytest.mark.parametrize("ending", ["cancel", "dead-man", "time", "link target", "reset"])
def test_a_goal_that_is_ended_early_says_why_and_stops_the_hand_for_good(robot, ending):
    rig, goal = started(robot, LinkGoal(AHEAD), seconds=1.0 if ending == "time" else 10)
    here, poses = tick(rig, 0.9)[-1], {}
    if ending == "cancel":
        goal.cancel()
    elif ending == "reset":
        rig.session.reset()
    elif ending == "dead-man":
        rig.down = set()
    elif ending == "link target":
        poses = {"link:left_hand": rig.kinematics.pose(robot.site("left_hand"))}
    tick(rig, 0.3, poses)
    cause = {"cancel": "cancelled", "dead-man": "held: holding: the dead-man", "time": "timed out: after 1 s"}
    assert str(goal).startswith(cause.get(ending, "cancelled"))
    if ending == "dead-man":
        rig.down = {DEAD_MAN}
        tick(rig, DT)
        rig.session.engage(rig.now)
    assert np.abs(tick(rig, 1, poses) - here).max() < 0.02 < np.linalg.norm(AHEAD - here)


@pytest.mark.parametrize(("metres", "is_trimmed"), [(0.005, True), (0.035, False)])
def test_only_an_error_beyond_the_tolerance_is_closed_so_a_grip_does_not_tighten(robot, metres, is_trimmed):
    rig, goal = started(robot, LinkGoal(AHEAD, metres=metres), seconds=20)
    sag = 0.06 * (np.array(robot.joint_names) == "left_elbow")
    rig.spoil_measured = lambda measured: replace(measured, positions=measured.positions - sag)
    commanded = tick(rig, 7)[-1]
    assert goal.state is GoalState.SUCCEEDED
    assert (np.linalg.norm(commanded - AHEAD) > 0.005) == is_trimmed


def test_a_goal_out_of_reach_fails_with_that_cause(robot):
    rig, goal = started(robot, LinkGoal(np.array([0.9, 0.2, 0.3])), seconds=40)
    while not goal.is_done:
        tick(rig, DT)
    assert goal.state is GoalState.UNREACHABLE and "out of reach" in goal.message


def test_status_is_that_of_the_measured_joints(robot):
    rig = ObedientRobot(robot, DT)
    poses = {"link:left_hand": Pose(AHEAD, Rotation.from_euler("y", -1.2).as_matrix())}
    start = tick(rig, 1.5, poses)[-1]
    assert rig.reference.solution.status is Status.REACHED and rig.reference.status is Status.COMPROMISE
    assert rig.reference.residuals["link:left_hand"].metres == pytest.approx(np.linalg.norm(AHEAD - start))
    assert rig.reference.hindrances == {"link:left_hand": "the robot is idle: not engaged yet"}


@pytest.mark.parametrize(
    ("links", "options", "reason"),
    [
        ({"left_hnad": LinkGoal(AHEAD)}, {}, "did you mean left_hand"),
        ({"left_hand": LinkGoal(np.array([np.nan, 0, 0]))}, {}, "finite"),
        ({"left_hand": LinkGoal(AHEAD * 1000)}, {}, "in metres"),
        ({"left_hand": LinkGoal(AHEAD, np.zeros((3, 3)))}, {}, "rotation matrix"),
        ({"left_hand": LinkGoal(AHEAD, metres=0)}, {}, "tolerances"),
        ({"left_hand": LinkGoal(AHEAD)}, {"seconds": np.inf}, "time"),
        ({"left_hand": LinkGoal(AHEAD)}, {"may_walk": True}, "does not walk"),
        ({}, {}, "at least one link"),
    ],
)
def test_a_bad_goal_is_refused_with_its_reason_and_disturbs_nothing(robot, links, options, reason):
    rig, goal = started(robot, LinkGoal(AHEAD))
    with pytest.raises(IkError, match=reason):
        rig.session.reach(links, **options)
    assert not goal.is_done


def test_a_goal_needs_a_robot_and_an_obstacle_needs_finite_numbers(robot):
    session = Session(Pipeline(robot))
    with pytest.raises(IkError, match="no robot"):
        session.reach({"left_hand": LinkGoal(AHEAD)})
    with pytest.raises(IkError, match=r"post\.position"):
        session.set_obstacle("post", Obstacle(position=(np.nan, 0, 0)))
    assert not session.obstacles


def test_only_a_simulated_robot_can_be_restarted(robot):
    rig, goal = started(robot, LinkGoal(AHEAD))
    with pytest.raises(IkError, match="only a simulated"):
        rig.session.restart()
    assert rig.state == "engaged" and not goal.is_done


def test_a_hand_goes_on_slowly_when_the_obstacle_that_stopped_it_is_taken_away(robot):
    rig, poses = ObedientRobot(robot, DT), {"link:left_hand": Pose(np.array([0.4, 0.2, 0.3]))}
    rig.session.set_obstacle("wall", Obstacle(position=(0.75, 0, 0), size=(1, 2, 2)))
    tick(rig, DT, poses)
    rig.session.engage(rig.now)
    assert tick(rig, 4, poses)[-1, 0] < 0.25
    rig.session.set_obstacle("wall", None)
    way = tick(rig, 2, poses)
    assert way[-1, 0] > 0.39 and np.linalg.norm(np.diff(way, axis=0), axis=1).max() / DT < 0.8
