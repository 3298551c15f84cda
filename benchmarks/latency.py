"""python -m benchmarks.latency: times the node from another process, beside a bare node that only echoes."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage

from ik_node import Configuration, Model, Performer, rest_configuration
from ik_node.model.roles import ROLES
from ik_node.ros.messages import to_frame
from ik_node.ros.qos import NEWEST

NODE = "from ik_node.ros.solver_node import main; main()"
ECHO = "from benchmarks.latency import echo; echo()"
TURNS, TURN, RATE = 12, 90, 90  # the two nodes take turns of a second
FLOOD_RATE, FLOOD_SECONDS = 500, 20


def echo() -> None:
    rclpy.init()
    node, names = Node("echo"), Model.load("avatar").joint_names
    answer = JointState(name=names, position=[0.0] * len(names), velocity=[0.0] * len(names))
    publisher = node.create_publisher(JointState, "joint_states", 10)
    node.create_subscription(TFMessage, "trackers", lambda _: publisher.publish(answer), NEWEST)
    rclpy.spin(node)


class Client(Node):
    """It handles only bytes, so that its own time counts for little."""

    def __init__(self, namespace: str) -> None:
        super().__init__("client", namespace=namespace)
        self.answers: list[tuple[float, bytes]] = []
        self.trackers = self.create_publisher(TFMessage, "trackers", NEWEST)
        self.create_subscription(
            JointState, "joint_states", lambda data: self.answers.append((time.perf_counter(), data)), 100, raw=True
        )
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)

    def exchange(self, message: bytes, period: float) -> float:
        """Seconds to the first answer; NaN if none came within the period."""
        seen, sent = len(self.answers), time.perf_counter()
        self.trackers.publish(message)
        while (left := sent + period - time.perf_counter()) > 0:
            self._spinner.spin_once(left)
        return self.answers[seen][0] - sent if len(self.answers) > seen else np.nan


@contextmanager
def running(code: str, namespace: str, first: bytes, *parameters: str) -> Iterator[tuple[Client, float]]:
    """A client of it, and the seconds from its start to its first answer."""
    client, options = Client(namespace), [word for each in ("robot:=avatar", *parameters) for word in ("-p", each)]
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-c", code, "--ros-args", "-r", f"__ns:={namespace}", *options])
    try:
        while not client.answers and process.poll() is None:
            client.exchange(first, 1 / RATE)
        yield client, client.answers[0][0] - started
    finally:
        process.kill()
        process.wait()


def as_bytes(poses: dict) -> bytes:
    return serialize_message(to_frame(poses, "world", JointState().header.stamp))


def time_answers() -> None:
    frames = [as_bytes(dict(frame.poses)) for frame in Performer()]
    with running(NODE, "/solved", frames[0]) as (solved, start), running(ECHO, "/echoed", frames[0]) as (echoed, _):
        delays: dict[Client, list[float]] = {solved: [], echoed: []}
        for first in range(0, TURNS * TURN, TURN):
            for client, seconds in delays.items():
                seconds += [client.exchange(frame, 1 / RATE) for frame in frames[first : first + TURN]][TURN // 3 :]
    print(f"first pose, {start:.2f} s after the process was started")
    for name, seconds in zip(("ik_node", "echo"), delays.values(), strict=True):
        print("{}: median {:.2f} ms, 99th {:.2f} ms".format(name, *1000 * np.nanpercentile(seconds, [50, 99])))


def time_flood() -> None:
    """Twice a second the elbow jumps, and the delay is the time until the answers show it."""
    model = Model.load("avatar")
    assert model.anatomy is not None
    rest, elbow, frames = rest_configuration(model), model.joint_index("left_elbow"), []
    for bend in (0.5, 0.6):
        positions = np.where(np.arange(len(rest.positions)) == elbow, bend, rest.positions)
        kinematics = model.kinematics(Configuration.of(rest.base, positions))
        frames.append(as_bytes({role: kinematics.pose(model.anatomy.parts()[role]) for role in ROLES}))
    with running(NODE, "/flooded", frames[1], "calibration:=exact") as (client, _):
        jumps = []
        for half in range(2 * FLOOD_SECONDS):
            jumps.append(time.perf_counter())
            for count in range(1, FLOOD_RATE // 2 + 1):
                client.exchange(frames[half % 2], jumps[-1] + count / FLOOD_RATE - time.perf_counter())
    times = np.array([when for when, _ in client.answers])
    is_bent = np.array([deserialize_message(data, JointState).position[elbow] > 0.55 for _, data in client.answers])
    delays = [times[(times > jump) & (is_bent == half % 2)][0] - jump for half, jump in enumerate(jumps)]
    early, late = (1000 * np.median(part) for part in (delays[2:12], delays[-10:]))
    rate = (times > jumps[0]).sum() / FLOOD_SECONDS
    print(f"eleven trackers at {FLOOD_RATE} Hz: {rate:.0f} answers a second; delay {early:.1f} ms, then {late:.1f} ms")


def main() -> None:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    rclpy.init()
    time_answers()
    time_flood()


if __name__ == "__main__":
    main()
