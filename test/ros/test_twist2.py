"""The policy profile under ROS: to TWIST2 through a real Redis server, and in the simulator."""

from contextlib import closing

import launch_pytest
import pytest
from geometry_msgs.msg import Twist, Vector3
from sensor_msgs.msg import Joy
from std_msgs.msg import String

from ik_node.operator.gamepad import GRIPS, A
from ik_node.ros.qos import LATCHED
from test.actor import HANDS_AHEAD, Actor
from test.command.unitree.robots import unitree_urdf
from test.robots import trembling
from test.ros.launching import including
from test.twist2.stand_in import BODY, LEFT, Server, obeying, write_policy


def launched(namespace, folder, settings, **arguments):
    (folder / "g1.urdf").write_text(unitree_urdf(hands="dex3"))
    (folder / "settings.yaml").write_text(f"source: {{name: none}}\ncommand: {{blend: 0.5}}\n{settings}")
    files = {"robot": str(folder / "g1.urdf"), "params_file": str(folder / "settings.yaml")}
    return including("manipulate", namespace=namespace, **files, **arguments)


class Operator:
    """Holds the dead-man, squeezes the left trigger, and keeps pressing A, as a busy machine may cause a hold."""

    def __init__(self, probe):
        self.probe, self.poses, self.count, self.holds_on = probe, Actor().devices(HANDS_AHEAD), 0, True

    def act(self):
        self.count += 1
        down = (GRIPS[1], *[A] * (self.count % 20 < 10)) if self.holds_on else ()
        self.probe.send_frame(trembling(self.poses, self.count))
        self.probe.send("joy", Joy(axes=[0.0, 0.0, 0.0, 0.0, -1.0, 0.0], buttons=[int(n in down) for n in range(11)]))
        self.probe.send("cmd_vel", Twist(linear=Vector3(x=0.5)))


@launch_pytest.fixture
def live(namespace, tmp_path):
    server = Server(tmp_path)
    return launched(namespace, tmp_path, f"twist2: {{port: {server.port}}}", hardware="twist2", hands="dex3"), server


@pytest.mark.launch(fixture=live)
@pytest.mark.slow
def test_cmd_vel_walks_twist2_until_the_dead_man_is_released_and_lowcmd_is_never_sent(live, probe):
    server, operator = live[1], Operator(probe)
    states, prompts = (probe.record(String, f"ik_node/{name}", LATCHED) for name in ("state", "prompt"))
    probe.until(lambda: prompts and "does not answer" in prompts[-1].data, seconds=60)
    with closing(server.start()), obeying(server):
        probe.until(lambda: server.walks() and max(server.get(LEFT)) > 1, operator.act, seconds=60)
        assert len(probe.joint_states[-1].name) == 29 + 14 and "left_hand" in probe.transforms
        operator.holds_on = False
        probe.until(lambda: states[-1].data.startswith("holding") and server.get(BODY)[:2] == [0, 0], operator.act)
    assert not probe.count_publishers("/lowcmd")


@launch_pytest.fixture
def simulated(namespace, tmp_path):
    pytest.importorskip("mujoco")
    pytest.importorskip("onnxruntime")
    return launched(namespace, tmp_path, "", policy=write_policy(tmp_path / "policy.onnx"))


@pytest.mark.launch(fixture=simulated)
@pytest.mark.slow
def test_the_simulator_runs_the_policy(probe):
    """This network only holds TWIST2's own first pose, whose elbows no other part of ik_node knows."""
    probe.until(lambda: len(probe.joint_states) > 50, seconds=60)
    first = dict(zip(probe.joint_states[50].name, probe.joint_states[50].position, strict=True))
    assert first["left_elbow_joint"] == pytest.approx(1.2, abs=0.15)
    probe.until(lambda: probe.count_subscribers("cmd_vel"), seconds=60)
