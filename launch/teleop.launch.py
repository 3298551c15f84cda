"""The solver, robot_state_publisher and RViz, waiting for your trackers."""

import json
import os
import re
import subprocess
from pathlib import Path, PurePosixPath
from typing import Any

import yaml
from ament_index_python.packages import get_package_prefix, get_package_share_directory
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction
from launch.events.process import ProcessExited
from launch.logging import launch_config
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

# These override params_file when they are given.
SETTINGS = {
    "robot": "A URDF, xacro, MJCF, glTF or VRM file, or a bundled model: avatar (the default) or robot.",
    "profile": "avatar (the default), robot or policy.",
    "calibration": "auto (the default), t-pose, exact, or a saved calibration.",
    "axes": "Of the incoming poses: ros (the default), openxr or unity.",
    "source": "Live trackers: webxr, vmc, steamvr or pico. By default, poses come from topics.",
    "listen": "The address that the source listens on. 0.0.0.0 opens it to the network.",
    "camera": "An Image or CompressedImage topic, to show in the headset and to record.",
    "task": "What the operator is to do in each episode, in words.",
}
BOOLEAN = ["true", "false", "True", "False"]
QUIET_KDL = ["--log-level", "kdl_parser:=error"]  # it warns that it drops the root's inertia, which TF has no use for


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *(DeclareLaunchArgument(name, default_value="", description=text) for name, text in SETTINGS.items()),
            DeclareLaunchArgument("params_file", default_value="", description="Settings, as YAML."),
            DeclareLaunchArgument("rviz", default_value="true", choices=BOOLEAN, description="Whether to open RViz."),
            DeclareLaunchArgument("namespace", default_value="", description="For every node and topic."),
            DeclareLaunchArgument(
                "use_sim_time",
                default_value="",
                choices=["", *BOOLEAN],
                description="Follow /clock. False, unless params_file says so.",
            ),
            OpaqueFunction(function=nodes),
        ]
    )


def nodes(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    model = describe(given)
    is_sim_time = (given["use_sim_time"] or str(model["parameters"].get("use_sim_time"))).lower() == "true"

    def node(package: str, name: str, parameters: dict[str, Any], **options: Any) -> Node:
        parameters = parameters | {"use_sim_time": is_sim_time}
        typed = {key: keep_type(value) for key, value in parameters.items()}
        return Node(
            package=package, executable=name, namespace=given["namespace"] or None, parameters=[typed], **options
        )

    if "recorded" in given:
        model["parameters"].setdefault("command.take", f"{given['recorded'].rstrip('/')}.take")
    ours = ["ik_node", "ik_node_simulator"] if "simulated" in given else ["ik_node"]
    ours += [given["adapter"]] if given.get("adapter") else []
    if has_source := model["parameters"].get("source.name", "none") != "none":
        ours.append("ik_node_bridge")
    started = [node("ik_node", name, model["parameters"], output="screen", on_exit=stop_if_failed) for name in ours]
    if "played" in given and not has_source:
        played = model["parameters"] | {"input": given["input"]}
        started.append(node("ik_node", "ik_node_player", played, output="screen", on_exit=stop_if_failed))
    if "recorded" in given:
        started.append(recorder(given, model["topics"], is_sim_time))
    if "simulated" in given or "adapter" in given or not model["is_commanding"]:  # a real robot's bringup has its own
        description = {"robot_description": model["urdf"], "publish_frequency": 1000.0, "frame_prefix": model["prefix"]}
        started.append(node("robot_state_publisher", "robot_state_publisher", description, ros_arguments=QUIET_KDL))
    if given["rviz"].lower() == "true":
        layout = rviz_layout(given.get("layout", "ik_node.rviz"), model)
        started.append(node("rviz2", "rviz2", {}, arguments=["-d", str(layout), "-f", model["frame"]]))
    return started


def rviz_layout(name: str, model: dict[str, Any]) -> Path:
    """A copy beside the launch's log. A view that has a target frame is made to follow this model's base link."""
    layout = yaml.safe_load(Path(get_package_share_directory("ik_node"), "config", name).read_text())
    for display in layout["Visualization Manager"]["Displays"]:
        if display.get("Description Topic", {}).get("Value") == "robot_description":
            display["TF Prefix"] = model["prefix"].rstrip("/")
    view = layout["Visualization Manager"]["Views"]["Current"]
    if "Target Frame" in view:
        view["Target Frame"] = model["base_link"]
        view["Focal Point"]["Z"] -= model["base_height"]
    copy = Path(launch_config.log_dir, name)
    copy.write_text(yaml.safe_dump(layout))
    return copy


def recorder(given: dict[str, str], commands: list[str], is_sim_time: bool) -> ExecuteProcess:
    topics = ["trackers", "joy", "joint_states", "cmd_vel", "ik_node/reference", "ik_node/state", *commands]
    names = [str(PurePosixPath("/", given["namespace"], topic)) for topic in topics]
    clock = ["--use-sim-time"] if is_sim_time else []
    # Humble takes a list of topics only without --topics, and Lyrical only with it. Every release takes --regex.
    chosen = ["--regex", f"^({'|'.join(map(re.escape, names))})$"]
    command = ["ros2", "bag", "record", *clock, "--storage", "mcap", "--output", given["recorded"], *chosen]
    return ExecuteProcess(cmd=command, name="recorder", output="screen")  # if it fails, the robot carries on


def describe(given: dict[str, str]) -> dict[str, Any]:
    """In a process of its own, because ik_node's libraries may be in another Python than launch's."""
    options = [f"--{name}={given[name]}" for name in SETTINGS if given[name]]
    options += [f"--settings={given['params_file']}"] if given["params_file"] else []
    options += [f"--set={setting}" for setting in given.get("assignments", "").split()]
    options += [f"--namespace={given['namespace']}"]
    options += [f"--defaults={file}" for file in given.get("defaults", "").split(os.pathsep) if file]
    options += [f"--simulate={given['mjcf']}"] if "simulated" in given else []
    options += [f"--policy={given['policy']}"] if "simulated" in given and given.get("policy") else []
    options += [
        f"--{name}={given[name]}" for name in ("input", "trackers", "layer") if "played" in given and given[name]
    ]
    command = Path(get_package_prefix("ik_node"), "lib", "ik_node", "ik-node")
    run = subprocess.run([command, "urdf", "--json", *options], capture_output=True, text=True)
    if run.returncode:
        raise RuntimeError(run.stderr.strip().splitlines()[-1])
    return dict(json.loads(run.stdout))


def keep_type(value: Any) -> Any:
    """Launch would read text as YAML, and refuses a list that mixes 1 with 0.5."""
    if isinstance(value, list):
        return [item if isinstance(item, str) else float(item) for item in value]
    return ParameterValue(value, value_type=str) if isinstance(value, str) else value


def stop_if_failed(event: ProcessExited, context: LaunchContext) -> None:
    if event.returncode and not context.is_shutdown:
        raise RuntimeError(f"{event.process_name} has stopped")
