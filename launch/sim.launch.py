"""teleop.launch.py, with all of its arguments, driving a robot in MuJoCo."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, SetLaunchConfiguration
from launch.conditions import IfCondition, UnlessCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration


def generate_launch_description() -> LaunchDescription:
    demo, teleop = (
        PythonLaunchDescriptionSource(str(Path(__file__).with_name(f"{name}.launch.py"))) for name in ("demo", "teleop")
    )
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "mjcf", default_value="", description="A MuJoCo model. By default one is made from the URDF."
            ),
            DeclareLaunchArgument("policy", default_value="", description="TWIST2's ONNX file, to balance a G1."),
            DeclareLaunchArgument("performer", default_value="true", description="False waits for your own trackers."),
            SetLaunchConfiguration("simulated", "true"),
            SetLaunchConfiguration("use_sim_time", "true"),
            IncludeLaunchDescription(demo, condition=IfCondition(LaunchConfiguration("performer"))),
            IncludeLaunchDescription(teleop, condition=UnlessCondition(LaunchConfiguration("performer"))),
        ]
    )
