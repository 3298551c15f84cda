"""manipulate.launch.py, with all of its arguments, for a simulated robot at a table, or with walk:=true in a room."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription, SetLaunchConfiguration
from launch.launch_description_sources import PythonLaunchDescriptionSource


def generate_launch_description() -> LaunchDescription:
    manipulate = PythonLaunchDescriptionSource(str(Path(__file__).with_name("manipulate.launch.py")))
    return LaunchDescription(
        [
            SetLaunchConfiguration("hardware", "sim"),
            SetLaunchConfiguration("scene", "practice.yaml"),
            IncludeLaunchDescription(manipulate),
        ]
    )
