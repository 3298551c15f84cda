"""teleop.launch.py, with all of its arguments, following the built-in performer or a recording."""

import subprocess
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from ament_index_python.packages import get_package_prefix
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction, SetLaunchConfiguration
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

CHOICES = ("robot", "profile", "params_file", "source", "axes", "input", "layer", "simulated", "use_sim_time")
PREFIX = "beside/"  # of the second model's frames, as both have a `pelvis`


def generate_launch_description() -> LaunchDescription:
    beside = "Whether the bundled robot follows too, when no model, input or settings are chosen."
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "input", default_value="", description="A tracker table, a capture or a bag to play."
            ),
            DeclareLaunchArgument("trackers", default_value="", description="Take only these from it: A,B,..."),
            DeclareLaunchArgument("layer", default_value="", description="An authored motion to play under it."),
            DeclareLaunchArgument("beside", default_value="true", choices=["true", "false"], description=beside),
            SetLaunchConfiguration("played", "true"),
            OpaqueFunction(function=robot_beside),
            IncludeLaunchDescription(PythonLaunchDescriptionSource(str(Path(__file__).with_name("teleop.launch.py")))),
        ]
    )


def robot_beside(context: LaunchContext) -> list[Action]:
    """A second solver, in the namespace `beside`, on the same trackers."""
    given = context.launch_configurations
    if given["beside"] == "false" or any(map(given.get, CHOICES)):
        return []
    command = Path(get_package_prefix("ik_node"), "lib", "ik_node", "ik-node")
    robot = ElementTree.fromstring(subprocess.check_output([command, "urdf", "--robot", "robot"]))
    for path, key in (("link", "name"), ("joint/parent", "link"), ("joint/child", "link")):
        for element in robot.findall(path):
            element.set(key, PREFIX + element.attrib[key])
    outer = PurePosixPath("/", given.get("namespace", ""))
    urdf = ParameterValue(ElementTree.tostring(robot, encoding="unicode"), value_type=str)
    namespace, world = str(outer / "beside"), f"{PREFIX}world"
    return [
        SetLaunchConfiguration("layout", "demo.rviz"),
        Node(
            package="ik_node",
            executable="ik_node",
            namespace=namespace,
            parameters=[{"node.world_frame": world}],
            remappings=[("trackers", str(outer / "trackers"))],
        ),
        Node(
            package="robot_state_publisher",
            executable="robot_state_publisher",
            namespace=namespace,
            parameters=[{"robot_description": urdf, "publish_frequency": 1000.0}],
            ros_arguments=["--log-level", "kdl_parser:=error"],
        ),
        Node(
            package="tf2_ros",
            executable="static_transform_publisher",
            namespace=namespace,
            arguments=["--y", "1.4", "--frame-id", "world", "--child-frame-id", world],
        ),
    ]
