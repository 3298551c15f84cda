from dataclasses import replace

import pytest

from ik_node import Frame, Pipeline, Settings
from ik_node.model.roles import FINGERTIPS
from ik_node.operator.gamepad import A, B, Gamepad
from ik_node.session import Session
from ik_node.teleop.prompt import prompt_for
from ik_node.teleop.wording import plain
from test.actor import STANDING, Actor
from test.robots import CLUTCH, DEAD_MAN
from test.teleop.job import Job


def next_step(job):
    return prompt_for(job.session).split("\n")[1]


def controls(session):
    return [line.partition(": ")[0] for line in prompt_for(session).partition("\n\n")[2].split("\n")]


def test_each_state_has_its_next_step_and_only_its_own_controls(handed):
    job = Job(handed)
    assert next_step(job) == "Hold the right grip and press A" and controls(job.session) == ["Y", "B"]
    assert "let go of the right grip" in next_step(job.press(A))
    assert controls(job.session) == ["Triggers", "Left grip", "Right stick", "B"]
    job.down.add(CLUTCH)
    assert "let go of the left grip" in next_step(job.run(0.1)) and "X" in controls(job.session)
    job.down.remove(CLUTCH)
    assert next_step(job.press(B)) == "Wait until the robot is home, and keep holding the right grip"
    del job.poses["left_hand"]
    assert next_step(job.run(1)).startswith("Wake the left controller") and "Left hand lost" in prompt_for(job.session)
    job.spoil_measured = lambda measured: replace(measured, time=0.0)
    assert next_step(job.run(0.1)) == "Check the robot: the joint states are stale"


def test_a_hold_tells_of_its_cause_as_past_once_a_tracker_is_back(handed):
    job = Job(handed).press(A)
    hand = job.poses.pop("left_hand")
    job.run(0.7).poses["left_hand"] = hand
    assert prompt_for(job.run(0.3).session).startswith(
        "holding: the left hand tracker was lost\nHold the right grip and press A\n3 tracked"
    )


@pytest.mark.parametrize("hears_pedals", [False, True])
def test_bare_hands_are_offered_no_buttons_and_no_pedals_that_are_not_set_up(handed, hears_pedals):
    job = Job(handed).press(A)
    job.session.hears_pedals, job.is_silent = hears_pedals, True
    job.poses |= {tip: job.poses[f"{side}_hand"] for tip, (side, _) in FINGERTIPS.items()}
    assert next_step(job.run(0.7)) == "Pick up the controllers: bare hands have no buttons"
    del job.poses["left_hand"]
    assert next_step(job.run(0.7)).startswith("Pick up the controllers") and controls(job.session) == [""]


def test_bare_hands_with_pedals_are_told_of_those(handed):
    job = Job(handed, engage=0, settings={"command.dead_man": 0})
    job.session.hears_pedals = job.is_silent = True
    job.poses |= {tip: job.poses[f"{side}_hand"] for tip, (side, _) in FINGERTIPS.items()}
    assert next_step(job.run(0.7)).startswith("Connect the pedals")
    job.session.read = lambda _, now: Session.read(job.session, Gamepad((), (False,) * 3), now)
    del job.poses["left_hand"]
    assert next_step(job.run(0.7)) == "Hold your left hand in view"


def test_a_computer_that_stalls_is_named(handed):
    job = Job(handed).press(A)
    job.now += 0.7
    assert prompt_for(job.run(0.1).session).startswith("holding: the computer had stalled")
    assert "The computer is too slow: it stalled for 0.7 s" in prompt_for(job.session)


@pytest.mark.parametrize(
    ("reason", "words"),
    [
        ("left_hand must be tracked, or left out of command.joints", "left hand must be tracked"),
        ("the sole is guessed: set model.anatomy.soles.left", "the sole is guessed"),
        ("following error: left_knee is 0.61 from its command", "left knee is 0.61 from its command"),
        ("let go of the dead-man button before calibrating", "let go of pedal 1 before calibrating"),
    ],
)
def test_any_reason_is_put_in_an_operators_words(reason, words):
    assert plain(reason, "pedal 1") == words


def test_a_frozen_picture_holds_the_robot_until_it_is_back_and_the_operator_engages(handed):
    job = Job(handed).press(A)
    job.session.see(is_frozen=True)
    assert job.run(0.02).state == "holding: the camera's picture has frozen"
    assert job.press(A).state.startswith("holding") and "check the camera" in next_step(job)
    job.session.see(is_frozen=False)
    assert job.run(0.1).state.startswith("holding") and job.press(A).state == "engaged"


@pytest.mark.parametrize(
    ("axes", "expected"), [(6, "Press B, and keep it down"), (0, "Press pedal 2, and keep it down")]
)
def test_buttons_are_named_as_they_are_set_up(handed, axes, expected):
    job = Job(handed, engage=1, home=-1, settings={"command.dead_man": 1})
    job.session.read(Gamepad((0.0,) * axes, (False,) * (DEAD_MAN + 1)), job.now)
    assert next_step(job) == expected


def test_an_avatar_offers_only_to_calibrate(avatar):
    session = Session(Pipeline(avatar, Settings().updated({"controls.enabled": True})))
    assert prompt_for(session).startswith("waiting for you\nPut the headset on")
    session.read(Gamepad(), 0)
    session.step(Frame(0, Actor().devices(STANDING)))
    assert prompt_for(session).startswith("following\n") and controls(session) == ["Y"]
