import gc
import itertools
import os
import signal
import subprocess
from pathlib import Path

import pytest
import rclpy
from ament_index_python.packages import get_package_prefix

from test.ros.probe import Probe

_numbers = itertools.count()


@pytest.fixture(scope="session", autouse=True)
def ros():
    rclpy.init()
    yield
    rclpy.shutdown()


@pytest.fixture
def namespace():
    return f"/test{next(_numbers)}"


@pytest.fixture
def probe(namespace):
    gc.freeze()  # a probe that plays a robot must not stop to collect what earlier tests left
    node = Probe(namespace)
    yield node
    node.close()
    gc.unfreeze()


@pytest.fixture
def start(namespace):
    """Starts an installed executable in the test's namespace, with these parameters."""
    processes = []

    def start(executable="ik_node", package="ik_node", params_file=None, **parameters):
        options = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
        options += ["--params-file", params_file] if params_file else []
        command = [
            Path(get_package_prefix(package), "lib", package, executable),
            "--ros-args",
            "-r",
            f"__ns:={namespace}",
        ]
        processes.append(subprocess.Popen([*command, *options], stderr=subprocess.PIPE, text=True, env=os.environ))
        return processes[-1]

    yield start
    for process in processes:
        if process.poll() is None:
            process.send_signal(signal.SIGINT)
            print(process.communicate(timeout=10)[1])
            assert process.returncode == 0
