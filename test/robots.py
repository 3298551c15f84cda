"""A commanded robot that does as it is told, with its operator."""

import numpy as np

from ik_node import Configuration, Frame, Pipeline, Pose, Settings, rest_configuration
from ik_node.command.reference import Reference
from ik_node.command.watchdog import Measured
from ik_node.config.resolve import COMMANDING, resolve
from ik_node.operator.gamepad import GRIPS, Gamepad
from ik_node.session import Session

CLUTCH, DEAD_MAN = GRIPS


def commanding_pipeline(model, settings):
    return Pipeline(resolve(settings, model, COMMANDING))


class ObedientRobot:
    """Its joints are always exactly where they were last told to be. The `spoil_` hooks can break either input."""

    def __init__(self, model, dt, start=None, take=None, **values):
        values = {"command.take": str(take or "")} | values
        settings = Settings().updated({"profile": "robot", "command.message": "array", "command.rate": 1 / dt} | values)
        self.pipeline, self.dt = commanding_pipeline(model, settings), dt
        self.model, self.kinematics = self.pipeline.model, model.kinematics(model.neutral())
        self.session = Session(self.pipeline, self, clock=None)
        self.supervisor, self.joints = self.session.supervisor, self.session.commander.joints
        self.positions = rest_configuration(self.model).positions
        if start is not None:
            self.positions = np.array([start.get(name, 0.0) for name in model.joint_names])
        self.now, self.history, self.down, self.axes = 0.0, [], {DEAD_MAN}, [0.0] * 6
        self.spoil_reference = self.spoil_measured = lambda value: value

    @property
    def state(self):
        return self.supervisor.state

    def write(self, command):
        self.positions[self.joints] = command.positions
        self.history.append(self.positions.copy())

    def read(self):
        return self.spoil_measured(Measured(self.now, self.positions.copy(), np.zeros(3), self.now, np.eye(3)))

    def tick(self, poses_at):
        self.now += self.dt
        self.session.read(Gamepad(tuple(self.axes), tuple(button in self.down for button in range(11))), self.now)
        self.reference = self.spoil_reference(self.session.step(Frame(self.now, poses_at(self.now))))
        self.session._reference = Reference.of(self.reference)
        return self.session.tick(self.now)

    def position(self, link, positions):
        return self.kinematics.at(Configuration.of(Pose(), positions)).pose(self.model.site(link)).position


def trembling(poses, time):
    """A pose that stops dead is a frozen tracker."""
    tremor = Pose(np.array([1e-6 * np.sin(99 * time), 0, 0]))
    return {role: tremor @ pose for role, pose in poses.items()}
