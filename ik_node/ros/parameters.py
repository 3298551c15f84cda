"""Settings as ROS parameters."""

import os
import sys
from array import array
from collections.abc import Iterable
from itertools import pairwise
from operator import attrgetter
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from ik_node import schema
from ik_node.config.settings import Settings, is_setting
from ik_node.formats.read.parameter_file import ROS_OWN, ParameterFile
from ik_node.formats.yaml_file import LARGEST_FILE


def check_parameter_files(node: Node) -> None:
    """Refuses what ROS would silently drop from a --params-file: a section for another node, or a repeated key."""
    for option, file in pairwise(sys.argv):
        if option == "--params-file" and os.path.getsize(file) <= LARGEST_FILE:
            ParameterFile(Path(file)).check_reaches(node.get_fully_qualified_name(), is_setting)


def declare_settings(node: Node, besides: tuple[str, ...] = ()) -> Settings:
    """The settings in the node's parameter overrides, other than `besides`. Declares each as a parameter."""
    given = [each for each in node.get_parameters_by_prefix("").values() if each.name not in besides]
    settings = Settings().updated(setting_values(given))
    for name, field in schema.describe(Settings):
        if schema.ANY_NAME not in name:
            if node.has_parameter(name):
                node.undeclare_parameter(name)
            descriptor = ParameterDescriptor(description=field.metadata["meaning"], read_only=name != "episodes.task")
            if (value := attrgetter(name)(settings)) not in ((), None):  # ROS can hold neither
                value = list(value) if isinstance(value, tuple) else value
                node.declare_parameter(name, value, descriptor, ignore_override=True)
    return settings


def setting_values(parameters: Iterable[Parameter]) -> dict[str, Any]:
    """The parameters as plain Python values by dotted name, without ROS's own, such as `use_sim_time`."""
    ours = (parameter for parameter in parameters if not parameter.name.startswith(ROS_OWN))
    return {each.name: each.value.tolist() if isinstance(each.value, array) else each.value for each in ours}
