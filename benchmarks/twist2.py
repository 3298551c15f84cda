"""python -m benchmarks.twist2 G1.urdf: the delay from a pose to TWIST2's keys, on a Redis server of its own.

A hand jumps up and down by 3 cm. Redis itself says when each message arrived. A thread stands in for the robot.
"""

import json
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import pairwise

import numpy as np
import redis

from ik_node import Frame, IkError, Model, Performer, Pipeline, Pose, Session, Settings
from ik_node.config.resolve import COMMANDING, resolve
from ik_node.robots.twist2.link import open_twist2
from ik_node.robots.twist2.protocol import ACTION_KEYS, FIRST_ARM, STATE_KEYS

RATE, TURN, TURNS = 90, 45, 60  # frames a second; and the frames of each jump, and how many there are
SETTLING = 6  # turns after engaging
JUMP = 0.03  # metres
SHARES = {"a tenth": 0.1, "half": 0.5, "nine tenths": 0.9}  # of the arm's whole change


@contextmanager
def own_server() -> Iterator[int]:
    """Gives its port on loopback."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    words = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE) as server:
        try:
            next(line for line in server.stdout or () if b"Ready to accept" in line)
            yield port
        finally:
            server.kill()


def obey(port: int, arms: list[list[float]]) -> None:
    """Answers each message with a state that matches it, and notes its time and its arms. It ends with the server."""
    client = redis.Redis("127.0.0.1", port)
    with suppress(redis.RedisError), client.monitor() as monitor:
        for heard in monitor.listen():
            if heard["command"].startswith(f"MSET {ACTION_KEYS[0]}"):
                body = json.JSONDecoder().raw_decode(heard["command"].split(" ", 2)[2])[0]
                arms.append([heard["time"], *body[FIRST_ARM:]])
                client.set(STATE_KEYS[0], json.dumps([len(arms) % 2 / 1000, 0, 0, *body[3:5], *body[6:]]))


def jump_about(session: Session) -> list[float]:
    """Gives the time at which each jump's first pose was at hand. After a hold, it starts again."""
    poses, jumps, start = dict(Performer().frame(0).poses), [], time.monotonic()
    count = 0
    while len(jumps) <= SETTLING + TURNS:
        count += 1
        time.sleep(max(start + count / RATE - time.monotonic(), 0))
        if count % TURN == 0:
            jumps.append(time.time())
        tremor = Pose(np.array([1e-6 * (count % 2), 0, 0]))  # a pose that stops dead is a frozen tracker
        lift = Pose(np.array([0, 0, JUMP * (count // TURN % 2)]))
        frame = {role: tremor @ pose for role, pose in (poses | {"left_hand": lift @ poses["left_hand"]}).items()}
        session.step(Frame(count / RATE, frame))
        if session.state != "engaged":
            jumps = []
            with suppress(IkError):
                session.engage()
    return jumps[SETTLING:]


def main() -> None:
    arms: list[list[float]] = []
    with own_server() as port:
        values = {"profile": "policy", "command.blend": 0.5, "command.waive_dead_man": True, "twist2.port": port}
        profile = resolve(Settings().updated(values), Model.load(sys.argv[1]), COMMANDING)
        pipeline = Pipeline(profile)
        threading.Thread(target=obey, args=(port, arms), daemon=True).start()
        with closing(open_twist2(profile)) as robot:
            jumps = jump_about(Session(pipeline, robot))
    times, angles = np.array(arms)[:, 0], np.array(arms)[:, 1:]
    delays = []
    for first, last in pairwise(jumps):
        rows = slice(np.searchsorted(times, first) - 1, np.searchsorted(times, last))
        moved = angles[rows] - angles[rows][0]
        shares = moved.dot(moved[-1]) / moved[-1].dot(moved[-1])
        delays.append([times[rows][np.argmax(shares >= share)] - first for share in SHARES.values()])
    for name, seconds in zip(SHARES, np.transpose(delays), strict=True):
        print(
            "{} of the way: median {:.0f} ms, 90th percentile {:.0f} ms".format(
                name, *1000 * np.percentile(seconds, [50, 90])
            )
        )


if __name__ == "__main__":
    main()
