import subprocess
from pathlib import Path

import launch_pytest
import numpy as np
import pytest
from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch_pytest.actions import ReadyToTest
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from test.actor import HANDS_AHEAD, Actor, avatar_of

SHARE = Path(get_package_share_directory("ik_node"))


def including(name, **arguments):
    source = str(SHARE / f"launch/{name}.launch.py")
    return LaunchDescription(
        [IncludeLaunchDescription(source, launch_arguments={"rviz": "false", **arguments}.items()), ReadyToTest()]
    )


@launch_pytest.fixture
def demo(namespace):
    return including("demo", namespace=namespace, robot="robot", profile="robot")


@launch_pytest.fixture
def teleop(namespace):
    return including("teleop", namespace=namespace, params_file=str(SHARE / "config/example.yaml"), calibration="exact")


@pytest.mark.launch(fixture=demo)
def test_the_demo_moves_a_body_with_transforms_markers_and_diagnostics(probe, robot):
    markers = probe.record(MarkerArray, "ik_node/markers")
    description = probe.record(
        String, "robot_description", QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    )
    probe.until(
        lambda: probe.says("trackers") == "3 tracked" and markers and description and "left_hand" in probe.transforms
    )
    probe.until(lambda: probe.position(robot, "right_hand")[2] > 1.25 and probe.position(robot, "left_hand")[2] < 0.85)
    last = probe.joint_states[-1]
    assert tuple(last.name) == robot.joint_names and 0.1 < np.abs(last.velocity).max() <= 10.001
    assert probe.transforms["pelvis"][0] == "world" and "xacro:" not in description[0].data
    assert {marker.ns for marker in markers[-1].markers if marker.points} == {
        "trackers",
        "targets",
        "residuals",
        "centre_of_mass",
        "support",
    }


@pytest.mark.launch(fixture=teleop)
def test_teleop_follows_best_effort_trackers_on_their_own_topics_with_its_params_file(probe):
    poses = Actor(1.68).poses(HANDS_AHEAD | {"x": 0.5}, ("head", "left_hand", "right_hand"))
    probe.until(
        probe.is_at(avatar_of(1.68), "left_hand", poses["left_hand"]),
        lambda: [probe.send_pose(f"trackers/{role}", pose) for role, pose in poses.items()],
    )
    assert probe.joint_states[-1].position[probe.joint_states[-1].name.index("lumbar_twist")] == 0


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
