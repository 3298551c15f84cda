"""Pose a model by hand in RViz. It takes teleop.launch.py's arguments."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription, SetLaunchConfiguration
from launch.launch_description_sources import PythonLaunchDescriptionSource


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            SetLaunchConfiguration(
                "defaults", str(Path(get_package_share_directory("ik_node"), "config", "pose.yaml"))
            ),
            SetLaunchConfiguration("layout", "pose.rviz"),
            IncludeLaunchDescription(PythonLaunchDescriptionSource(str(Path(__file__).with_name("teleop.launch.py")))),
        ]
    )
