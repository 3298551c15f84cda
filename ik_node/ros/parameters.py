"""Settings as ROS parameters."""

from array import array
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from ik_node import schema
from ik_node.settings import Settings

_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


def declare_settings(node: Node, besides: tuple[str, ...] = ()) -> Settings:
    """From the parameters that the node was started with. It must declare those by itself."""
    settings = Settings().updated(
        setting_values(each for each in node.get_parameters_by_prefix("").values() if each.name not in besides)
    )
    for name, field in schema.describe(Settings):
        if schema.ANY_NAME not in name:
            if node.has_parameter(name):
                node.undeclare_parameter(name)
            descriptor = ParameterDescriptor(description=field.metadata["meaning"], read_only=True)
            if (value := attrgetter(name)(settings)) not in ((), None):  # ROS can hold neither
                node.declare_parameter(
                    name, list(value) if isinstance(value, tuple) else value, descriptor, ignore_override=True
                )
    return settings


def setting_values(parameters: Iterable[Parameter]) -> dict[str, Any]:
    ours = (parameter for parameter in parameters if not parameter.name.startswith(_ROS_OWN))
    return {each.name: each.value.tolist() if isinstance(each.value, array) else each.value for each in ours}
