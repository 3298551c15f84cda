"""The solver, robot_state_publisher and RViz, following the built-in performer or a recording."""

from launch import LaunchContext, LaunchDescription
from launch.action import Action
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from ik_node.ros.launching import Launcher, shared_arguments


def nodes(context: LaunchContext) -> list[Action]:
    launcher = Launcher(context)
    playing = {"input": launcher.arguments["input"], "frame": launcher.settings.node.world_frame}
    return [*launcher.solver_and_display(), launcher.node("ik_node", "player", playing)]


def generate_launch_description() -> LaunchDescription:
    recording = DeclareLaunchArgument("input", default_value="", description="A tracker table to play instead.")
    return LaunchDescription([*shared_arguments(), recording, OpaqueFunction(function=nodes)])
