"""The guarantees of docs/hardware.md, under any order of things that an operator and their gear can do."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as some
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from ik_node import IkError
from ik_node.control import Phase
from ik_node.operator.gamepad import A, B, X, Y
from test.actor import HANDS_AHEAD, STANDING, THREE, Actor, mix
from test.robots import CLUTCH, DEAD_MAN, ObedientRobot, trembling

DT = 0.02
POSES = [HANDS_AHEAD, STANDING, {}, HANDS_AHEAD | {"shoulder_raise": 0.5, "elbow": 0.7, "lumbar_twist": 0.3}]
TOP_SPEED, SLOW = 2.0, 0.8  # m/s
ACTOR = Actor()


class Teleoperation(RuleBasedStateMachine):
    """A robot that does as it is told. Every tick is checked against what the test itself knows to have happened."""

    def __init__(self, model, controls, tally):
        super().__init__()
        values = {"command.blend": 0.5, "controls.enabled": controls, "node.countdown": 0.1}
        self.robot, self.tally = ObedientRobot(model, DT, **values), tally
        self.session, self.angles, self.hidden = self.robot.session, HANDS_AHEAD, set()
        self.velocities, self.hands = 0 * self.robot.positions, self.hand_positions()
        self.unseen = dict.fromkeys(THREE, np.inf)  # seconds
        self.may_move, self.stopped_for, self.calm_for = False, np.inf, np.inf

    def hand_positions(self):
        return np.array([self.robot.position(f"{side}_hand", self.robot.positions) for side in ("left", "right")])

    def run(self, seconds):
        poses = {role: pose for role, pose in ACTOR.devices(self.angles).items() if role not in self.hidden}
        for _ in range(round(seconds / DT)):
            self.unseen = {role: 0 if role in poses else unseen + DT for role, unseen in self.unseen.items()}
            if DEAD_MAN not in self.robot.down or max(self.unseen.values()) > 0.5 + DT:
                self.may_move = False
            self.check(self.robot.positions.copy(), self.robot.tick(lambda time: trembling(poses, time)))

    def check(self, before, command):
        positions, limits, is_engaged = self.robot.positions, self.robot.model.limits, self.robot.state == "engaged"
        assert self.may_move or not is_engaged
        assert is_engaged or self.robot.state.partition(": ")[2]
        assert (command is None) == self.robot.state.startswith("idle")
        self.may_move &= is_engaged  # a hold lasts until someone asks again
        velocities, hands = (positions - before) / DT, self.hand_positions()
        hand_speed = np.linalg.norm(hands - self.hands, axis=1).max() / DT
        self.stopped_for, self.calm_for = 0 if is_engaged else self.stopped_for + DT, self.calm_for + DT
        assert ((limits.lower <= positions) & (positions <= limits.upper)).all()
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
        self.hidden, self.robot.down = set(), {DEAD_MAN}
        self.run(0.06)
        self.call(Phase.FOLLOWING)
        self.run(seconds)

    @rule(phase=some.sampled_from([Phase.FOLLOWING, Phase.HOMING]))
    def call(self, phase):
        self.may_move = True
        with suppress(IkError):
            self.session.engage(self.robot.now, phase)
        self.run(0.2)

    @rule(button=some.sampled_from([A, B, X, Y]))
    def press(self, button):
        self.may_move |= button in (A, B)
        self.robot.down.add(button)
        self.run(DT)
        self.robot.down.remove(button)
        self.run(0.1)

    @rule(button=some.sampled_from([DEAD_MAN, CLUTCH]))
    def toggle(self, button):
        self.robot.down ^= {button}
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
            self.session.reset()
            self.unseen = dict.fromkeys(THREE, np.inf)
        elif upset == "calibrate":
            self.session.calibrate()
        elif upset == "hold":
            self.session.hold("it was asked to")
        else:
            self.robot.now += upset
        self.may_move = False
        self.run(0.3)


@pytest.mark.parametrize("controls", [False, True], ids=["from the chest", "in the room"])
@pytest.mark.slow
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
