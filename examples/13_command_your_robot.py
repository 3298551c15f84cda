"""Command a robot through your own driver, without ROS. It moves only while the dead-man pedal is down."""

import time
from collections.abc import Iterator

import numpy as np

from ik_node import Command, Frame, Gamepad, IkError, Measured, Model, Pose, Session, Settings, rest_configuration, run

RATE = 50  # frames a second
TARGET = Pose(np.array([0.3, 0.2, 0.3]))  # from the base link, as the legs are not commanded


class MyRobot:
    """Put your driver's calls in these two methods. This stand-in is always where it was told to be."""

    def __init__(self, model: Model) -> None:
        self.positions = dict(zip(model.joint_names, rest_configuration(model).positions, strict=True))

    def read(self) -> Measured:
        # Give the time at which the reading arrived, so that a driver that has gone silent is noticed.
        return Measured(time.monotonic(), np.array(list(self.positions.values())))

    def write(self, command: Command) -> None:
        self.positions.update(zip(command.joint_names, command.positions, strict=True))


def inputs() -> Iterator[Frame | Gamepad]:
    """Read a real pedal here. This one is let go after four seconds."""
    for seconds in np.arange(0, 4.5, 1 / RATE):
        yield Gamepad(axes=(), buttons=(seconds < 4,))
        yield Frame(seconds, {"link:left_hand": TARGET})


settings = Settings(profile="robot").updated({"command.joints": ["arms"], "command.dead_man": 0})
model = Model.load("robot", settings.model)
robot = MyRobot(model)
session = Session.commanding(model, settings, robot)
state = ""
for _ in run(inputs(), session):
    if session.state.startswith("idle"):  # only once: after a hold, a person should decide
        try:
            session.engage()
        except IkError as refusal:
            print(f"not yet: {refusal}")
    if session.state != state:
        print(state := session.state)
