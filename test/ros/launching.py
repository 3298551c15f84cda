from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch_pytest.actions import ReadyToTest

SHARE = Path(get_package_share_directory("ik_node"))


def including(name, **arguments):
    source = str(SHARE / f"launch/{name}.launch.py")
    return LaunchDescription(
        [IncludeLaunchDescription(source, launch_arguments={"rviz": "false", **arguments}.items()), ReadyToTest()]
    )
