"""teleop.launch.py, with all of its arguments, following the built-in performer or a recording."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, SetLaunchConfiguration
from launch.launch_description_sources import PythonLaunchDescriptionSource


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "input", default_value="", description="A tracker table, a BVH file or a bag to play."
            ),
            DeclareLaunchArgument("trackers", default_value="", description="Take only these from it: A,B,..."),
            DeclareLaunchArgument("layer", default_value="", description="An authored motion to play under it."),
            SetLaunchConfiguration("played", "true"),
            IncludeLaunchDescription(PythonLaunchDescriptionSource(str(Path(__file__).with_name("teleop.launch.py")))),
        ]
    )
