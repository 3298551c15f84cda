"""The guarantees of docs/hardware.md for a robot that walks, under a seeded order of events and sensor faults."""

from contextlib import suppress

import numpy as np
import pytest

from ik_node import Configuration, IkError
from ik_node.operator.gamepad import Gamepad
from test.actor import HANDS_AHEAD, Actor, mix
from test.simulation import sensor_faults as faults
from test.simulation.test_walking import Trial

DT, TOP_SPEED = 1 / 250, 2.0  # seconds; m/s
ACTOR = Actor()


def lively(time):
    return HANDS_AHEAD | {
        "left_shoulder_raise": -0.3 + 0.9 * np.sin(6 * time),
        "left_shoulder_sweep": 0.6 + 0.9 * np.sin(5 * time),
        "right_shoulder_sweep": 0.6 - 0.9 * np.sin(5 * time),
        "elbow": 0.5,
        "lumbar_twist": 0.5 * np.sin(4 * time),
    }


class Walk(Trial):
    """Every tick is checked against what the test itself knows to have happened, and against the true motion."""

    def __init__(self, model, seed):
        super().__init__(model, **{"simulation.engage": False, "command.dead_man": 0})
        self.model, self.random = model, np.random.default_rng(seed)
        self.kinematics = model.kinematics(model.neutral())
        self.is_upper = [not any(part in name for part in ("hip", "knee", "ankle")) for name in model.joint_names]
        self.velocity, self.is_held, self.hidden = (0, 0, 0), True, None
        self.may_move, self.commands, self.wrists = False, [], []
        tick = self.session.tick
        self.session.tick = lambda now: self.check(tick(now))

    @property
    def state(self):
        return self.session.supervisor.state

    def wait(self, seconds):
        def poses_at(time):
            self.session.read(Gamepad((), (self.is_held,)), time)
            self.session.drive(self.velocity, time)
            poses = ACTOR.devices(mix(HANDS_AHEAD, lively(time), time - 0.5))
            return {role: None if role == self.hidden else pose for role, pose in poses.items()}

        self.run(seconds, poses_at)

    def check(self, command):
        robot, limits = self.session.robot, self.model.limits
        assert self.may_move or self.state != "engaged"
        assert self.state == "engaged" or self.state.partition(": ")[2]
        assert (command is None) == self.state.startswith("idle")
        self.may_move &= self.state == "engaged"  # a hold lasts until someone asks again
        assert robot.true_base().position[2] > 0.55
        self.kinematics.update(Configuration.of(robot.true_base(), robot.joints()[0]))
        self.wrists.append([self.kinematics.pose(arm.end).position for arm in self.model.anatomy.arms])
        if command:
            assert ((limits.lower <= command.positions) & (command.positions <= limits.upper)).all()
            self.commands.append(command.positions)
        return command

    def set_off(self):
        self.velocity = tuple(self.random.uniform([0.2, -0.2, -0.7], [0.7, 0.2, 0.7]))
        self.may_move = True
        for _ in range(100):
            with suppress(IkError):
                self.session.engage()
            self.may_move = True
            self.wait(0.04)
            if self.state == "engaged" and self.results[-1].gait and len(self.results[-1].gait.planted) == 1:
                return self.wait(self.random.uniform(0, 0.5))
        pytest.fail(f"it does not set off: {self.state}")

    def go_on(self):
        """For so long that the slow approach is over."""
        self.wait(2.5)
        return "engaged"

    def release(self):
        self.is_held = False
        self.wait(0.08)
        self.is_held = True
        return "dead-man"

    def lose_a_hand(self):
        self.hidden = "left_hand"
        self.wait(0.6)
        self.hidden = None
        return "left_hand"

    def glitch(self):
        kinds = ("attitude", "gyroscope", "accelerometer", "positions", "velocities")
        for fault in (faults.upside_down, *map(faults.not_a_number, kinds)):
            faults.spoil_sensors(self.session, fault, ticks=1)
            self.wait(0.08)
        return "engaged"

    def break_sensor(self, fault, name):
        faults.spoil_sensors(self.session, fault, ticks=300)
        self.wait(1.2)
        return name


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_no_order_of_events_breaks_a_guarantee_or_topples_a_walking_robot(robot, seed):
    walk, wrist = Walk(robot, seed), robot.joint_index("left_wrist_pitch")
    events = [
        walk.go_on,
        walk.release,
        walk.lose_a_hand,
        walk.glitch,
        lambda: walk.break_sensor(faults.repeated_imu, "IMU"),
        lambda: walk.break_sensor(faults.not_a_number("velocities", wrist), "left_wrist_pitch"),
        lambda: walk.break_sensor([faults.silent_imu, faults.fixed_orientation][seed % 2], "IMU"),
    ]
    walk.wait(0.2)
    for index in walk.random.permutation(len(events)):
        walk.set_off()
        assert events[index]() in walk.state
        walk.wait(walk.random.uniform(0, 0.4))
    walk.session.hold("it was asked to")
    walk.wait(2.5)
    assert walk.stands() and np.ptp(walk.commands[-100:], axis=0)[walk.is_upper].max() < 0.01

    velocities = np.diff(walk.commands, axis=0) / DT
    assert (np.abs(velocities) <= robot.limits.speed + 1e-6).all()
    assert (np.abs(np.diff(velocities, axis=0)) <= robot.limits.acceleration * DT + 1e-6)[:, walk.is_upper].all()
    assert 1.2 < np.linalg.norm(np.diff(walk.wrists, axis=0), axis=2).max() / DT <= TOP_SPEED
