"""Which models have a floating base."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Frame, Pose, Settings, open_recording, pipeline_for
from test.robots import commanding_pipeline
from test.tables import write_table
from test.urdfs import PLANAR_ARM, joint, load, urdf

CORNERS = [(0.2, 0.1), (0.2, -0.1), (-0.2, 0.1), (-0.2, -0.1)]


def limbs(places, word="part", bone="0 0 -0.2", kind="revolute", root="base"):
    parts = []
    for index, (x, y) in enumerate(places):
        names = [root, *(f"{word}{index}{letter}" for letter in "abc")]
        parts.append(joint(f"j{index}a", names[0], names[1], kind, f"{x} {y} 0", "0 1 0"))
        parts.append(joint(f"j{index}b", names[1], names[2], kind, bone, "0 1 0"))
        parts.append(joint(f"j{index}c", names[2], names[3], "fixed", bone))
    return urdf(*parts, root=root)


@pytest.mark.parametrize(
    ("text", "floats"),
    [
        (limbs(CORNERS), True),
        (limbs([*CORNERS, (0, 0.1), (0, -0.1)], "tibia", "0.1 0 0"), True),
        (limbs(CORNERS, root="world"), False),
        (limbs(CORNERS, kind="continuous"), False),
        (limbs([(0, y) for y in (-0.03, -0.01, 0.01, 0.03)]), False),
        (limbs([(0.2, 0), (-0.1, 0.17), (-0.1, -0.17)]), False),
        (PLANAR_ARM, False),
    ],
    ids=["a quadruped", "a hexapod", "bolted to the world", "casters", "fingers", "a delta robot", "an arm"],
)
def test_a_legged_model_floats_unless_it_is_told_not_to(text, floats):
    assert load(text).floating == floats and not load(text, base="fixed").floating


def solved(model, poses, path, **settings):
    recording = open_recording(write_table(path, [Frame(0.0, poses)]))
    return pipeline_for(model, Settings().updated(settings), recording).step(next(iter(recording)))


def test_a_quadruped_follows_targets_on_its_root_and_feet(tmp_path):
    poses = {f"link:part{index}c": Pose(np.array([1 + x, y, 0])) for index, (x, y) in enumerate(CORNERS)}
    poses["link:base"] = Pose(np.array([1, 0, 0.4]))
    result = solved(load(limbs(CORNERS)), poses, tmp_path / "a.csv")
    for name, pose in poses.items():
        assert_allclose(result.link_pose(name.removeprefix("link:")).position, pose.position, atol=2e-3)


@pytest.mark.parametrize(
    ("base", "message", "x"), [("auto", "none", 1), ("fixed", "none", 0), ("auto", "joint_state", 0)]
)
def test_a_root_with_a_target_floats_unless_it_is_fixed_or_commanded(base, message, x, tmp_path):
    poses = {"link:base": Pose(np.array([1.0, 0, 0]))}
    result = solved(load(PLANAR_ARM, base=base), poses, tmp_path / "a.csv", command={"message": message})
    assert_allclose(result.base.position, [x, 0, 0], atol=1e-3)


def test_a_commanded_upper_body_stays_fixed(robot):
    assert not commanding_pipeline(robot, Settings().updated({"command.message": "joint_state"})).model.floating
