"""What a session needs of a robot, be it ROS topics, MuJoCo or a user's own driver."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from ik_node.command.commander import Command
from ik_node.command.watchdog import Measured
from ik_node.errors import InputError
from ik_node.model.model import Model


class Robot(Protocol):
    """Both are called on every tick, so neither may wait."""

    def read(self) -> Measured | None:
        """The newest state, or None before the first."""

    def write(self, command: Command) -> None:
        """Send the joints' positions to the servos."""


def checked(measured: Measured, model: Model) -> Measured:
    """With arrays of its own, as a driver may reuse its buffers. Raises an InputError for one of the wrong shape."""
    joints = (len(model.joint_names),)
    shapes = {"positions": joints, "velocities": joints, "gyroscope": (3,), "accelerometer": (3,), "attitude": (3, 3)}
    arrays = {name: np.array(given, float) for name in shapes if (given := getattr(measured, name)) is not None}
    for name, array in arrays.items():
        if array.shape != shapes[name]:
            raise InputError(f"the robot's measured {name} must have the shape {shapes[name]}, not {array.shape}")
    return replace(measured, **arrays)  # type: ignore[arg-type]
