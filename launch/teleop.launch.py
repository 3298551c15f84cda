"""The solver, robot_state_publisher and RViz, waiting for your trackers."""

from launch import LaunchContext, LaunchDescription
from launch.action import Action
from launch.actions import OpaqueFunction

from ik_node.ros.launching import Launcher, shared_arguments


def nodes(context: LaunchContext) -> list[Action]:
    return Launcher(context).solver_and_display()


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*shared_arguments(), OpaqueFunction(function=nodes)])
