import numpy as np
import pytest

from ik_node import Frame, Model, Pipeline, Pose, Settings
from ik_node.outcome import Outcome
from test.urdfs import PLANAR_ARM, load

TargetJudge = pytest.importorskip("ik_node.viewer.targets").TargetJudge
state_of = pytest.importorskip("ik_node.viewer.panel").state_of
WALL = {"shape": "box", "position": [0.35, 0, 1], "size": [0.2, 2, 2]}


def judged(model, link, position, **settings):
    pipeline = Pipeline(model, Settings().updated({f"targets.{link}.orientation_weights": 0.0, **settings}))
    result = [pipeline.step(Frame(n / 30, {f"link:{link}": Pose(np.array(position))})) for n in range(150)][-1]
    (target,) = TargetJudge(pipeline).targets(Outcome.of(result))
    return target


@pytest.mark.parametrize(
    ("position", "settings", "cause"),
    [
        ((0.25, 0.2, 1.0), {}, ""),
        ((2.0, 0.2, 1.0), {}, "out of reach, balance"),
        ((0.27, 0.2, 1.0), {"collision.obstacles.wall": WALL}, "an obstacle"),
    ],
)
def test_a_robots_miss_is_put_down_to_what_stops_it(robot, position, settings, cause):
    flat = {f"{name}.{key}": value for name, section in settings.items() for key, value in section.items()}
    found = judged(robot, "left_hand", position, profile="robot", **flat).cause
    assert cause in found and bool(found) == bool(cause)


def test_a_target_inside_the_body_is_stopped_by_collision():
    model = Model.load("robot", Settings().updated({"model.base": "fixed"}).model)
    assert "collision with itself" in judged(model, "left_hand", (0, 0, 0.05), profile="robot").cause


def test_an_arm_is_stopped_by_its_length_or_by_a_named_joint():
    model = load(PLANAR_ARM, joints={"shoulder": {"lower": 0, "upper": 0.1}})
    x, y, z = model.kinematics(model.neutral()).pose(model.site("tip")).position
    assert judged(model, "tip", (2 * x, y, z)).cause == "out of reach"
    assert judged(model, "tip", (0, 0.95 * x, z)).cause == "shoulder is at its limit"


@pytest.mark.parametrize(
    ("command_state", "words"),
    [
        ("", "Waiting for trackers"),
        ("holding: the head tracker is lost", "Holding, in physics: the head tracker is lost"),
        ("holding: the robot has fallen", "Fallen, in physics"),
    ],
)
def test_the_state_is_in_words(robot, command_state, words):
    assert state_of(Outcome.of(Pipeline(robot).step(Frame(0, {})), command_state=command_state), "Following") == words
