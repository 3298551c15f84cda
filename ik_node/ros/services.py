"""Trigger services."""

from collections.abc import Callable

from rclpy.node import Node
from std_srvs.srv import Trigger

from ik_node.errors import IkError


def offer(node: Node, name: str, act: Callable[[], str]) -> None:
    """`act` gives the answer, or raises an IkError that says why not."""

    def on_request(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            response.success, response.message = True, act()
        except IkError as error:
            response.success, response.message = False, str(error)
        return response

    node.create_service(Trigger, name, on_request)


def seconds(node: Node) -> float:
    return float(node.get_clock().now().nanoseconds / 1e9)
