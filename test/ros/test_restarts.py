"""Neighbours are killed and started again under a running node."""

import json

import numpy as np
import pytest
import yaml
from sensor_msgs.msg import JointState

from ik_node.cli.main import main
from test.ros.test_commanding import Operator


def kill(process):
    process.kill()
    process.communicate()


@pytest.mark.slow
def test_it_says_that_its_source_is_gone_and_follows_the_next(probe, start):
    start(robot="avatar")
    source = start("ik_node_player")
    probe.until(lambda: probe.says("trackers") == "3 tracked")
    kill(source)
    probe.until(lambda: "lost" in probe.says("trackers"))
    start("ik_node_player")
    probe.until(lambda: probe.says("trackers") == "3 tracked")
    assert np.isfinite([each.position for each in probe.joint_states]).all()


def test_it_outlives_the_state_publisher_that_gave_it_the_robot(probe, start, robot, tmp_path):
    parameters = {"/**": {"ros__parameters": {"robot_description": robot.tree.description.portable_xml()}}}
    (file := tmp_path / "description.yaml").write_text(yaml.safe_dump(parameters))
    node = start()
    for _ in range(2):
        publisher = start("robot_state_publisher", "robot_state_publisher", params_file=str(file))
        probe.until(lambda: "left_hand" in probe.transforms and "pelvis" in probe.transforms)
        kill(publisher)
        probe.spin(0.3)
        probe.transforms.clear()
    assert node.poll() is None


@pytest.mark.parametrize("simulated_time", [True, False])
@pytest.mark.slow
def test_it_holds_and_says_why_when_the_simulator_dies_and_then_starts_from_the_new_ones_pose(
    probe, start, simulated_time, tmp_path, capsys
):
    pytest.importorskip("mujoco")
    command = ["urdf", "--json", "--simulate", "--set=command.blend=0.5", "--set=command.dead_man=1"]
    assert main(command) == 0
    parameters = json.loads(capsys.readouterr().out)["parameters"] | {"use_sim_time": simulated_time}
    (file := tmp_path / "settings.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
    operator, commands = Operator(probe), probe.record(JointState, "simulator_commands")
    start(params_file=str(file))
    simulator = start("ik_node_simulator", params_file=str(file))
    probe.until(operator.sees("engaged"), operator.act)
    kill(simulator)
    probe.until(operator.sees("holding"), operator.act, seconds=5)
    assert ("clock has stopped" if simulated_time else "stale") in operator.states[-1].data
    start("ik_node_simulator", params_file=str(file))
    probe.until(operator.sees("engaged"), operator.act)
    probe.spin(0.5, operator.act)
    # A command is worth 20 ms at the most, so a jump at the joints' limit of 10 rad/s would be 0.2 rad. The approach is
    # about 1.5 rad/s, but faster while it catches up after a late tick or passes a singular shoulder: allow 4 rad/s.
    assert np.abs(np.diff([each.position for each in commands[-40:]], axis=0)).max() < 0.08
