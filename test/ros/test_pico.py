"""From XRoboToolkit's app to a moving body and the `joy` topic."""

import socket

import launch_pytest
import pytest
from sensor_msgs.msg import Joy

from test.actor import HANDS_AHEAD, Actor
from test.network import free_port
from test.pico import body, headset, tracking
from test.ros.launching import including


@pytest.fixture
def port():
    return free_port()


@launch_pytest.fixture
def pico(namespace, port, tmp_path):
    (settings := tmp_path / "settings.yaml").write_text(f"source: {{port: {port}}}")
    return including("teleop", namespace=namespace, source="pico", params_file=str(settings))


@pytest.mark.launch(fixture=pico)
@pytest.mark.filterwarnings("ignore:Optimal rotation")
def test_a_pico_moves_the_body_and_a_dropped_connection_lets_go_of_the_grip(probe, port, avatar):
    joy, pose = probe.record(Joy, "joy"), HANDS_AHEAD | {"y": 1}
    probe.until(lambda: probe.count_publishers("joy"))
    packet = tracking(headset(pose, right={"grip": 1.0}) | body(pose))
    with socket.create_connection(("127.0.0.1", port)) as app:
        for role in ("left_hand", "right_foot"):
            probe.until(probe.is_at(avatar, role, Actor().poses(pose)[role], 0.02), lambda: app.sendall(packet))
        probe.until(lambda: joy and joy[-1].buttons[10], lambda: app.sendall(packet))
    probe.until(lambda: not joy[-1].buttons[10])
