"""Trigger services."""

from collections.abc import Callable

from rclpy.node import Node
from std_srvs.srv import Trigger

from ik_node.errors import IkError


def add_trigger(node: Node, name: str, act: Callable[[], str]) -> None:
    """Creates a Trigger service. `act` returns its message, or raises an IkError that says why it failed."""

    def on_request(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            response.success, response.message = True, act()
        except IkError as error:
            response.success, response.message = False, str(error)
        return response

    node.create_service(Trigger, name, on_request)


def seconds(node: Node) -> float:
    """The time by the node's clock, which may be simulated."""
    return float(node.get_clock().now().nanoseconds / 1e9)
