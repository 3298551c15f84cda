"""teleop.launch.py, with all of its arguments, following the built-in performer or a recording."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, Shutdown
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue


def generate_launch_description() -> LaunchDescription:
    parameters = {
        "input": ParameterValue(LaunchConfiguration("input"), value_type=str),
        "use_sim_time": LaunchConfiguration("use_sim_time"),
    }
    return LaunchDescription(
        [
            DeclareLaunchArgument("input", default_value="", description="A tracker table to play instead."),
            IncludeLaunchDescription(PythonLaunchDescriptionSource(str(Path(__file__).with_name("teleop.launch.py")))),
            Node(
                package="ik_node",
                executable="ik_node_player",
                namespace=LaunchConfiguration("namespace"),
                parameters=[parameters],
                output="screen",
                on_exit=Shutdown(),
            ),
        ]
    )
