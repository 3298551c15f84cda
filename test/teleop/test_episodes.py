import resource
import signal
import sqlite3
import subprocess
import sys
import time
from importlib.util import find_spec

import numpy as np
import pytest

from ik_node import Episode, IkError
from ik_node.cli.main import main
from ik_node.devices.camera import Picture, from_pixels
from ik_node.operator.gamepad import STICK_CLICKS, A
from ik_node.recording.frames import Frames
from ik_node.recording.writer import Ending, EpisodeWriter
from ik_node.teleop.prompt import prompt_for
from test.teleop.job import Job

EPISODE, TASK = STICK_CLICKS[0], "Wave'); DROP TABLE samples; --"


class Filmed(Job):
    """Its camera's pictures have a white column for each 0.01 rad of the right elbow, and arrive 0.1 s late."""

    def __init__(self, model, folder, **settings):
        self.is_filming, self.on_their_way = True, []
        super().__init__(
            model, settings={"episodes": {"folder": str(folder), "task": TASK}, "camera.topic": "c", **settings}
        )

    def tick(self, poses_at):
        white = round(100 * self.positions[self.model.joint_index("right_elbow")])
        self.on_their_way.append(
            Picture(from_pixels((b"\xff" * white).ljust(256, b"\0") * 64, "mono8", 256, 64, 256), self.now + self.dt)
        )
        super().tick(poses_at)
        if len(self.on_their_way) > 5 and (picture := self.on_their_way.pop(0)) and self.is_filming:
            self.session.episodes.add_picture("head", self.now, lambda: picture)

    def demonstrate(self):
        self.press(EPISODE).move_hand(0, 0, 0.2).press(EPISODE).session.episodes.close()
        return self


@pytest.fixture(scope="module")
def recorded(handed, tmp_path_factory):
    Filmed(handed, folder := tmp_path_factory.mktemp("episodes")).press(A, 1).demonstrate().demonstrate()
    return folder


def assert_in_step(frames, names):
    """Of frames of (picture from 0 to 255, state, action)."""
    elbow = names.index("right_elbow")
    seen, states, actions = np.array(
        [
            (float((picture > 128).sum()) / 64 / 3 / 100, state[elbow], action[elbow])
            for picture, state, action in frames
        ]
    ).T
    assert np.ptp(states) > 0.4 and np.abs(np.diff(states)).max() > 0.025  # so that one frame's slip would show
    assert np.abs(seen - states).max() < 0.02 and 0 < np.abs(actions - states).max() < 0.04


def test_an_episode_holds_everything_on_one_clock(recorded):
    episode = Episode(recorded / "episode_000001.sqlite")
    assert (
        episode.task == TASK
        and {"state", "command", "controls", "tracker.head", "camera.head"} <= episode.streams.keys()
    )
    assert np.ptp([stream.times[0] for stream in episode.streams.values()]) < 0.15  # pictures come late
    assert np.ptp(episode.streams["tracker.right_hand"].values[:, 2]) == pytest.approx(0.2, abs=0.001)
    frames = Frames(episode, 25)
    chosen = [(each["observation.images.head"], each["observation.state"], each["action"]) for each in frames]
    assert_in_step(chosen, frames.features()["action"]["names"])


@pytest.mark.skipif(not find_spec("lerobot"), reason="`make test-lerobot` runs it")
def test_lerobot_loads_the_export_in_step_without_the_episode_that_is_damaged(recorded, tmp_path, capsys):
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    (recorded / "episode_000000.sqlite").write_text("no database")
    assert main(["export", str(recorded), "--output", str(tmp_path / "set"), "--rate", "25"]) == 1
    assert "episode_000000.sqlite is not a usable episode" in capsys.readouterr().err
    dataset = LeRobotDataset("local/set", root=tmp_path / "set")
    first = [frame for frame in map(dataset.__getitem__, range(len(dataset))) if frame["episode_index"] == 0]
    assert dataset.num_episodes == 2 and dataset.fps == 25 and first[0]["task"] == TASK
    chosen = [(255 * each["observation.images.head"], each["observation.state"], each["action"]) for each in first]
    assert_in_step(chosen, dataset.features["action"]["names"])
    assert (
        main(["export", str(recorded), "--output", str(tmp_path / "set")]) == 1
        and "never written over" in capsys.readouterr().err
    )


def test_holding_the_button_discards_and_numbering_carries_on_after_a_restart(handed, tmp_path):
    job = Filmed(handed, tmp_path)
    assert "Engage before you record" in prompt_for(job.press(EPISODE).session)
    assert "Episode 1 saved" in prompt_for(job.press(A).demonstrate().session)
    assert "Recording episode 2: 1 s" in prompt_for(job.press(EPISODE, 1).session)
    job.down.add(EPISODE)
    assert "Keep holding to discard" in prompt_for(job.run(1).session)
    job.run(1.2).down.remove(EPISODE)
    assert job.run(0.1).session.episodes.close() == "episode 2 discarded"
    assert job.press(EPISODE, 0.5).session.episodes.close().startswith("episode 2 was cut short: ik_node was stopped")

    job = Filmed(handed, tmp_path)
    assert "Episode 2 was cut short" in prompt_for(job.session)
    job.press(A).demonstrate()
    assert sorted(path.name[13:] for path in tmp_path.iterdir()) == ["1.sqlite", "2.unfinished.sqlite", "3.sqlite"]


@pytest.mark.parametrize(
    ("upset", "held_for"), [("lost", 0.2), ("lost", 1.2), ("silent", 0.2), ("silent", 1.2), ("let go early", 1.2)]
)
def test_an_episode_that_was_being_discarded_stays_open(handed, tmp_path, upset, held_for):
    job = Job(handed, settings={"episodes.folder": str(tmp_path)}).press(A).press(EPISODE)
    job.down.add(EPISODE)
    job.run(held_for).down.remove(EPISODE)
    job.lost, job.is_silent = ("left",) * (upset == "lost"), upset == "silent"
    assert "Keep holding" not in prompt_for(job.run(0.6).session)
    job.lost, job.is_silent = (), False
    assert job.run(0.1).session.episodes.is_recording
    assert job.press(EPISODE).session.episodes.close() == "episode 1 saved"


def test_an_episode_wholly_inside_a_hold_says_so(handed, tmp_path):
    job = Job(handed, settings={"episodes.folder": str(tmp_path)}).press(A)
    job.down.clear()
    assert "The robot has not followed" in prompt_for(job.press(EPISODE, 0.2).session)
    job.press(EPISODE).session.episodes.close()
    assert "Episode 1 saved, but the robot never followed" in prompt_for(job.session)


def test_a_silent_camera_is_named_and_its_episode_is_not_exported(handed, tmp_path):
    job = Filmed(handed, tmp_path).press(A).press(EPISODE, 0.5)
    job.is_filming = False
    assert "No picture comes from the head camera" in prompt_for(job.run(1).session)
    job.is_filming = True
    job.run(0.5).press(EPISODE).session.episodes.close()
    with pytest.raises(IkError, match=r"a gap of 1\.0 s in its camera\.head"):
        Frames(Episode(tmp_path / "episode_000001.sqlite"), 30)
    job.is_filming = False
    assert "Cannot record, as no picture comes" in prompt_for(job.run(1).press(EPISODE).session)


def test_a_stereo_picture_is_exported_as_two_cameras(handed, tmp_path):
    Filmed(handed, tmp_path, **{"camera.stereo": True}).press(A).demonstrate()
    features = Frames(Episode(tmp_path / "episode_000001.sqlite"), 30).features()
    assert [features[f"observation.images.head_{side}"]["shape"] for side in ("left", "right")] == [(64, 128, 3)] * 2


WRITING = """
import pathlib, sys, time
from ik_node.recording.writer import EpisodeWriter
writer = EpisodeWriter(pathlib.Path(sys.argv[1]), {"task": ""})
while not writer.ending:
    writer.add("state", now := time.time(), ["x"] * 500, [now] * 500)
    print(now, flush=True)
    time.sleep(0.01)
print(writer.ending.value, file=sys.stderr)
"""


@pytest.mark.parametrize("fault", ["a crash", "a full disk"])
def test_a_fault_loses_less_than_the_last_second(tmp_path, fault):
    def limit_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000) if fault == "a full disk" else (-1, -1))

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", WRITING, tmp_path], preexec_fn=limit_the_disk, **pipes) as process:
        first = float(process.stdout.readline())
        if fault == "a crash":
            time.sleep(1.5)
            process.kill()
        times, said = process.communicate(timeout=30)
    kept = Episode(tmp_path / "episode_000001.unfinished.sqlite").streams["state"]
    assert (
        kept.times[0] == first and float(times.split()[-1]) - kept.times[-1] < 1 and (kept.times == kept.values.T).all()
    )
    assert said == ("" if fault == "a crash" else "cut short\n")


def test_the_panel_says_that_the_disk_is_full(handed, tmp_path, monkeypatch):
    def small_disk(path, connect=sqlite3.connect):
        (database := connect(path)).execute("PRAGMA max_page_count = 20")
        return database

    monkeypatch.setattr(sqlite3, "connect", small_disk)
    job = Filmed(handed, tmp_path).press(A).press(EPISODE, 2)
    job.session.episodes.close()
    assert "Episode 1 was cut short: the disk is full" in prompt_for(job.session) and job.run(0.1).state == "engaged"


def test_a_newer_episode_is_refused_by_its_version(tmp_path):
    (writer := EpisodeWriter(tmp_path, {"task": ""})).end(Ending.SAVED)
    writer.wait()
    sqlite3.connect(path := tmp_path / "episode_000001.sqlite").execute("PRAGMA user_version = 2").connection.close()
    with pytest.raises(IkError, match="its version is 2"):
        Episode(path)
