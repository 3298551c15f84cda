import runpy
import shlex
import subprocess

import launch_pytest
import numpy as np
import pytest
import yaml
from launch.launch_description_sources import get_launch_description_from_python_launch_file
from nav_msgs.msg import Odometry
from rcl_interfaces.msg import Log
from rclpy.qos import QoSProfile
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from ik_node.ros.qos import LATCHED
from test.actor import HANDS_AHEAD, Actor, avatar_of
from test.figures import write_figure
from test.ros.launching import SHARE, including
from test.test_docs import commands


@launch_pytest.fixture
def demo(namespace):
    return including("demo", namespace=namespace, robot="robot", profile="robot")


@launch_pytest.fixture
def teleop(namespace):
    return including("teleop", namespace=namespace, params_file=str(SHARE / "config/example.yaml"), calibration="exact")


@pytest.mark.launch(fixture=demo)
def test_the_demo_moves_a_body_with_transforms_markers_and_diagnostics(probe, robot):
    markers, odometry = probe.record(MarkerArray, "ik_node/markers"), probe.record(Odometry, "ik_node/odometry")
    capsules = probe.record(MarkerArray, "ik_node/collision_markers", LATCHED)
    description = probe.record(String, "robot_description", LATCHED)
    probe.until(
        lambda: probe.says("trackers") == "3 tracked" and markers and description and "left_hand" in probe.transforms
    )
    probe.until(lambda: probe.position(robot, "right_hand")[2] - probe.position(robot, "left_hand")[2] > 0.15)
    assert odometry[-1].child_frame_id == "pelvis" and odometry[-1].pose.pose.position.z > 0.6
    assert "left_forearm" in {marker.header.frame_id for marker in capsules[0].markers}
    last = probe.joint_states[-1]
    assert tuple(last.name) == robot.joint_names and 0.1 < np.abs(last.velocity).max() <= 10.001
    assert probe.transforms["pelvis"][0] == "world" and "xacro:" not in description[0].data
    assert {marker.ns for marker in markers[-1].markers if marker.points} == {
        "trackers",
        "tracker_axes",
        "targets",
        "residuals",
        "centre_of_mass",
        "support",
    }
    (balls,) = (marker for marker in markers[-1].markers if marker.ns == "trackers")
    names = {marker.text: marker.pose.position for marker in markers[-1].markers if marker.text}
    assert balls.color.r > balls.color.b > 2 * balls.color.g and len(balls.points) == 3  # pink
    assert names.keys() == {"head", "left_hand", "right_hand"} and names["left_hand"].y > names["right_hand"].y


@pytest.mark.parametrize("layout", ["ik_node.rviz", "demo.rviz", "pose.rviz"])
def test_rviz_follows_the_base_at_the_same_height_but_holds_still_for_posing(layout):
    launch = runpy.run_path(str(SHARE / "launch/teleop.launch.py"))
    written = launch["rviz_layout"](layout, {"base_link": "hips", "base_height": 0.7, "prefix": ""})
    view = yaml.safe_load(written.read_text())["Visualization Manager"]["Views"]["Current"]
    assert view.get("Target Frame") == (None if layout == "pose.rviz" else "hips")
    assert 0.8 < view["Focal Point"]["Z"] + 0.7 * ("Target Frame" in view) < 1.1


@pytest.mark.launch(fixture=teleop)
def test_teleop_follows_best_effort_trackers_on_their_own_topics_with_its_params_file(probe):
    poses = Actor(1.68).poses(HANDS_AHEAD | {"x": 0.5}, ("head", "left_hand", "right_hand"))
    probe.until(
        probe.is_at(avatar_of(1.68), "left_hand", poses["left_hand"]),
        lambda: [probe.send_pose(f"trackers/{role}", pose) for role, pose in poses.items()],
    )
    assert probe.joint_states[-1].position[probe.joint_states[-1].name.index("lumbar_twist")] == 0


@launch_pytest.fixture
def plain_demo(namespace):
    return including("demo", namespace=namespace)


@pytest.mark.launch(fixture=plain_demo)
@pytest.mark.slow
def test_in_the_plain_demo_a_robot_crouches_beside_the_avatar_and_nothing_warns(probe, namespace):
    log, robot = (
        probe.record(Log, "/rosout", QoSProfile(depth=1000, durability=LATCHED.durability)),
        probe.record(Odometry, "beside/ik_node/odometry"),
    )
    avatar = probe.record(Odometry, "ik_node/odometry")
    probe.until(lambda: robot and avatar and max(each[-1].pose.pose.position.z for each in (robot, avatar)) < 0.6)
    assert probe.transforms["beside/pelvis"][0] == "beside/world" and probe.transforms["pelvis"][0] == "world"
    assert [entry.msg for entry in log if entry.level >= 30 and namespace.strip("/") in entry.name] == []


def test_a_bad_robot_stops_the_launch_with_its_cause():
    run = subprocess.run(
        ["ros2", "launch", "ik_node", "demo.launch.py", "robot:=gone.urdf"], capture_output=True, text=True
    )
    assert run.returncode != 0 and "no robot file 'gone.urdf'" in run.stdout + run.stderr


def test_the_command_is_on_the_path_of_a_sourced_workspace():
    assert (
        "left_hand"
        in subprocess.run(["ik-node", "inspect", "robot"], capture_output=True, text=True, check=True).stdout
    )


@launch_pytest.fixture
def character(namespace, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return including("demo", namespace=namespace, robot=str(write_figure(tmp_path / "my avatar.vrm", vrm=0)))


@pytest.mark.launch(fixture=character)
@pytest.mark.slow
def test_a_vrm_is_converted_for_rviz_and_moves(probe):
    description = probe.record(String, "robot_description", LATCHED)
    probe.until(lambda: probe.says("trackers") == "3 tracked" and description and "LeftIndex1" in probe.transforms)
    assert ".obj" in description[0].data and probe.transforms["Hips"][0] == "world"


@pytest.mark.parametrize("line", commands("ros2 launch ik_node"))
def test_the_manuals_launch_commands_name_real_files_and_arguments(line):
    name, *arguments = shlex.split(line, comments=True)[3:]
    declared = get_launch_description_from_python_launch_file(str(SHARE / "launch" / name)).get_launch_arguments()
    choices = {argument.name: argument.choices for argument in declared}
    for key, value in (argument.split(":=") for argument in arguments):
        assert value in (choices[key] or [value])
