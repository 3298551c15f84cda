from types import SimpleNamespace

import pytest

from ik_node import IkError, Settings
from ik_node.cli.main import main
from ik_node.config.profile import Legs
from ik_node.config.resolve import COMMANDING, SOLVING, Purpose, resolve
from ik_node.formats.write.layouts import LAYOUTS

WALKS = {"profile": "robot", "command": {"message": "array", "joints": ["legs", "arms"], "steps": True}}


@pytest.mark.parametrize(
    "values, purpose, legs",
    [
        ({}, SOLVING, Legs.FREE),
        ({"profile": "robot"}, SOLVING, Legs.STEPPING),
        ({"profile": "robot", "balance.steps": False}, SOLVING, Legs.STANDING),
        ({"profile": "robot", "command.message": "array"}, COMMANDING, Legs.MOUNTED),
        (WALKS, COMMANDING, Legs.WALKING),
        (WALKS | {"hand_speed": 0.5}, COMMANDING, Legs.STANDING),
        (WALKS, SOLVING, Legs.STEPPING),
    ],
)
def test_the_legs_follow_from_the_settings_and_the_purpose(robot, values, purpose, legs):
    profile = resolve(Settings().updated(values), robot, purpose)
    assert profile.legs is legs
    assert profile.model.floating is (legs is not Legs.MOUNTED)


def test_a_robots_settings_do_not_slow_a_motion_that_is_only_solved(robot):
    assert resolve(Settings().updated(WALKS), robot).pace.gesture_speed == Settings().hand_speed


def test_inspect_and_the_simulator_agree_on_whether_a_robot_walks(robot, capsys):
    gains = dict.fromkeys(robot.joint_names, 100.0)
    purpose = Purpose(simulator=SimpleNamespace(stiffness=gains, damping=gains))
    for speed, walks in ((2.0, True), (0.5, False)):
        main(["inspect", "robot", "--set", f"hand_speed={speed}"])
        assert ("walking: steps of" in capsys.readouterr().out) is walks
        assert (resolve(Settings(profile="robot", hand_speed=speed), robot, purpose).legs is Legs.WALKING) is walks


def test_every_layout_can_be_chosen():
    assert [Settings().updated({"output.layout": name}).output.layout for name in LAYOUTS] == list(LAYOUTS)


@pytest.mark.parametrize("purpose", [SOLVING, COMMANDING])
def test_a_range_in_the_settings_holds_for_a_model_that_was_loaded_without_it(robot, purpose):
    settings = Settings().updated({"profile": "robot", "model.joints.left_elbow.upper": 0.6})
    limits = resolve(settings, robot, purpose).model.limits
    assert limits.upper[robot.joint_index("left_elbow")] == 0.6
    with pytest.raises(IkError, match=r"model\.xacro\.hands"):
        resolve(settings.updated({"model.xacro.hands": "true"}), robot, purpose)
