import numpy as np
import pytest

from ik_node import Configuration, Frame, Pipeline, Pose, Settings, rest_configuration
from ik_node.checking.faults import Checker
from ik_node.checking.timeline import Timeline
from ik_node.formats.write.samples import Sample, stacked
from test.actor import HANDS_AHEAD, SIX, Actor
from test.trajectory.motions import jump, posed, sampled, walk
from test.urdfs import turn


def faults(robot, samples, profile="robot"):
    findings = Checker(robot, profile).findings(stacked(samples, robot))
    return {name: finding for name, finding in findings.items() if finding.bad_frames}


def moved(samples, motion_at):
    poses = [Configuration.of(motion_at(time) @ pose.base, pose.positions) for time, pose, _ in samples]
    return [sample._replace(configuration=pose) for sample, pose in zip(samples, poses, strict=True)]


@pytest.mark.parametrize("lift", [0.05, 0.016], ids=["high", "skimming"])
def test_a_good_walk_has_no_fault(robot, lift):
    assert not faults(robot, walk(robot, 8, lift))


def test_a_jump_with_its_landing_has_no_fault(robot):
    assert not faults(robot, jump(robot))


def test_a_robot_that_tips_over_its_toes_is_off_balance(robot):
    def tipped(time):
        toes = Pose(np.array([0.14, 0, 0]))
        return toes @ Pose(rotation=turn(y=min(0.01 * np.expm1(3.5 * time), 1.3))) @ toes.inverse()

    standing = sampled(lambda time: posed(robot, (0, 0, 0.7), [(0, 0)] * 2), 1.5)
    assert faults(robot, moved(standing, tipped))["balance"].worst > 50


def test_a_walk_that_leaves_its_feet_behind_is_off_balance(robot):
    assert "balance" in faults(robot, sampled(lambda time: posed(robot, (0.12 * time, 0, 0.6), [(0, 0)] * 2), 2.5))


@pytest.mark.parametrize("rate", [30, 50, 120])
def test_a_pelvis_that_drops_between_two_frames_lurches_at_any_rate(robot, rate):
    samples = sampled(lambda time: posed(robot, (0, 0, 0.7 - 0.2 * (time > 0.51)), [(0, 0)] * 2), 1, rate)
    lurch = faults(robot, samples, "avatar")["lurch"]
    assert 2.5 < lurch.worst < 0.2 / 0.04 and lurch.time == pytest.approx(0.5, abs=0.04)


def test_a_walk_above_the_floor_hovers_unless_there_is_terrain(robot):
    samples = moved(walk(robot), lambda time: Pose(np.array([0, 0, 0.09])))
    assert faults(robot, samples, "avatar")["hover"].worst == pytest.approx(90, abs=0.1)
    checker = Checker(robot, "avatar", on_terrain=True)
    assert not checker.findings(stacked(samples, robot))["hover"].bad_frames


def test_a_robot_keeps_its_speeds_as_an_avatar_too(robot):
    samples = sampled(lambda time: posed(robot, (0, 0, 0.7), [(0, 0)] * 2, neck_yaw=0.3 * (time > 0.1)), 0.2)
    assert faults(robot, samples, "avatar")["speed"].worst == pytest.approx(0.3 * 50 / 10)


def test_a_persons_arms_may_press_against_their_sides_but_not_pass_through_them(avatar):
    def overlap(radians):
        q = rest_configuration(avatar).q.copy()
        q[7 + avatar.joint_index("left_shoulder_sweep")] += radians
        q[7 + avatar.joint_index("left_shoulder_raise")] -= radians
        return Checker(avatar, "avatar").findings(stacked([Sample(0, Configuration(q))], avatar))["self"]

    assert overlap(0.28).worst > 30 and (overlap(0.28).bad_frames, overlap(0.6).bad_frames) == (0, 1)


def test_a_timeline_has_runs_of_missed_targets_and_of_faults_however_often_it_is_read(avatar):
    pipeline, often, once = (
        Pipeline(avatar, Settings(calibration="exact")),
        *(Timeline(avatar, "avatar") for _ in "ab"),
    )
    for frame in range(150):
        poses = Actor().poses(HANDS_AHEAD | {"z": 0.09 * np.clip((frame - 80) / 20, 0, 1)}, SIX)
        away = Pose(np.array([0, 2 * np.sin(np.pi * min(frame / 60, 1)) ** 2, 0]))
        result = pipeline.step(Frame(frame / 60, poses | {"left_hand": away @ poses["left_hand"]}))
        often.add(result), once.add(result)
        if frame % 7 == 0:
            often.runs()
    missed, hovering = once.runs()
    assert missed.first < 20 and missed.worst == pytest.approx(30, abs=3) and 40 < missed.last < 65
    assert "from its target: left_hand" in missed.text and "90 mm of the whole body above" in hovering.text
    assert hovering.last == 149 and often.faults() == once.faults()
