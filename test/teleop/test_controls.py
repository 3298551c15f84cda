"""The controls, against a robot that does as it is told."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Pose, rest_configuration
from ik_node.cli.main import main
from ik_node.geometry.rotations import angle_between
from ik_node.operator.gamepad import STICK_CLICKS, A, B, X, Y
from ik_node.teleop.prompt import prompt_for
from test.robots import CLUTCH, DEAD_MAN
from test.teleop.job import DT, Job
from test.urdfs import turn


@pytest.fixture
def job(handed):
    return Job(handed).press(A, 3)


def arm_scale(model):
    return model.anatomy.arms[0].length / 0.552


def test_engaging_by_a_button_needs_the_dead_man_and_says_so(handed):
    job = Job(handed)
    job.down.clear()
    assert "Refused: the right grip was released" in prompt_for(job.press(A).session) and not job.history


@pytest.mark.parametrize("legs", [False, True], ids=["upper body", "whole body"])
def test_the_arms_come_to_the_operators_pose_slowly_and_do_not_overshoot(handed, legs):
    job = Job(handed, legs).press(A, 4)
    elbow = np.array(job.history)[:, job.model.joint_index("right_elbow")]
    assert np.abs(np.diff(job.history, axis=0)).max() < 1.5 * DT and 1.4 < elbow.max() < elbow[-1] + 0.1


def test_engaging_starts_the_hands_targets_at_the_robot_and_not_where_the_operator_last_had_them(handed):
    job = Job(handed).press(A, 0.02)
    assert job.history and job.session.result.residuals["right_hand"].metres < 0.005


def test_hands_move_as_in_the_room_and_stay_when_only_the_head_moves(job):
    start = job.grasp().position
    assert_allclose(
        job.move_hand(0.05, 0, 0.1).grasp().position - start,
        arm_scale(job.model) * np.array([0.05, 0, 0.1]),
        atol=0.003,
    )
    start = job.grasp().position
    job.run(
        2,
        lambda pose, role: Pose(pose.position + np.array([0.05, 0.05, -0.02]), turn(z=0.8)) if role == "head" else pose,
    )
    assert_allclose(job.grasp().position, start, atol=0.003)


def test_the_clutch_freezes_the_robot_and_lets_go_without_a_jump(job):
    before, turned = job.grasp(), Pose(np.array([1.0, 0.5, 0]), turn(z=np.pi / 2))
    job.down.add(CLUTCH)
    job.history.clear()
    job.run(3, lambda pose, role: turned @ pose).move_hand(0, 0.1, 0.1, turning=(0.5, 0, 0))
    assert "clutched" in prompt_for(job.session) and np.ptp(job.history, axis=0).max() < 0.02
    job.press(X).down.remove(CLUTCH)
    job.run(1)
    assert (
        np.linalg.norm(job.grasp().position - before.position) < 0.002
        and angle_between(job.grasp().rotation, before.rotation) < 0.1
    )
    assert np.abs(np.diff(job.history, axis=0)).max() < 0.03
    # The room's y is the operator's forward now, and so the robot's.
    assert_allclose(
        job.move_hand(0, 0.05, 0).grasp().position - before.position, [0.05 * arm_scale(job.model), 0, 0], atol=0.004
    )


def test_fine_motion_is_scaled(job):
    start = job.press(STICK_CLICKS[1]).grasp().position
    assert job.move_hand(0, 0, 0.2).grasp().position[2] - start[2] == pytest.approx(
        0.06 * arm_scale(job.model), abs=0.002
    )


def test_a_turn_of_the_hand_is_about_the_tool(handed):
    job = Job(handed, tool=[0, 0.2, 0]).press(A, 3)
    before = job.grasp([0, -0.2, 0])
    after = job.move_hand(0, 0, 0, turning=(0, -0.4, 0)).grasp([0, -0.2, 0])
    assert (
        angle_between(before.rotation, after.rotation) > 0.3
        and np.linalg.norm(after.position - before.position) < 0.012
    )


def test_a_grip_on_something_outlasts_a_hold_and_a_new_engage_until_the_trigger_takes_it_over(job):
    job.most_curl, job.axes[5] = 0.4, -1.0
    assert job.run(1).curl > 1.2 and job.state == "engaged"
    job.down.clear()
    job.axes[5] = 0.0
    assert job.run(0.5).state.startswith("holding") and job.curl > 1.2
    job.down.add(DEAD_MAN)
    assert job.press(A, 1).state == "engaged" and job.curl > 1.2
    assert "Squeeze once to take the right hand over" in prompt_for(job.session)
    job.axes[5] = -1.0
    job.run(0.1).axes[5] = 0.0
    assert "Squeeze" not in prompt_for(job.run(DT).session) and job.run(1).curl < 0.01


def test_a_lost_controller_neither_opens_its_hand_nor_lets_go_of_the_clutch(handed):
    job, index = Job(handed).press(A), handed.joint_index("left_index_curl")
    job.axes[4] = -1.0
    job.run(0.6).lost, job.axes[4] = ("left",), 0.0
    assert job.run(0.3).state == "engaged" and job.positions[index] > 1.2
    job.lost, job.axes[4] = (), -1.0
    job.down.add(CLUTCH)
    job.run(0.1).down.remove(CLUTCH)
    job.lost = ("left",)
    assert job.run(DT).state == "holding: a controller was lost"


def test_a_fault_that_the_driver_reports_holds_the_robot_which_may_still_go_home(handed):
    job = Job(handed).press(A)
    job.session.report_fault("the left_elbow motor is too hot")
    assert job.press(A).state == "holding: the left_elbow motor is too hot"
    assert "Check the robot: the left elbow motor is too hot" in prompt_for(job.session)
    assert job.press(B).state == "engaged"
    job.session.report_fault("")
    assert prompt_for(job.press(A).session).startswith("engaged\n")


def test_home_is_reached_slowly_and_then_held(job):
    job.history.clear()
    job.press(B, 10)
    assert job.state == "holding: at home" and np.abs(np.diff(job.history, axis=0)).max() < 0.7 * DT
    assert_allclose(job.positions, rest_configuration(job.model).positions, atol=0.03)


def test_the_sticks_drive_only_while_engaged_and_any_hold_gives_zero(job):
    assert not any(job.velocities)
    job.axes[1], job.axes[2] = 1.0, -1.0
    assert job.run(0.1).velocities[-1] == (0.3, 0, -0.5)
    job.session.hold("anything")
    assert job.run(DT).velocities[-1] == (0, 0, 0)
    assert job.press(A, 1).state == "engaged" and job.velocities[-1] is None  # the stick is still pushed


def test_a_slip_onto_the_calibrate_button_does_not_stop_the_work(job):
    assert job.press(Y).state == "engaged" and not job.session.t_pose.is_busy


@pytest.mark.parametrize("legs", [False, True], ids=["upper body", "whole body"])
@pytest.mark.slow
def test_a_take_with_engaging_clutching_holding_and_homing_replays_to_the_same_commands(handed, legs, tmp_path):
    job = Job(handed, legs, take=tmp_path / "job.take").press(A, 1.5).move_hand(0.05, 0, 0.1)
    job.axes[5] = -1.0
    job.down.add(CLUTCH)
    job.move_hand(0, 0.1, 0).press(X).down.remove(CLUTCH)
    job.press(STICK_CLICKS[1]).move_hand(0, 0, -0.1).session.reset()
    assert job.run(0.2).state.startswith("holding") and prompt_for(job.press(B, 1.5).session).startswith(
        "engaged, going"
    )
    job.session.take.close()
    words = ["replay", str(tmp_path / "job.take"), "--output", str(tmp_path / "commands.csv")]
    assert main([*words, "--set", "output.end=1"]) == 1  # which it would not honour
    assert main(words) == 0
    replayed = np.loadtxt(tmp_path / "commands.csv", delimiter=",", skiprows=1)[:, 8:]
    assert np.ptp(job.history, axis=0).max() > 1
    assert_allclose(replayed[:, job.joints], np.array(job.history)[:, job.joints], rtol=0, atol=1e-8)
