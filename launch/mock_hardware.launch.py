"""An example: the bundled robot's upper body on ros2_control's mock hardware. Call ik_node/engage to move it."""

import subprocess
from pathlib import Path
from xml.etree import ElementTree

from ament_index_python.packages import get_package_prefix, get_package_share_directory
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction, SetLaunchConfiguration
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

CONFIG = Path(get_package_share_directory("ik_node"), "config")
CONTROLLERS = {"array": "forward_controller", "trajectory": "trajectory_controller"}


def generate_launch_description() -> LaunchDescription:
    message = DeclareLaunchArgument("message", default_value="array", choices=list(CONTROLLERS))
    lag = DeclareLaunchArgument(
        "lag", default_value="0.0", description="Radians by which each joint misses its command."
    )
    return LaunchDescription([message, lag, OpaqueFunction(function=nodes)])


def nodes(context: LaunchContext) -> list[Action]:
    message, namespace = context.launch_configurations["message"], context.launch_configurations.get("namespace", "")
    controllers = str(CONFIG / "mock_controllers.yaml")
    description = {
        "robot_description": ParameterValue(
            urdf_with_mock_hardware(float(context.launch_configurations["lag"])), value_type=str
        )
    }
    demo = PythonLaunchDescriptionSource(str(Path(__file__).with_name("demo.launch.py")))
    return [
        # These three stand for a robot's own bringup.
        Node(
            package="robot_state_publisher",
            executable="robot_state_publisher",
            namespace=namespace,
            parameters=[description],
            ros_arguments=["--log-level", "kdl_parser:=error"],
        ),
        Node(
            package="controller_manager",
            executable="ros2_control_node",
            namespace=namespace,
            parameters=[controllers],
            remappings=[("~/robot_description", "robot_description")],
        ),
        Node(
            package="controller_manager",
            executable="spawner",
            namespace=namespace,
            arguments=["joint_state_broadcaster", CONTROLLERS[message], "--param-file", controllers],
        ),
        SetLaunchConfiguration("defaults", str(CONFIG / "mock_hardware.yaml")),
        IncludeLaunchDescription(
            demo, launch_arguments={"params_file": str(CONFIG / f"command_{message}.yaml")}.items()
        ),
    ]


def urdf_with_mock_hardware(lag: float) -> str:
    command = Path(get_package_prefix("ik_node"), "lib", "ik_node", "ik-node")
    robot = ElementTree.fromstring(subprocess.check_output([command, "urdf", "--robot", "robot"]))
    control = ElementTree.SubElement(robot, "ros2_control", name="mock", type="system")
    hardware = ElementTree.SubElement(control, "hardware")
    ElementTree.SubElement(hardware, "plugin").text = "mock_components/GenericSystem"
    ElementTree.SubElement(hardware, "param", name="position_state_following_offset").text = str(lag)
    for joint in robot.findall("joint[@type='revolute']"):
        interfaces = ElementTree.SubElement(control, "joint", name=joint.attrib["name"])
        ElementTree.SubElement(interfaces, "command_interface", name="position")
        state = ElementTree.SubElement(interfaces, "state_interface", name="position")
        ElementTree.SubElement(state, "param", name="initial_value").text = "0.0"
    return ElementTree.tostring(robot, encoding="unicode")
