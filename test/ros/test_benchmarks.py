"""The benchmarks that need ROS run, briefly. Each starts its own ROS context, so it gets a process of its own."""

import re
import subprocess
import sys
from pathlib import Path

import pytest


def output_of(name, **constants):
    code = f"import benchmarks.{name} as benchmark; vars(benchmark).update({constants}); benchmark.main()"
    root = Path(__file__).parents[2]
    return subprocess.run([sys.executable, "-c", code], cwd=root, stdout=subprocess.PIPE, text=True, check=True).stdout


@pytest.mark.slow
def test_latency_hears_the_solver_and_the_echo():
    output = output_of("latency", TURNS=1, TURN=18, RATE=20, FLOOD_SECONDS=2, FLOOD_RATE=100)
    assert re.findall(r"(\w+): median \d", output) == ["ik_node", "echo"] and re.search(r"delay \d", output)


@pytest.mark.slow
def test_video_sees_pictures_and_poses():
    from test.headset import IWER

    if not IWER.exists():
        pytest.skip("it needs `npm install` in test/")
    assert len(re.findall(r": median -?\d", output_of("video", TURNS=2, TURN=1.0))) == 3
