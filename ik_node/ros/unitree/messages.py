"""Unitree's message packages, which only this adapter needs."""

from importlib import import_module
from typing import Any

from ik_node.errors import IkError


def messages_of(package: str) -> Any:
    """Its `msg` module. Raises an IkError that says where to get it."""
    try:
        return import_module(f"{package}.msg")
    except ImportError:
        raise IkError(f"this needs the {package} messages: build and source Unitree's unitree_ros2") from None
