"""A real Redis server on loopback, and a stand-in for TWIST2 that does just what it is told."""

import json
import shutil
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np
import pytest

from test.network import free_port

redis = pytest.importorskip("redis")

BODY, LEFT, RIGHT, NECK = (f"action_{n}_unitree_g1_with_hands" for n in ("body", "hand_left", "hand_right", "neck"))
LEG = ["hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll"]
ARM = ["shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow", "wrist_roll", "wrist_pitch", "wrist_yaw"]
PARTS = [f"{side}_{part}" for side in ("left", "right") for part in LEG] + ["waist_yaw", "waist_roll", "waist_pitch"]
JOINTS = [f"{name}_joint" for name in PARTS + [f"{side}_{part}" for side in ("left", "right") for part in ARM]]
STANDING_LEGS = [-0.2, 0, 0, 0.4, -0.2, 0] * 2 + [0, 0, 0]
STAND = [0, 0, 0.8, 0, 0, 0, *STANDING_LEGS]  # but for the arms
ARMS = [0.3, 0.5, 0, 0.7, 0, 0, 0, 0.3, -0.5, 0, 0.7, 0, 0, 0]
STRIDE = [0.8, 0.1, 0.75, 0.05, 0.1, 0.5, -0.7, 0, 0, 1.1, -0.2, 0, 0.2, 0, 0, 0.3, -0.4, 0, 0.2, 0, 0, *ARMS]


def wait_until(condition, each=lambda: None, seconds=30):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end
        each()
        time.sleep(0.01)
    return found


class Server:
    def __init__(self, folder, port=None):
        if not shutil.which("redis-server"):
            pytest.skip("it needs redis-server")
        self.port, self._folder, self.process = port or free_port(), folder, None
        self.client = redis.Redis("127.0.0.1", self.port, retry=redis.retry.Retry(redis.backoff.NoBackoff(), 0))

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--dir", str(self._folder)]
        self.process = subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)
        wait_until(self._answers)
        return self

    def close(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def get(self, key):
        return json.loads(self.client.get(key) or "null")

    def stands(self):
        return (self.get(BODY) or [])[: len(STAND)] == STAND

    def walks(self):
        return (self.get(BODY) or [0])[0] > 0.2

    def _answers(self):
        with suppress(redis.ConnectionError):
            return self.client.ping()


@contextmanager
def obeying(server):
    """Its state is the last action, with a little noise. Like a real robot's, it has no time."""
    robot, random = threading.Event(), np.random.default_rng(0)
    robot.is_frozen, robot.pitch = False, 0.0

    def run():
        while not robot.wait(0.02):
            with suppress(redis.RedisError):
                if (body := server.get(BODY)) and not robot.is_frozen:
                    state = [*random.normal(0, 0.01, 3), body[3], body[4] + robot.pitch, *body[6:]]
                    hands = {key.replace("action", "state"): server.client.get(key) for key in (LEFT, RIGHT)}
                    server.client.mset(hands | {"state_body_unitree_g1_with_hands": json.dumps(state)})

    (thread := threading.Thread(target=run)).start()
    try:
        yield robot
    finally:
        robot.set()
        thread.join()


def write_policy(path, inputs=1432, outputs=29):
    """A network that gives the reference's joints as the servos' targets: (angle - default) / 0.5."""
    onnx = pytest.importorskip("onnx")
    default = [*STANDING_LEGS, 0, 0.4, 0, 1.2, 0, 0, 0, 0, -0.4, 0, 1.2, 0, 0, 0]
    arrays = {"weights": 2 * np.eye(inputs, outputs, -6), "bias": -2 * np.resize(default, outputs)}
    ends = [
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", size])]
        for name, size in (("seen", inputs), ("action", outputs))
    ]
    constants = [onnx.numpy_helper.from_array(array.astype(np.float32), name) for name, array in arrays.items()]
    node = onnx.helper.make_node("Gemm", ["seen", *arrays], ["action"])
    graph = onnx.helper.make_graph([node], "policy", *ends, constants)
    onnx.save(onnx.helper.make_model(graph, ir_version=8, opset_imports=[onnx.helper.make_opsetid("", 13)]), path)
    return str(path)
