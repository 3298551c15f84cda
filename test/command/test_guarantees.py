"""The guarantees of docs/hardware.md, under any order of things that an operator and their gear can do."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as some
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from ik_node import Configuration, Frame, IkError, Pose, Settings, rest_configuration
from ik_node.command.commander import Commander, Mode
from ik_node.command.desk import Desk
from ik_node.command.setup import commanding_pipeline
from ik_node.command.watchdog import Measured
from ik_node.tracking.gamepad import GRIPS, A, B, Gamepad, X, Y
from test.actor import HANDS_AHEAD, STANDING, THREE, Actor, mix

DT, (CLUTCH, DEAD_MAN) = 0.02, GRIPS
POSES = [HANDS_AHEAD, STANDING, {}, HANDS_AHEAD | {"shoulder_raise": 0.5, "elbow": 0.7, "lumbar_twist": 0.3}]
TOP_SPEED, SLOW = 2.0, 0.8  # m/s
ACTOR = Actor()


class Teleoperation(RuleBasedStateMachine):
    """A robot that does as it is told. Every tick is checked against what the test itself knows to have happened."""

    def __init__(self, model, controls, tally):
        super().__init__()
        command = {"message": "array", "rate": 1 / DT, "blend": 0.5}
        values = {"profile": "robot", "command": command, "controls.enabled": controls, "node.countdown": 0.1}
        self.pipeline = commanding_pipeline(model, Settings().updated(values))
        self.model, self.commander, self.tally = self.pipeline.model, Commander(self.pipeline), tally
        self.desk, self.kinematics = (
            Desk(self.pipeline, self.commander, self.measured),
            model.kinematics(model.neutral()),
        )
        self.joints = [model.joint_index(name) for name in self.commander.joint_names]
        self.positions = rest_configuration(self.model).positions
        self.velocities, self.hands = 0 * self.positions, self.hand_positions()
        self.now, self.angles, self.down, self.hidden = 0.0, HANDS_AHEAD, {DEAD_MAN}, set()
        self.unseen = dict.fromkeys(THREE, np.inf)  # seconds
        self.may_move, self.stopped_for, self.calm_for = False, np.inf, np.inf

    def measured(self):
        return Measured(self.now, self.positions.copy(), dead_man_time=self.now if DEAD_MAN in self.down else -np.inf)

    def hand_positions(self):
        self.kinematics.update(Configuration.of(Pose(), self.positions))
        return np.array([self.kinematics.pose(self.model.site(f"{side}_hand")).position for side in ("left", "right")])

    def run(self, seconds):
        for _ in range(round(seconds / DT)):
            self.now += DT
            tremor = Pose(np.array([1e-6 * np.sin(99 * self.now), 0, 0]))
            poses = {r: tremor @ pose for r, pose in ACTOR.devices(self.angles).items() if r not in self.hidden}
            self.unseen = {role: 0 if role in poses else unseen + DT for role, unseen in self.unseen.items()}
            self.desk.work(Gamepad(buttons=tuple(button in self.down for button in range(11))), self.now)
            self.desk.update(self.pipeline.step(Frame(self.now, poses)))
            if DEAD_MAN not in self.down or max(self.unseen.values()) > 0.5 + DT:
                self.may_move = False
            self.check(self.commander.step(self.now, self.desk.result, self.measured()))

    def check(self, command):
        before, limits, is_engaged = self.positions.copy(), self.model.limits, self.commander.mode is Mode.ENGAGED
        assert self.may_move or not is_engaged
        assert is_engaged or self.commander.reason
        assert (command is None) == (self.commander.mode is Mode.IDLE)
        self.may_move &= is_engaged  # a hold lasts until someone asks again
        if command:
            self.positions[self.joints] = command.positions
        velocities, hands = (self.positions - before) / DT, self.hand_positions()
        hand_speed = np.linalg.norm(hands - self.hands, axis=1).max() / DT
        self.stopped_for, self.calm_for = 0 if is_engaged else self.stopped_for + DT, self.calm_for + DT
        assert ((limits.lower <= self.positions) & (self.positions <= limits.upper)).all()
        assert (np.abs(velocities) <= limits.speed + 1e-9).all()
        assert (np.abs(velocities - self.velocities) <= limits.acceleration * DT + 1e-9).all()
        assert hand_speed <= (SLOW if self.calm_for > 1 else TOP_SPEED)
        assert self.stopped_for < 0.2 or not velocities.any()
        self.velocities, self.hands = velocities, hands
        self.tally["engaged"] += is_engaged
        self.tally["fast"] += hand_speed > 1.5

    @initialize(is_engaged=some.booleans())
    def begin(self, is_engaged):
        self.run(0.1)
        if is_engaged:
            self.get_ready_and_engage(2.5)

    @rule(seconds=some.sampled_from([0.3, 2.5]))
    def get_ready_and_engage(self, seconds):
        self.hidden, self.down = set(), {DEAD_MAN}
        self.run(0.06)
        self.call("engage")
        self.run(seconds)

    @rule(service=some.sampled_from(["engage", "go_home"]))
    def call(self, service):
        self.may_move = True
        with suppress(IkError):
            getattr(self.desk, service)(self.now)
        self.run(0.2)

    @rule(button=some.sampled_from([A, B, X, Y]))
    def press(self, button):
        self.may_move |= button in (A, B)
        self.down.add(button)
        self.run(DT)
        self.down.remove(button)
        self.run(0.1)

    @rule(button=some.sampled_from([DEAD_MAN, CLUTCH]))
    def toggle(self, button):
        self.down ^= {button}
        self.run(0.3)

    @rule(role=some.sampled_from(THREE))
    def lose_or_gain(self, role):
        self.hidden ^= {role}
        self.run(0.3)

    @rule(pose=some.sampled_from(POSES), seconds=some.sampled_from([0.3, 0.7]))
    def move_unseen(self, pose, seconds):
        hidden, self.hidden, self.angles = self.hidden, set(THREE), pose
        self.run(seconds)
        self.hidden = hidden
        self.run(0.6)

    @rule(pose=some.sampled_from(POSES))
    def gesture(self, pose):
        start = self.angles
        for share in np.linspace(0, 1, 15):
            self.angles, self.calm_for = mix(start, pose, share), 0.0
            self.run(DT)

    @rule(upset=some.sampled_from(["reset", "calibrate", "hold", -30.0, 30.0]))
    def interrupt(self, upset):
        if upset == "reset":
            self.pipeline.reset()
            self.unseen = dict.fromkeys(THREE, np.inf)
        elif upset == "calibrate":
            self.desk.calibrate()
        elif upset == "hold":
            self.commander.hold("it was asked to")
        else:
            self.now += upset
        self.may_move = False
        self.run(0.3)


@pytest.mark.parametrize("controls", [False, True], ids=["from the chest", "in the room"])
def test_no_order_of_events_breaks_a_guarantee(robot, controls):
    tally = {"engaged": 0, "fast": 0}
    run_state_machine_as_test(
        lambda: Teleoperation(robot, controls, tally),
        settings=settings(
            max_examples=12,
            stateful_step_count=14,
            derandomize=True,
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
    assert tally["engaged"] > 500 and tally["fast"] > 0  # or the checks would have had nothing to find
