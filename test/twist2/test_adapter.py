"""Every way in and out of the adapter, against a real Redis server."""

import json
import math
import signal
import socket
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from test.clocks import virtual_time
from test.twist2.stand_in import ARMS, BODY, JOINTS, LEFT, NECK, RIGHT, STAND, STRIDE, Server, wait_until

adapter = pytest.importorskip("ik_node.robots.twist2.adapter")

NAMES = [f"pelvis.{part}" for part in ("forward", "leftward", "height", "roll", "pitch", "turning")] + JOINTS
STRIDING = dict(zip(NAMES, STRIDE, strict=True)) | {"left_hand_thumb_1_joint": 0.6, "neck.yaw": 0.3}


class Stepped:
    """An adapter in this process, on a clock of the test's own."""

    def __init__(self, server, clock):
        self.server, self.clock, self.adapter = server, clock, adapter.Adapter("127.0.0.1", server.port)

    def run(self, seconds, channels=None, engagement=1, each=lambda: None):
        for _ in range(round(seconds / 0.02)):
            self.clock.now += 0.02
            if channels:
                self.adapter.relay.take(self.clock.now, engagement, channels)
            self.report = self.adapter.exchange()
            each()
        return self.report


@pytest.fixture
def stepped(server, monkeypatch):
    monkeypatch.setattr(adapter, "_TIMEOUT", 10.0)  # or a busy computer would count as a dead server
    return Stepped(server, virtual_time(monkeypatch))


def test_all_four_keys_hold_a_stand_before_any_command_and_then_the_command(server, stepped):
    stepped.run(0.02)
    assert server.stands() and [len(server.get(key)) for key in (BODY, LEFT, RIGHT, NECK)] == [35, 7, 7, 2]
    stepped.run(1, STRIDING)
    assert server.get(BODY) == STRIDE and server.get(LEFT) == [0, 0.6, 0, 0, 0, 0, 0]
    assert server.get(NECK) == [-0.3, 0] and server.get("t_action") > 1e12


@pytest.mark.parametrize("spoilt", [None, STRIDING | {"left_knee_joint": math.nan}, {"pelvis.forward": 1.0}])
def test_silence_or_nonsense_eases_to_a_stand_that_only_a_new_engagement_ends(server, stepped, spoilt):
    sent = []
    stepped.run(0.02)
    stepped.run(1, STRIDING, each=lambda: sent.append(server.get(BODY)))
    stepped.run(0.8, spoilt, each=lambda: sent.append(server.get(BODY)))
    assert server.get(BODY)[:2] == [0, 0]
    assert stepped.run(1, STRIDING, each=lambda: sent.append(server.get(BODY))).lapsed == 1
    assert server.get(BODY) == STAND + ARMS and server.get(LEFT)[1] == 0.6  # it drops nothing
    assert np.abs(np.diff(sent, axis=0)).max() < 0.06
    stepped.run(1, STRIDING, engagement=2)
    assert server.walks()


def test_a_stride_that_was_left_behind_is_brought_to_a_stand(server, stepped):
    server.client.mset({BODY: json.dumps(STRIDE), LEFT: "[1e999]", RIGHT: b"\xff{", NECK: '["a", null]'})
    assert not stepped.run(2).fault
    assert server.get(BODY) == STAND + ARMS and server.get(LEFT) == server.get(RIGHT) == [0] * 7


def test_it_gives_way_to_another_sender_and_stands_the_robot_when_that_stops(server, stepped):
    stepped.run(0.02)
    stepped.run(1, STRIDING)
    theirs = [0.3, *STRIDE[1:]]
    server.client.set(BODY, json.dumps(theirs))

    def send():
        assert server.get(BODY) == theirs
        server.client.incr("t_action")

    assert "another program" in stepped.run(1, STRIDING, each=send).fault
    assert not stepped.run(2, STRIDING).fault and server.stands()


def test_a_write_that_arrives_after_its_timeout_is_not_taken_for_another_sender(server, stepped, monkeypatch):
    stepped.run(0.02)
    stepped.run(1, STRIDING)

    def arrive_late(message):
        server.client.mset(message)
        raise adapter.redis.TimeoutError

    with monkeypatch.context() as patch:
        patch.setattr(stepped.adapter._redis, "mset", arrive_late)
        assert "does not answer" in stepped.run(0.02, STRIDING | {"pelvis.forward": 0.9}).fault
    assert not stepped.run(0.02).fault
    stepped.run(0.5)
    assert server.get(BODY)[:2] == [0, 0]


def test_of_two_adapters_that_start_together_one_is_left_sending(server, stepped):
    server.client.set(BODY, json.dumps(STRIDE))
    second = adapter.Adapter("127.0.0.1", server.port)
    faults = stepped.run(3, each=second.exchange).fault, second.exchange().fault
    assert sorted(map(bool, faults)) == [False, True] and server.stands()


def test_a_server_that_is_absent_or_dies_is_named_and_gets_a_stand_when_it_is_back(tmp_path, monkeypatch):
    monkeypatch.setattr(adapter, "_TIMEOUT", 10.0)
    with closing(Server(tmp_path)) as server:
        stepped = Stepped(server, None)
        for engagement in (1, 2):
            assert f"Redis at 127.0.0.1:{server.port} does not answer" in stepped.adapter.exchange().fault
            server.start()
            with monkeypatch.context() as patch:
                stepped.clock = virtual_time(patch)
                stepped.clock.now += 10 * engagement
                assert not stepped.run(1, STRIDING, engagement - 1).fault and server.stands()
                stepped.run(1, STRIDING, engagement)
                assert server.walks()
            server.close()


def test_only_a_state_that_changes_and_makes_sense_is_fresh(server, stepped):
    key = "state_body_unitree_g1_with_hands"
    server.client.set(key, json.dumps([0.1] * 34))
    assert not stepped.run(0.1).state
    for value in json.dumps([0] * 127), json.dumps([math.nan] * 34), "[" * 5000, b"\xff", json.dumps([10**400] * 34):
        server.client.set(key, value)
        assert not stepped.run(0.02).state
    server.client.set(key, json.dumps([0.2] * 34))
    then = stepped.run(0.02).time
    assert then == stepped.clock.now and stepped.run(1).time == then and stepped.report.state[0] == [0.2] * 34


@pytest.mark.parametrize("stop", ["SIGTERM", "SIGINT", "SIGHUP", "garbage"])
def test_the_process_leaves_a_stand_behind_however_it_is_stopped(server, stop):
    ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    words = [sys.executable, "-m", adapter.__name__, str(theirs.fileno()), "127.0.0.1", str(server.port)]
    with ours, theirs, subprocess.Popen(words, pass_fds=[theirs.fileno()]) as process:

        def walk(lapsed=[0]):  # noqa: B006
            lapsed += [json.loads(packet)[1] for packet in adapter.packets(ours)]
            adapter.post(ours, adapter.Order(adapter.time.monotonic(), max(lapsed) + 1, STRIDING))

        try:
            wait_until(lambda: server.get(BODY) == STRIDE, walk)
            ours.send(b"?") if stop == "garbage" else process.send_signal(getattr(signal, stop))
            assert process.wait(30) == (stop == "garbage")
        finally:
            process.kill()
    assert server.get(BODY) == STAND + ARMS
