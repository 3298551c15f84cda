"""From a device, a driver or a file to a moving body, by the launch files."""

import select
import signal
import socket
import subprocess
import time
from contextlib import closing

import launch_pytest
import numpy as np
import pytest
from ament_index_python.packages import get_packages_with_prefixes
from builtin_interfaces.msg import Time
from sensor_msgs.msg import Joy
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from ik_node import Performer, Settings, open_recording
from ik_node.cli.main import main
from ik_node.devices.source import Reading
from ik_node.geometry.axes import from_ros
from ik_node.operator.tracking.calibration import STANDARD_DEVICES
from ik_node.ros.messages import to_transform
from ik_node.ros.qos import LATCHED
from test.actor import HANDS_AHEAD, SIX, SQUATTING, STANDING, Actor
from test.headset import headset_at
from test.network import free_port
from test.ros.launching import SHARE, including
from test.skeletons import write_bvh
from test.tables import write_table

needs_rosbag = pytest.mark.skipif("ros2bag" not in get_packages_with_prefixes(), reason="rosbag2 is not installed")


@pytest.fixture
def port():
    return free_port(socket.SOCK_DGRAM)


def with_source(name, namespace, port, folder, more=""):
    pytest.importorskip({"webxr": "aiohttp", "vmc": "pythonosc"}[name])
    (folder / "settings.yaml").write_text(f"source: {{port: {port}}}\nnode: {{countdown: 0}}\n{more}")
    return including("teleop", namespace=namespace, source=name, params_file=str(folder / "settings.yaml"))


@launch_pytest.fixture
def webxr(namespace, port, tmp_path):
    return with_source("webxr", namespace, port, tmp_path)


@launch_pytest.fixture
def vmc(namespace, port, tmp_path):
    return with_source("vmc", namespace, port, tmp_path)


@pytest.mark.launch(fixture=webxr)
@pytest.mark.slow
def test_a_headsets_browser_moves_the_body_and_a_button_calibrates(probe, port, avatar):
    joy = probe.record(Joy, "joy")
    probe.until(lambda: probe.count_publishers("joy") and probe.joint_states)
    with headset_at(f"http://127.0.0.1:{port}") as headset:
        headset.place(Actor(1.6).devices({"x": 1.0}, STANDARD_DEVICES))  # so that the height is exact
        probe.until(lambda: probe.position(avatar, "left_hand")[0] > 0.8 and "3 tracked" in headset.state)
        headset.press("left", "y-button")
        probe.until(lambda: "An operator of 1.60 m" in headset.state)
    assert joy[-1].buttons[3] == 1


@pytest.mark.launch(fixture=vmc)
def test_vmc_moves_the_body(probe, port, avatar):
    from ik_node.devices.vmc.sender import VmcSender

    devices, hand = Actor().devices(HANDS_AHEAD | {"y": 1}), Actor().poses(HANDS_AHEAD | {"y": 1})["left_hand"]
    with closing(VmcSender(f"127.0.0.1:{port}")) as sender:
        probe.until(probe.is_at(avatar, "left_hand", hand, 0.02), lambda: sender.send_reading(Reading(devices)))


@pytest.fixture
def renderer():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        yield listener


@launch_pytest.fixture
def vmc_in_and_out(namespace, port, renderer, tmp_path):
    return with_source("vmc", namespace, port, tmp_path, f"output: {{vmc: '127.0.0.1:{renderer.getsockname()[1]}'}}")


@pytest.mark.launch(fixture=vmc_in_and_out)
def test_a_face_that_comes_in_by_vmc_goes_out_with_the_bones(probe, port, renderer):
    from ik_node.devices.vmc.sender import VmcSender

    def has_face_and_bones():
        packet = renderer.recv(65536) if select.select([renderer], [], [], 0)[0] else b""
        return b"Blink" in packet and b"LeftUpperArm" in packet

    reading = Reading(Actor().devices(HANDS_AHEAD), face={"Blink": 0.5})
    with closing(VmcSender(f"127.0.0.1:{port}")) as sender:
        probe.until(has_face_and_bones, lambda: sender.send_reading(reading))


@launch_pytest.fixture(params=["libsurvive", "vrpn_mocap"])
def driver(namespace, request):
    path = SHARE / f"config/{request.param}.yaml"
    return including("teleop", namespace=namespace, params_file=str(path)), Settings.load(path)


@pytest.mark.launch(fixture=driver)
@pytest.mark.slow
def test_the_shipped_settings_follow_their_driver_from_a_t_pose(driver, probe, avatar):
    settings = driver[1]

    def publish(angles):
        for role, pose in Actor().worn(angles | {"x": 1e-4 * np.sin(99 * time.monotonic())}).items():  # never frozen
            if (entry := settings.trackers.get(role)) and entry.frame:
                probe.send(
                    "/tf", TFMessage(transforms=[to_transform(pose, "libsurvive_world", entry.frame, Time(sec=3))])
                )
            elif entry:
                probe.send_pose(entry.topic, from_ros(pose, "openxr"), "world")

    publish(STANDING)  # each topic is found first
    probe.until(lambda: probe.says("trackers") == "6 tracked", lambda: publish({}))
    wanted = Actor().poses(HANDS_AHEAD)["left_hand"]
    probe.until(probe.is_at(avatar, "left_hand", wanted, 0.03), lambda: publish(HANDS_AHEAD))


def test_each_tracker_may_have_its_own_kind_of_message_and_axes(probe, start, avatar):
    drivers = {"head.topic": "vive", "head.axes": "unity", "left_hand.frame": "wrist"}
    start(robot="avatar", calibration="exact", **{f"trackers.{name}": value for name, value in drivers.items()})
    poses = Actor().poses(HANDS_AHEAD | {"x": 2}, SIX)
    strap = to_transform(poses["head"].inverse() @ poses["left_hand"], "puck", "wrist", Time())
    probe.send("/tf_static", TFMessage(transforms=[strap]), LATCHED)

    def publish():
        probe.send("vive", to_transform(from_ros(poses["head"], "unity"), "world", "hmd", Time()))
        probe.send("/tf", TFMessage(transforms=[to_transform(poses["head"], "world", "puck", Time())]))

    probe.until(lambda: all(probe.is_at(avatar, role, poses[role])() for role in ("head", "left_hand")), publish)


@launch_pytest.fixture
def bvh(namespace, tmp_path):
    return including(
        "demo", namespace=namespace, input=str(write_bvh(tmp_path / "a.bvh", [SQUATTING] * 9 + [STANDING]))
    )


@pytest.mark.launch(fixture=bvh)
@pytest.mark.slow
def test_the_demo_plays_a_bvh_file(probe, avatar):
    probe.until(probe.is_at(avatar, "left_hand", Actor().poses(SQUATTING)["left_hand"], 0.04))
    probe.until(lambda: probe.says("trackers") == "11 tracked")


@needs_rosbag
@pytest.mark.parametrize("kind", ["mcap", "db3"])
def test_ros2_bag_plays_what_we_write(kind, probe, namespace, tmp_path):
    pytest.importorskip("rosbags")
    table, bag = write_table(tmp_path / "in.csv", map(Performer().frame, np.arange(30) / 60)), tmp_path / f"out.{kind}"
    assert main(["solve", "--input", str(table), "--output", str(bag)]) == 0
    command = ["ros2", "bag", "play", bag, "--loop", "--disable-keyboard-controls", "--remap"]
    with subprocess.Popen([*command, f"/joint_states:={namespace}/joint_states"]) as player:
        try:
            probe.until(lambda: len(probe.joint_states) > 30 and "left_hand" in probe.transforms)
            description = probe.record(String, "/robot_description", LATCHED)  # late, as RViz may be
            probe.until(lambda: description)
        finally:
            player.send_signal(signal.SIGINT)
    assert probe.transforms["pelvis"][1].position[2] > 0.8 and "<robot" in description[0].data


@needs_rosbag
@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_we_read_what_ros2_bag_records(storage, probe, namespace, tmp_path):
    pytest.importorskip("rosbags")
    poses, command = Actor().devices(HANDS_AHEAD), ["ros2", "bag", "record", "-s", storage, "-o", tmp_path / "bag"]
    with subprocess.Popen([*command, f"{namespace}/trackers"], stdin=subprocess.DEVNULL) as recorder:
        try:
            probe.send_frame(poses)
            probe.spin(0.5, lambda: probe.send_frame(poses))
        finally:
            recorder.send_signal(signal.SIGINT)
    frames = list(open_recording(tmp_path / "bag"))
    assert len(frames) > 5 and np.allclose(frames[-1].poses["head"].position, poses["head"].position)
