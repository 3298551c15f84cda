"""What the launch files share: their arguments, and the solver with its display."""

from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch import Action, LaunchContext
from launch.actions import DeclareLaunchArgument
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from ik_node.errors import IkError
from ik_node.model.model import Model
from ik_node.settings import Settings, read_settings

_SETTING_ARGUMENTS = {
    "robot": "A URDF or xacro file, or a bundled model: avatar (the default) or robot.",
    "profile": "avatar (the default) or robot.",
    "calibration": "auto (the default), t-pose, exact, or a saved calibration.",
    "axes": "Of the incoming poses: ros (the default), openxr or unity.",
}


def shared_arguments() -> list[Action]:
    """Those that are also settings override `params_file` when they are given."""
    return [
        *(DeclareLaunchArgument(name, default_value="", description=text) for name, text in _SETTING_ARGUMENTS.items()),
        DeclareLaunchArgument("params_file", default_value="", description="Settings, as YAML."),
        DeclareLaunchArgument("rviz", default_value="true", description="Whether to open RViz."),
        DeclareLaunchArgument("namespace", default_value="", description="For every node and topic."),
        DeclareLaunchArgument("use_sim_time", default_value="false", description="Whether to follow /clock."),
    ]


class Launcher:
    """Reads the settings and the model first, so that a mistake gives one message before anything starts."""

    def __init__(self, context: LaunchContext) -> None:
        self.arguments = context.launch_configurations
        self._values = read_settings(self.arguments["params_file"]) if self.arguments["params_file"] else {}
        self._values |= {name: self.arguments[name] for name in _SETTING_ARGUMENTS if self.arguments[name]}
        self._values["robot"] = self._values.get("robot") or "avatar"
        self.settings = Settings().updated(self._values)
        self._model = Model.load(self.settings.robot, self.settings.model)

    def solver_and_display(self) -> list[Action]:
        description = {"robot_description": self._model.tree.description.portable_xml(), "publish_frequency": 1000.0}
        nodes = [
            self.node("ik_node", "ik_node", self._values),
            self.node("robot_state_publisher", "robot_state_publisher", description),
        ]
        if self._flag("rviz"):
            layout = Path(get_package_share_directory("ik_node"), "config", "ik_node.rviz")
            nodes.append(self.node("rviz2", "rviz2", {}, arguments=["-d", str(layout), "-f", self.settings.node.world_frame]))
        return nodes

    def node(self, package: str, executable: str, parameters: dict[str, Any], **options: Any) -> Node:
        typed = {name: _typed(value) for name, value in parameters.items()}
        return Node(
            package=package,
            executable=executable,
            namespace=self.arguments["namespace"] or None,
            parameters=[typed | {"use_sim_time": self._flag("use_sim_time")}],
            output="screen" if package == "ik_node" else "log",
            on_exit=_stop_if_failed if package == "ik_node" else None,
            **options,
        )

    def _flag(self, name: str) -> bool:
        text = self.arguments[name].lower()
        if text not in ("true", "false", "1", "0"):
            raise IkError(f"{name}:= must be true or false, not {text!r}")
        return text in ("true", "1")


def _typed(value: Any) -> Any:
    """Launch would read text as YAML, and refuses a list that mixes 1 with 0.5."""
    if isinstance(value, list):
        return [item if isinstance(item, str) else float(item) for item in value]
    return ParameterValue(value, value_type=str) if isinstance(value, str) else value


def _stop_if_failed(event: ProcessExited, context: LaunchContext) -> None:
    if event.returncode and not context.is_shutdown:
        raise IkError(f"{event.process_name} has stopped")  # which gives `ros2 launch` a non-zero exit
