"""Calibrating while the body follows."""

import numpy as np
import pytest

from ik_node import Frame, Pipeline, Settings
from ik_node.session import Session
from ik_node.teleop.prompt import prompt_for
from test.actor import DEVICES, STANDING, Actor, mix, path
from test.robots import trembling

RATE = 30


def follow(model, poses_at, seconds, presses, **settings):
    session = Session(Pipeline(model, Settings().updated({"node.countdown": 1.0, "controllers": "grip"} | settings)))
    results, prompts = [], []
    for step in range(round(seconds * RATE)):
        if step / RATE in presses:
            session.calibrate()
        results.append(session.step(Frame(step / RATE, trembling(poses_at(step / RATE), step / RATE))))
        prompts.append(prompt_for(session))
    return results, prompts


def test_a_t_pose_that_changes_the_size_and_adds_trackers_is_blended_in(avatar):
    actor = Actor(2.0)  # who starts crouched, so that `auto` takes them for shorter, and stands 2 m from the origin

    def poses_at(time):
        angles = mix({"hip_flexion": 0.7, "knee": 1.4, "ankle_flexion": 0.7, "x": 2}, {"x": 2}, time / 1.5)
        return {
            f"serial {role}" if role not in DEVICES else role: pose
            for role, pose in actor.worn(angles).items()
            if time > 1.7 or role in DEVICES
        }

    results, prompts = follow(avatar, poses_at, 4, [0], **{"node.countdown": 1.6})
    assert "not calibrated" in prompts[0] and "11 tracked, calibrated" in prompts[-1]
    assert results[-1].calibration.height == pytest.approx(2.0, abs=0.02)
    accepted = next(index for index, prompt in enumerate(prompts) if "An operator of" in prompt)
    for link in ("pelvis", "left_hand", "right_foot", "head"):
        assert np.linalg.norm(np.diff(path(results, link)[accepted - 2 :], axis=0), axis=1).max() < 0.02, link


def test_while_a_t_pose_is_awaited_and_after_it_is_refused_the_body_follows_as_if_nothing_were_asked(avatar):
    def poses_at(time):
        return Actor().devices(STANDING | {"x": 0.06 * time})

    (asked, prompts), (plain, _) = (follow(avatar, poses_at, 11.5, presses) for presses in ([0], []))
    assert "hold both arms level" in prompts[2 * RATE] and "Refused" in prompts[-1]
    assert np.array_equal(path(asked, "pelvis"), path(plain, "pelvis"))


def test_asking_again_while_it_waits_counts_down_anew_and_still_gives_up(avatar):
    _, prompts = follow(avatar, lambda time: Actor().devices(STANDING), 13.5, [0, 2])
    assert "Waiting for a T-pose" in prompts[2 * RATE - 1] and "palms down, in 1 s" in prompts[2 * RATE + 5]
    assert "Waiting for a T-pose" in prompts[12 * RATE] and "Refused" in prompts[-1]
