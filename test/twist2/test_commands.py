"""The guarantees, on what a learned controller is sent."""

from dataclasses import replace

import numpy as np
import pytest

from ik_node import Configuration, Pipeline, Pose, Settings, rest_configuration
from ik_node.config.resolve import COMMANDING, resolve
from ik_node.control import Phase
from ik_node.teleop.take import replay, take_settings
from test.actor import HANDS_AHEAD, SQUATTING, Actor, mix
from test.robots import DEAD_MAN, ObedientRobot, trembling
from test.urdfs import turn

DT = 0.02
ACTOR = Actor()


class Imitator(ObedientRobot):
    def __init__(self, model, angles=HANDS_AHEAD, dt=DT, **values):
        super().__init__(model, dt, **{"profile": "policy", "controls.enabled": True, "command.blend": 0.5} | values)
        self.commands = []
        self.poses_at = lambda time: trembling(ACTOR.devices(angles), time)
        self.run(0.1)

    def write(self, command):
        super().write(command)
        self.commands.append(command)

    def run(self, seconds):
        for _ in range(round(seconds / self.dt)):
            self.tick(self.poses_at)

    def channel(self, name):
        return np.array([command.by_name()[name] for command in self.commands])

    def stride(self):
        """Ends with a foot in the air."""
        self.session.engage(self.now)
        self.run(2.1)
        self.axes[1] = 1.0
        self.run(0.85)
        assert len(self.reference.planted) == 1 and self.channel("pelvis.forward")[-1] > 0.2

    def assert_stands(self):
        legs = [joint for leg in self.model.anatomy.legs for joint in leg.joints]
        assert np.abs(self.positions - rest_configuration(self.model).positions)[legs].max() < 1e-3
        last = self.commands[-1].channels
        assert [last[f"pelvis.{part}"] for part in ("forward", "leftward", "roll", "pitch", "turning")] == [0] * 5

    def assert_keeps_limits(self):
        limits, positions = self.model.limits, np.array(self.history)
        speeds = np.diff(positions, axis=0) / self.dt
        assert (positions >= limits.stated[0]).all() and (positions <= limits.stated[1]).all()
        assert (np.abs(speeds) <= limits.speed + 1e-6).all()
        assert (np.abs(np.diff(speeds, axis=0)) / self.dt <= limits.acceleration + 1e-6).all()


def not_a_number(result):
    base = Configuration(np.concatenate(([np.nan], result.configuration.q[1:])))
    return replace(result, solution=replace(result.solution, configuration=base))


FAULTS = {
    "released": lambda robot: robot.down.remove(DEAD_MAN),
    "head tracker is lost": lambda robot: setattr(robot, "poses_at", lambda _: {}),
    "solver has failed": lambda robot: setattr(robot, "spoil_reference", not_a_number),
    "silent": lambda robot: setattr(robot, "spoil_reference", lambda _, last=robot.reference: last),
    "stale": lambda robot: setattr(robot, "spoil_measured", lambda now, then=robot.now: replace(now, time=then)),
    "no cable": lambda robot: setattr(robot, "spoil_measured", lambda now: replace(now, fault="no cable")),
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_hold_in_mid_stride_ends_in_a_still_stand(robot, words):
    imitator = Imitator(robot)
    imitator.stride()
    FAULTS[words](imitator)
    imitator.run(1.5)
    assert imitator.state.startswith("holding") and words in imitator.state
    imitator.assert_stands()
    imitator.assert_keeps_limits()
    assert np.ptp(imitator.history[-10:], axis=0).max() < 1e-6


def test_after_a_fall_it_starts_again_at_rest_and_not_at_the_speed_that_it_had(robot):
    imitator = Imitator(robot)
    imitator.stride()
    imitator.spoil_measured = lambda now: replace(now, attitude=turn(y=1.2))
    imitator.run(0.1)
    assert "fallen" in imitator.state
    imitator.spoil_measured, imitator.positions = lambda now: now, rest_configuration(robot).positions
    imitator.run(0.2)
    imitator.session.engage(imitator.now)
    assert imitator.session.tick(imitator.now + DT).channels["pelvis.forward"] == 0


def test_it_stands_on_its_way_home_and_a_take_replays_to_the_same_commands(robot, tmp_path):
    imitator = Imitator(robot, take=(take := tmp_path / "job.take"))
    imitator.stride()
    imitator.session.engage(imitator.now, Phase.HOMING)
    imitator.run(1)
    imitator.assert_stands()
    imitator.run(5)
    assert imitator.state == "holding: at home"
    imitator.session.take.close()
    pipeline = Pipeline(resolve(Settings().updated(take_settings(take)), robot, COMMANDING))
    assert [each.by_name() for _, each, _ in replay(take, pipeline)] == [each.by_name() for each in imitator.commands]


def test_it_starts_slowly_from_the_measured_pose_and_takes_no_step_meanwhile(robot):
    imitator = Imitator(robot, SQUATTING | {"skull_twist": 0.8}, **{"command.blend": 2.0})
    assert not imitator.commands
    start = imitator.positions.copy()
    imitator.session.engage(imitator.now)
    imitator.session.drive((0.5, 0, 0), imitator.now)
    imitator.run(2)
    assert np.abs(imitator.history[0] - start).max() < 0.005
    hands = np.array([imitator.position("left_hand", positions) for positions in imitator.history])
    assert 0.05 < np.linalg.norm(np.diff(hands, axis=0), axis=1).max() / DT < 0.8
    assert np.abs(np.diff(imitator.channel("pelvis.height"))).max() / DT < 0.5
    assert np.abs(np.diff(imitator.channel("neck.yaw"))).max() / DT < 1.5 and imitator.channel("neck.yaw")[-1] > 0.2
    assert len(imitator.reference.planted) == 2 and np.abs(imitator.channel("pelvis.forward")).max() < 0.25


def test_a_wild_operator_cannot_take_the_commands_past_any_limit(robot):
    imitator = Imitator(robot, dt=0.01, **{"command.walk_speed": 0.6, "hand_speed": 1.0})
    imitator.session.engage(imitator.now)
    imitator.run(2)

    def wild(time):
        pose = mix(HANDS_AHEAD, SQUATTING, np.sin(2 * max(time - 3.6, 0)) ** 2) | {
            "shoulder_raise": -0.45 - np.cos(9 * (time - 2.1))
        }
        return trembling(
            ACTOR.devices(pose | {"x": 2 * (time - 2.1), "heading": 2 * np.sin(3 * max(time - 3.6, 0))}), time
        )

    imitator.poses_at = wild
    imitator.run(3)
    assert imitator.state == "engaged"
    imitator.assert_keeps_limits()
    assert 0.4 < np.hypot(imitator.channel("pelvis.forward"), imitator.channel("pelvis.leftward")).max() <= 0.6 + 1e-9
    hands = np.array([imitator.position("right_hand", positions) for positions in imitator.history])
    assert 0.7 < np.linalg.norm(np.diff(hands, axis=0), axis=1).max() / 0.01 <= 1.0


def test_legs_may_differ_from_their_reference_but_an_arm_may_not_for_long(robot):
    imitator = Imitator(robot)
    imitator.session.engage(imitator.now)
    for joint, seconds, state in (
        ("left_knee", 1.2, "engaged"),
        ("left_elbow", 0.8, "engaged"),
        ("left_elbow", 0.4, "left_elbow"),
    ):
        error = 0.7 * (np.array(robot.joint_names) == joint)
        imitator.spoil_measured = lambda now, error=error: replace(now, positions=now.positions + error)
        imitator.run(seconds)
        assert state in imitator.state


def test_a_foot_target_holds_it(robot):
    imitator = Imitator(robot)
    imitator.session.engage(imitator.now)
    imitator.poses_at = lambda time, usual=imitator.poses_at: usual(time) | {"link:left_foot": Pose()}
    imitator.run(0.1)
    assert "places its own feet" in imitator.state
