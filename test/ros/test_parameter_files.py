"""Parameter files, as ros2 run and the launch files take them."""

import launch_pytest
import pytest
from rcl_interfaces.srv import GetParameters

from test.ros.launching import including
from test.test_settings import OTHERS, section


def parameter(probe, name):
    client = probe.create_client(GetParameters, "ik_node/get_parameters")
    probe.until(client.service_is_ready)
    probe.until((answer := client.call_async(GetParameters.Request(names=[name]))).done)
    return answer.result().values[0]


@pytest.mark.parametrize("name", ["/**/g1_teleop", "ik_node"])  # to ROS, the second is only the one in no namespace
def test_the_node_refuses_a_file_whose_settings_ros_gives_to_another(name, start, tmp_path):
    (tmp_path / "settings.yaml").write_text(section(name))
    node = start(params_file=tmp_path / "settings.yaml", robot="avatar")
    assert "left_elbow.lock for the node" in node.communicate(timeout=30)[1] and node.returncode == 1


def test_the_node_takes_its_own_section_of_a_shared_file(start, probe, namespace, tmp_path):
    (tmp_path / "settings.yaml").write_text(section(f"{namespace}/ik_node") + section("/b/ik_node", 1.5) + OTHERS)
    start(params_file=tmp_path / "settings.yaml", robot="avatar")
    assert parameter(probe, "model.joints.left_elbow.lock").double_value == 0.5


@launch_pytest.fixture
def one_of_two(namespace, tmp_path):
    common = "/**: {ros__parameters: {use_sim_time: true, targets.head.position_weights: [1, 1, 0]}}"
    (tmp_path / "settings.yaml").write_text(section(f"{namespace}/ik_node") + section("/b/ik_node", 1.5) + common)
    return including("teleop", namespace=namespace, params_file=str(tmp_path / "settings.yaml"))


@pytest.mark.launch(fixture=one_of_two)
def test_a_launch_file_takes_its_namespaces_section_and_the_files_clock(probe):
    assert parameter(probe, "model.joints.left_elbow.lock").double_value == 0.5
    assert parameter(probe, "use_sim_time").bool_value
