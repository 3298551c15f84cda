"""No recorder can stop a command."""

import errno
import os
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from ik_node import Frame, IkError, Pipeline, Pose, Settings
from ik_node.model.proportions import TYPICAL
from ik_node.operator.gamepad import STICK_CLICKS, A
from ik_node.operator.tracking.calibration import exact_calibration
from ik_node.session import Session
from ik_node.teleop.prompt import prompt_for
from ik_node.teleop.take import replay, take_settings
from test.actor import HANDS_AHEAD, Actor
from test.robots import commanding_pipeline, trembling
from test.teleop.job import Job


@contextmanager
def faulty_disk(monkeypatch):
    """Gives a list of faults. Each is called after half of every write to a take."""
    faults, usual_open = [], Path.open

    def faulty_open(path, *options, **named):
        file = usual_open(path, *options, **named)

        def write(text, usual_write=file.write):
            usual_write(text[: len(text) // 2])
            for fault in faults:
                fault()
            usual_write(text[len(text) // 2 :])

        file.write = write
        return file

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", faulty_open)
        yield faults


def replayed(take, model):
    pipeline = commanding_pipeline(model, Settings().updated(take_settings(take)))
    return [command.positions for _, command, _ in replay(take, pipeline)]


def fill_up():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.timeout(120)
@pytest.mark.parametrize("fault", ["full", "too slow"])
def test_a_disk_that_fills_or_hangs_ends_the_take_and_commands_go_on(handed, tmp_path, monkeypatch, caplog, fault):
    with faulty_disk(monkeypatch) as faults:
        job = Job(handed, take=tmp_path / "job.take").press(A, 0.5)
    recovered, before = threading.Event(), len(job.history)
    if fault == "too slow":
        monkeypatch.setattr("ik_node.recording.recorder.LONGEST_WAIT", 0.0)
    faults.append(fill_up if fault == "full" else recovered.wait)
    assert job.run(0.4).state == "engaged" and len(job.history) == before + 20
    recovered.set()
    job.session.take.close()
    assert f"The take was cut short: the disk is {fault}" in prompt_for(job.run(0.1).session)
    assert f"job.take was cut short: the disk is {fault}" in caplog.text
    kept = replayed(job.session.take.path, job.model)
    assert len(kept) > 10
    np.testing.assert_allclose(kept, np.array(job.history)[: len(kept), job.joints], atol=1e-9)


@pytest.mark.timeout(120)
def test_a_disk_that_hangs_as_an_episode_starts_ends_the_episode_and_commands_go_on(handed, tmp_path, monkeypatch):
    job, recovered = Job(handed, settings={"episodes.folder": str(tmp_path)}).press(A), threading.Event()
    monkeypatch.setattr(Path, "mkdir", lambda *_, **__: recovered.wait())
    monkeypatch.setattr("ik_node.recording.recorder.LONGEST_WAIT", 0.0)
    assert "Closing episode 1: the disk is too slow" in prompt_for(job.press(STICK_CLICKS[0]).session)
    assert job.state == "engaged"
    recovered.set()
    assert job.session.episodes.close().startswith("episode 1 was cut short: the disk is too slow")


def test_a_folder_that_cannot_be_made_is_named(handed, tmp_path):
    (tmp_path / "file").touch()
    job = Job(handed, settings={"episodes.folder": str(tmp_path / "file/episodes")}).press(A).press(STICK_CLICKS[0])
    assert job.session.episodes.close().startswith("episode 1 was not recorded: cannot record in")


def test_a_simulated_session_records_a_take_that_replays_with_the_calibration_it_was_given(robot, tmp_path):
    loop = pytest.importorskip("ik_node.robots.mujoco.loop")
    settings = Settings().updated({"profile": "robot", "command.take": str(take := tmp_path / "x.take")})
    session, sent = loop.SimulatedSession(Pipeline(robot, settings, exact_calibration(TYPICAL))), []
    tick = session.tick
    session.tick = lambda now: sent.append(tick(now)) or sent[-1]
    for time in np.arange(0, 0.3, 0.02):
        session.step(Frame(time, trembling(Actor().devices(HANDS_AHEAD), time)))
    session.take.close()
    again = replayed(take, robot)
    assert len(again) > 50
    np.testing.assert_allclose(again, [each.positions for each in sent if each], atol=1e-9)


def test_a_take_is_refused_where_nothing_is_commanded(avatar, tmp_path):
    with pytest.raises(IkError, match=r"command\.take records a robot's commands"):
        Session(Pipeline(avatar, Settings().updated({"command.take": str(tmp_path / "x.take")})))


def test_a_rigs_calls_replay_from_a_take_and_one_with_a_function_ends_it(handed, tmp_path):
    job = Job(handed, take=tmp_path / "job.take").press(A, 0.3)
    rig = job.pipeline.rig
    rig.tie("left_hand", "right_hand")
    start = job.position("left_hand", job.positions)
    job.run(0.5, lambda pose, role: Pose(np.array([0, 0, 0.15 * (role == "right_hand")])) @ pose)
    assert np.linalg.norm(job.position("left_hand", job.positions) - start) > 0.01  # the tie has drawn it along
    rig.release("left_hand")
    sent = np.array(job.run(0.2).history)[:, job.joints]
    rig.drive("neck_yaw", "neck_pitch", abs)
    assert "cut short: rig.drive was given a function" in prompt_for(job.run(0.1).session)
    job.session.take.close()
    np.testing.assert_allclose(replayed(job.session.take.path, job.model), sent, atol=1e-9)
