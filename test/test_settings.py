import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ik_node import IkError, Model, Pipeline, Settings
from ik_node.cli.main import main
from ik_node.config.settings import NodeSettings
from ik_node.errors import SettingsError
from ik_node.model.model import ModelSettings
from ik_node.motion.clearance import CollisionSettings
from ik_node.solver.constraints.obstacles import Obstacle


def loaded(tmp_path, text):
    (tmp_path / "settings.yaml").write_text(text)
    return Settings.load(tmp_path / "settings.yaml")


@pytest.mark.parametrize(
    "text",
    [
        "balance: {margin: 3e-2}",
        "balance.margin: 0.03",
        "/**: {ros__parameters: {use_sim_time: true, balance: {margin: 0.03}}}",
        "lab: {ik_node: {ros__parameters: {balance.margin: 0.03}}}\nrviz: {ros__parameters: {other: 1}}",
    ],
)
def test_plain_yaml_and_ros_parameter_files_mean_the_same(tmp_path, text):
    assert loaded(tmp_path, text).balance.margin == 0.03


def test_a_links_name_may_hold_dots():
    assert Settings().updated({"targets.hand.L.level": 1}).targets["hand.L"].level == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("profil: robot", "did you mean profile"),
        ("profile: robt", "one of avatar, robot"),
        ("balance: {margin: 3}", "from 0.002 to 0.2"),
        ("balance: {margin: .nan}", "a number"),
        ("balance: {steps: 1}", "true or false"),
        ("balance: 3", "unknown setting"),
        ("targets: {hand: {level: 1.5}}", "whole number"),
        ("targets: {hand: {position_weights: [1, 1]}}", "1 or 3 values"),
        ("profile: robot\nprofile: avatar", "given twice"),
        ("profile: [", "not valid YAML"),
        ("- profile", "name: value"),
    ],
)
def test_a_bad_setting_gives_one_line_with_the_cause(tmp_path, text, cause):
    with pytest.raises(IkError, match=cause) as error:
        loaded(tmp_path, text)
    assert "\n" not in str(error.value)


def test_the_shipped_example_works():
    settings = Settings.load(Path(__file__).parents[1] / "config/example.yaml")
    model = Pipeline(Model.load(settings.robot, settings.model), settings).model
    assert model.joint_index("lumbar_twist") not in model.limits.free


def section(node, lock=0.5):
    return f"{node}: {{ros__parameters: {{model: {{joints: {{left_elbow: {{lock: {lock}}}}}}}}}}}\n"


OTHERS = "controller_manager: {ros__parameters: {update_rate: 200, robot: ur5, axes: [0, 1]}}\n"
TWO_ROBOTS = section("/a/ik_node") + section("/b/ik_node", 1.5) + "/**: {ros__parameters: {profile: robot}}\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (section("g1_teleop"), "left_elbow.lock for the node /g1_teleop"),
        (section("my_ik_node"), "for the node /my_ik_node"),
        (section("ik_node") + section("ik_nod", 1), "for the node /ik_nod:"),
        (section("/**") + "teleop: {ros__parameters: {profile: robot}}", "profile for the node /teleop"),
        (OTHERS, "for the node /controller_manager"),
        (TWO_ROBOTS, "/a/ik_node and /b/ik_node"),
        (section("/a/**") + section("/b/**", 1), r"/a/\*\* and /b/\*\*"),
        (section("/**") + section("ik_node", 1), "left_elbow.lock is given twice"),
        (section("/ik_node") + section("ik_node", 1), "left_elbow.lock is given twice"),
        ("model.joints.left_elbow.lock: 1\nmodel: {joints: {left_elbow: {lock: 2}}}", "left_elbow.lock is given twice"),
        ("model.joints.left_elbow.lock: 1\n" + section("ik_node"), "left_elbow.lock is given twice"),
        ("ik_node: {ros_parameters: {profile: robot}}", "unknown setting 'ik_node.ros_parameters.profile'"),
        ("colision: {}", "unknown setting 'colision'"),
        ("collision: {obstacles: {table: {}}}", "obstacles.table is empty"),
        ("model:\n  joints:\n    left_elbow:\n", "left_elbow is empty"),
        ("collision.obstacles.post: {size: [1, 1, 1], shape: capsule}", "post.size is for the shape box, not capsule"),
        ("rig.surfaces.post: {radius: 0.2}", "post.radius is for the shape capsule, not box"),
        ("rig.chains.arm: {end: hand, twist: 1}", "arm.twist is for the solver spline"),
        ("rig: {root_bounds: [1, 1, 1]}", "root_bounds is for the root bounded"),
    ],
)
def test_a_key_that_would_be_dropped_is_refused_by_name(tmp_path, text, cause):
    with pytest.raises(IkError, match=cause):
        loaded(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [
        section("ik_node") + OTHERS,
        section("/lab/ik_node") + OTHERS + "/**: {ros__parameters: {use_sim_time: true}}",
        section("/**") + section("/**/ik_node"),
        section("/*/ik_node") + "balance:\ncollision: {obstacles: {}}",
    ],
)
def test_other_nodes_sections_and_bare_headings_are_no_fault(tmp_path, text):
    assert loaded(tmp_path, text).model.joints["left_elbow"].lock == 0.5


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16"])
def test_a_settings_file_may_be_saved_by_windows(tmp_path, encoding):
    (tmp_path / "settings.yaml").write_text("balance.margin: 0.03  # ±3 cm\r\n", encoding)
    assert Settings.load(tmp_path / "settings.yaml").balance.margin == 0.03


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("collision.obstacles.a: {position: [700, 0, 350], size: [800, 900, 700]}", "millimetres"),
        ("collision.obstacles.a: {size: [80, 90, 70]}", "centimetres"),
        ("collision.obstacles.a: {size: [1200, 800, 5]}", "millimetres"),
        ("collision.obstacles.a: {shape: plane, position: [0, 0, 75]}", "centimetres"),
        ("rig.surfaces.a: {shape: capsule, radius: 25}", "millimetres"),
        ("collision.obstacles.a: {turn: [0, 0, 90]}", "radians"),
        ("collision.margin: 6", "metres"),
        ("model.anatomy.soles.left: [120, 40, -50, -60, 40, -50, -60, -40, -50]", "metres"),
    ],
)
def test_a_shape_in_other_units_is_refused_with_the_unit(tmp_path, text, unit):
    with pytest.raises(IkError, match=unit):
        loaded(tmp_path, text)


def test_a_halls_floor_and_far_wall_are_no_fault(tmp_path):
    text = "collision.obstacles: {floor: {size: [200, 200, 1]}, wall: {position: [100, 0, 6], size: [0.3, 200, 12]}}"
    assert loaded(tmp_path, text).collision.obstacles["wall"].size == (0.3, 200, 12)


@pytest.fixture
def launched(tmp_path, capsys):
    """The parameters that a launch file would give its nodes, or its error."""

    def launched(text, *options):
        (tmp_path / "settings.yaml").write_text(text)
        failed = main(["urdf", "--json", f"--settings={tmp_path / 'settings.yaml'}", *options])
        printed = capsys.readouterr()
        return printed.err if failed else json.loads(printed.out)["parameters"]

    return launched


def test_a_launch_files_namespace_chooses_among_robots(launched):
    assert launched(TWO_ROBOTS, "--namespace=b")["model.joints.left_elbow.lock"] == 1.5
    assert launched(TWO_ROBOTS, "--namespace=/a")["profile"] == "robot"
    assert "not for /c/ik_node" in launched(TWO_ROBOTS, "--namespace=c")
    assert "not for /b/ik_node" in launched(section("/a/ik_node"), "--namespace=b")
    assert launched(section("ik_node"), "--namespace=b")["model.joints.left_elbow.lock"] == 0.5


def test_the_bundled_robots_hands_are_a_default_for_no_other_model(launched, tmp_path, robot):
    (tmp_path / "own.urdf").write_text(robot.tree.description.portable_xml())
    defaults, own = f"--defaults={Path(__file__).parents[1] / 'config/manipulate.yaml'}", f"robot: {tmp_path}/own.urdf"
    assert launched("robot: robot", defaults)["model.xacro.hands"] == "true"
    assert launched(own, defaults)["source.name"] == "webxr"
    assert "model.xacro.hands is not used" in launched(own + "\nmodel.xacro.hands: true", defaults)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Settings(profile="robbot"), "setting profile must be one of avatar, robot, policy, not 'robbot'"),
        (lambda: replace(Settings(), hand_speed=math.nan), "setting hand_speed must be a number"),
        (lambda: Settings(seated="no"), "setting seated must be true or false"),
        (lambda: Settings(node=NodeSettings(rate=0)), "setting node.rate must be a number from 1"),
        (lambda: Settings(balance={"margn": 0.1}), "unknown setting 'balance.margn'"),
        (lambda: Settings(balance=0.1), "unknown setting 'balance'"),
        (lambda: Settings(collision=CollisionSettings(obstacles={"a": Obstacle(radius=2)})), "for the shape capsule"),
        (lambda: Model.load("robot", ModelSettings(speed=-1)), "setting model.speed must be"),
    ],
)
def test_settings_built_in_python_are_checked_as_a_files_are(build, message):
    with pytest.raises(SettingsError, match=message):
        build()


def test_paths_arrays_and_nested_mappings_mean_what_they_do_in_a_file(tmp_path):
    obstacles = {"a": Obstacle(position=np.array([1, 2, 3]))}
    built = Settings(Path("a.urdf"), node={"rate": np.float32(50)}, collision=CollisionSettings(obstacles=obstacles))
    assert built == loaded(tmp_path, "{robot: a.urdf, node.rate: 50, collision.obstacles.a.position: [1, 2, 3]}")
