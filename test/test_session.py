"""A user's own robot, in real time. The wall clock is replaced by one that passes only while the session sleeps."""

from xml.etree import ElementTree

import numpy as np
import pytest

from ik_node import Frame, Gamepad, IkError, Measured, Model, Pipeline, Pose, Session, Settings, rest_configuration, run
from ik_node.operator.gamepad import GRIPS
from test.clocks import virtual_time

TARGET = {"link:left_hand": Pose(np.array([0.35, 0.2, 0.45]))}
HELD = Gamepad(buttons=tuple(button == GRIPS[1] for button in range(11)))
PERIOD = 0.01  # seconds, at the usual command rate


class Driver:
    """It reuses one buffer, and turns each command into degrees in place."""

    def __init__(self, model, clock):
        self.model, self.clock = model, clock
        self.positions = rest_configuration(model).positions.copy()
        self.times, self.history = [], []

    def read(self):
        return Measured(self.clock.now, self.positions)

    def write(self, command):
        self.positions[list(map(self.model.joint_index, command.joint_names))] = command.positions
        np.degrees(command.positions, out=command.positions)
        self.times.append(self.clock.now)
        self.history.append(self.positions.copy())


@pytest.fixture
def clock(monkeypatch):
    return virtual_time(monkeypatch)


def session_on(model, clock, **values):
    return Session.commanding(model, Settings(profile="robot").updated(values), Driver(model, clock))


def inputs(seconds, pressed_for=np.inf):
    for time in np.arange(0, seconds, 0.04):
        yield from [HELD] * bool(time < pressed_for)
        yield Frame(time, TARGET)


def follow(source, session):
    for outcome in run(source, session):
        if session.state.startswith("idle"):
            session.engage()
        yield outcome


def test_by_default_it_does_not_engage_without_the_dead_man_and_holds_when_that_goes_silent(robot, clock):
    with pytest.raises(IkError, match="dead-man"):
        list(follow(inputs(1, pressed_for=0), session := session_on(robot, clock)))
    assert session.robot.history == []
    list(follow(inputs(1, pressed_for=0.3), session := session_on(robot, clock)))
    assert session.state == "holding: the dead-man button has gone silent"


def test_a_recording_is_played_in_real_time_and_a_stall_is_not_made_up(robot, clock):
    session = session_on(robot, clock)
    for number, _ in enumerate(follow(inputs(1), session)):
        clock.now += 0.1 * (number == 10)
    gaps = np.diff(session.robot.times)
    assert gaps.min() == pytest.approx(PERIOD) == np.median(gaps)
    assert 0.9 < gaps.sum() < 1.1


def test_a_loop_that_fails_in_mid_motion_brakes_the_robot_within_its_limits(robot, clock):
    def failing():
        yield from inputs(1.2)
        raise OSError("the tracker is unplugged")

    session = session_on(robot, clock, **{"command.blend": 0.5})
    with pytest.raises(OSError, match="unplugged"):
        list(follow(failing(), session))
    speeds = np.diff(session.robot.history, axis=0) / PERIOD
    assert np.abs(speeds[115]).max() > 0.2 and not speeds[-1].any()
    assert (np.abs(np.diff(speeds, axis=0)) <= robot.limits.acceleration * PERIOD + 1e-9).all()


def test_a_state_of_the_wrong_length_is_explained(robot, clock):
    session = session_on(robot, clock)
    session.robot.positions = [0.0] * 14
    with pytest.raises(IkError, match=r"positions must have the shape \(31,\), not \(14,\)"):
        session.step(Frame(0, TARGET))


def test_it_counts_as_real_though_no_ros_message_is_chosen(robot, clock):
    urdf = ElementTree.fromstring(robot.tree.description.portable_xml())
    foot = urdf.find("link[@name='left_foot']")
    foot[:] = foot.findall("inertial")
    shapeless = Model.from_xml(ElementTree.tostring(urdf, encoding="unicode"))
    with pytest.raises(IkError, match="guessed sole"):
        session_on(shapeless, clock, **{"command.joints": ["legs"], "command.stiffness": [500]}).engage()
    ElementTree.SubElement(foot, "collision").append(
        ElementTree.fromstring('<geometry><mesh filename="gone.stl"/></geometry>')
    )
    with pytest.raises(IkError, match=r"collision mesh gone\.stl"):
        session_on(Model.from_xml(ElementTree.tostring(urdf, encoding="unicode")), clock)


def test_a_pipeline_that_takes_steps_of_its_own_may_not_command_legs(robot, clock):
    settings = Settings(profile="robot").updated({"command.joints": ["legs"], "command.stiffness": [500]})
    with pytest.raises(IkError, match=r"balance\.steps"):
        Session(Pipeline(robot, settings), Driver(robot, clock))
