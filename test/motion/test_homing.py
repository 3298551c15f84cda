import numpy as np
import pytest

from ik_node import rest_configuration
from ik_node.control import Phase
from test.actor import HANDS_AHEAD, Actor
from test.robots import ObedientRobot, trembling

DT = 0.04
POSES = Actor().devices(HANDS_AHEAD)
REACHING = {"right_shoulder_pitch": -0.9, "right_shoulder_roll": -0.2, "right_elbow": 0.7}


def go_home(model, start, **values):
    robot = ObedientRobot(
        model, DT, dict(zip(model.joint_names, rest_configuration(model).positions, strict=True)) | start, **values
    )
    robot.tick(lambda time: trembling(POSES, time))
    robot.session.engage(robot.now, Phase.HOMING)
    while robot.state == "engaged" and robot.now < 15:
        robot.tick(lambda time: trembling(POSES, time))
    return robot


def test_a_closed_hand_comes_home_over_the_edge_of_a_table_that_was_not_declared(handed):
    fist = {name: 1.2 for name in handed.joint_names if "curl" in name}
    robot = go_home(handed, REACHING | fist | {"left_knee": 1.5}, **{"command.joints": ["spine", "arms", "hands"]})
    wrist = np.array([robot.position("right_hand", each) for each in robot.history])
    home = robot.position("right_hand", rest_configuration(robot.model).positions)
    over_table = wrist[wrist[:, 0] > home[0] + 0.08]
    assert wrist[0, 0] > home[0] + 0.2 and over_table[:, 2].min() > wrist[0, 2] - 0.005
    assert robot.state == "holding: at home" and wrist[-1] == pytest.approx(home, abs=0.01)
    assert robot.positions[handed.joint_index("right_index_curl")] == pytest.approx(1.2)


def test_a_robot_that_is_kept_from_home_says_how_far_it_is(robot):
    home = robot.kinematics(rest_configuration(robot)).pose(robot.site("right_hand")).position
    home -= rest_configuration(robot).base.position
    box = {"shape": "box", "size": [0.1] * 3, "position": home.tolist()}
    state = go_home(robot, {"right_elbow": 1.4}, **{"collision.obstacles.box": box}).state
    assert state.startswith("holding: it has stopped") and state.endswith("cm from home")
