"""Over real UDP. Packets are put together here, from the protocol's description."""

import signal
import socket
import struct
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Frame, Pipeline, Pose, Settings, open_recording
from ik_node.devices.live import open_source
from ik_node.devices.source import Reading, SourceSettings
from ik_node.operator.gamepad import Gamepad
from ik_node.operator.tracking.calibration import STANDARD_DEVICES
from ik_node.session import Session
from test.actor import HANDS_AHEAD, SQUATTING, STANDING, Actor
from test.network import free_port
from test.skeletons import bones
from test.urdfs import turn

pytest.importorskip("pythonosc")


def text(words):
    return words.encode() + b"\0" * (4 - len(words.encode()) % 4)


def message(kind, name, pose, local=""):
    x, y, z, qx, qy, qz, qw = pose.values()
    values = struct.pack(">7f", -y, z, x, -qy, qz, qx, -qw)  # with a negative w, as SlimeVR often has
    return text(f"/VMC/Ext/{kind}/Pos{local}") + text(",sfffffff") + text(name) + values


def bundle(*parts):
    return b"#bundle\0" + bytes(8) + b"".join(struct.pack(">i", len(part)) + part for part in parts)


def blend_shape(name, weight):
    return text("/VMC/Ext/Blend/Val") + text(",sf") + text(name) + struct.pack(">f", weight)


def send(port, *packets, host="127.0.0.1"):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        sender.bind((host, 0))
        for packet in packets:
            sender.sendto(packet, ("127.0.0.1", port))


@pytest.fixture
def port():
    return free_port(socket.SOCK_DGRAM)


@pytest.fixture
def source(port):
    with closing(open_source(SourceSettings("vmc", port=port, roles={"chest": "LHR-C"}))) as source:
        yield source


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name, pose in expected.items():
        assert_allclose(np.vstack(found[name]), np.vstack(pose), atol=1e-4, err_msg=name)


def test_slimevrs_roles_are_known_and_its_points_are_moved_to_ours(source, port):
    waist, sole = Pose(np.array([1, 2, 0.9]), turn(z=0.5)), Pose(np.array([1, 2.1, 0]))
    parts = {"WAIST": waist, "LEFT_FOOT": sole, "RIGHT_ELBOW": Pose()}
    send(port, bundle(bundle(*(message("Tra", f"human://{name}", pose) for name, pose in parts.items()))))
    expected = {
        "pelvis": waist,
        "left_foot": Pose(np.array([1, 2.1, 0.08])),
        "right_elbow": Pose(rotation=turn(x=np.pi / 2)),
    }
    assert source.address.startswith("UDP 127.0.0.1:")
    assert_same(source.read(1).poses, expected)


@pytest.mark.parametrize("angles", [{}, STANDING, HANDS_AHEAD], ids=range(3))
def test_slimevrs_hands_lead_to_the_wrists(source, port, avatar, angles):
    """Its hands are unturned when the arms hang, and lie 13 cm ahead of the wrists and 3.5 cm below them."""
    true, parts = Actor().poses(angles), [message("Bone", name, Pose()) for name in ("Hips", "LeftHand", "RightHand")]
    for role, raised in (("left_hand", np.pi / 2), ("right_hand", -np.pi / 2)):
        hand = true[role] @ Pose(rotation=turn(x=raised)) @ Pose(np.array([0.13, 0, -0.035]))
        parts.append(message("Con", f"human://{role.upper()}", hand))
    send(port, bundle(*parts))
    result = Pipeline(avatar).step(Frame(0, Actor().devices(angles) | source.read(1).poses))
    for role in ("left_hand", "right_hand"):
        assert_allclose(result.link_pose(role).position, true[role].position, atol=0.02)
        assert_allclose(result.link_pose(role).rotation, true[role].rotation, atol=0.1)


def test_a_controller_that_slimevr_passes_on_stays_as_it_is(source, port):
    controller = Actor().devices(HANDS_AHEAD)["left_hand"]
    send(port, bundle(message("Bone", "Hips", Pose()), message("Con", "human://LEFT_HAND", controller)))
    assert_same(source.read(1).poses, {"left_hand": controller})


def test_devices_get_roles_by_kind_side_or_setting_and_the_operators_scale_wins(source, port):
    devices, other = Actor().devices(HANDS_AHEAD | {"heading": 3}), Pose(np.ones(3))
    packets = [message("Hmd", "H", devices["head"], "/Local"), message("Hmd", "H", other)]
    packets += [message("Con", "A", devices["right_hand"]), message("Con", "B", devices["left_hand"])]
    send(port, *packets, message("Tra", "LHR-C", other), message("Tra", "LHR-D", other))
    assert_same(source.read(1).poses, devices | {"chest": other, "LHR-D": other})


def test_two_devices_with_one_role_are_both_named_and_neither_is_followed(source, port, caplog, monkeypatch):
    monkeypatch.setattr("ik_node.devices.naming._log.handlers", [caplog.handler])
    send(port, message("Hmd", "one", Pose()), message("Hmd", "two", Pose()))
    assert source.read(1) is None and "'one' and 'two' both have the role head" in caplog.text


@pytest.mark.filterwarnings("ignore:Optimal rotation")
def test_a_sender_of_only_bones_gives_eleven_trackers_at_human_size(source, port):
    unity = {"Arm": "UpperArm", "ForeArm": "LowerArm", "UpLeg": "UpperLeg", "Leg": "LowerLeg"}
    world, messages = bones(SQUATTING), []
    for name, (parent, pose) in world.items():
        position, rotation = world[parent][1].inverse() @ pose if parent else pose
        part = name.removeprefix("Left").removeprefix("Right")
        messages.append(message("Bone", name.replace(part, unity.get(part, part)), Pose(0.6 * position, rotation)))
    send(port, bundle(message("Root", "root", Pose()), *messages))
    found, expected = source.read(1).poses, Actor().poses(SQUATTING)
    del found["chest"], expected["chest"]  # only its orientation counts
    assert_same(found, {role: pose @ STANDARD_DEVICES.get(role, Pose()) for role, pose in expected.items()})


def test_a_face_from_another_device_rides_on_the_poses_and_does_not_take_the_operators_place(source, port):
    send(port, bundle(blend_shape("Blink", 0.25), blend_shape("A", np.inf)), host="127.0.0.2")
    assert source.read(1) is None
    send(port, message("Hmd", "H", Pose()), blend_shape("Joy", 1))
    send(port, blend_shape("Blink", 0.5), message("Tra", "stranger", Pose()), host="127.0.0.2")
    reading = source.read(1)
    assert reading.face == {"Blink": 0.5, "Joy": 1} and list(reading.poses) == ["head"]


def test_junk_is_passed_over(source, port):
    good, random = bundle(message("Hmd", "H", Pose(np.ones(3)))), np.random.default_rng(0)
    nested = good
    for _ in range(2500):
        nested = bundle(nested)
    junk = [
        b"",
        b"#bundle\0" + bytes(8) + struct.pack(">i", -4) * 2,
        nested,
        text("/VMC/Ext/Hmd/Pos") + text(",s") + text("H"),
    ]
    junk += [good[:end] for end in range(len(good))] + [good[:36] + random.bytes(48) for _ in range(200)]
    for packet in junk:
        send(port, packet)
        assert all(pose.is_valid() for pose in (source.read(0) or Reading({})).poses.values())
    send(port, good)
    assert source.read(1).poses["head"].position.tolist() == [1, 1, 1]


def test_after_a_flood_of_strangers_the_newest_pose_wins(source, port):
    head = [message("Hmd", "H", Pose(np.array([x, 0, 1.0]))) for x in (0, 1)]
    send(port, *(bundle(head[0], message("Tra", str(number), Pose())) for number in range(20_000)))
    while reading := source.read(0):
        assert len(reading.poses) <= 64
    send(port, *head)
    assert source.read(1).poses["head"].position[0] == 1


def start(*words):
    process = subprocess.Popen([sys.executable, "-m", "ik_node", *map(str, words)], stdout=subprocess.PIPE, text=True)
    assert "UDP" in process.stdout.readline() and "Ctrl-C" in process.stdout.readline()
    return process


def test_a_forwarded_source_keeps_its_roles_buttons_and_face(source, port):
    from ik_node.devices.vmc.sender import VmcSender

    poses, pad = Actor().worn(SQUATTING), Gamepad((0.5, 0, 0, 0, -1, 0), (True,) + (False,) * 10, ("left",))
    first = free_port(socket.SOCK_DGRAM)
    with start("forward", "--source", "vmc", f"--set=source.port={first}", f"--to=127.0.0.1:{port}") as process:
        with closing(VmcSender(f"127.0.0.1:{first}")) as sender:
            sender.send_reading(Reading(poses, pad, face={"Joy": 0.5}))
        reading = source.read(10)
        process.terminate()
    assert_same(reading.poses, poses)
    assert reading.gamepad == pad and reading.face == {"Joy": 0.5}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_recording_keeps_what_it_has_however_it_is_stopped(stop, port, tmp_path):
    path, head = tmp_path / "take.csv", Pose(np.array([0, 0, 1.6]))
    with start("record", "--source", "vmc", f"--set=source.port={port}", "--output", path) as process:
        for _ in range(1000):
            send(port, message("Hmd", "H", head))
            time.sleep(0.01)
            if path.exists() and path.read_text().count("\n") > 5:
                break
        process.send_signal(stop)
    frames = list(open_recording(path))
    assert len(frames) >= 5
    assert_same(frames[-1].poses, {"head": head})


def test_the_viewer_passes_on_the_face(source, port, avatar):
    live = pytest.importorskip("ik_node.viewer.live")
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as renderer:
        renderer.bind(("127.0.0.1", 0))
        renderer.settimeout(2)
        settings = Settings().updated({"output.vmc": f"127.0.0.1:{renderer.getsockname()[1]}"})
        session = Session(Pipeline(avatar, settings))
        window = live.Live(live.Stage(session.pipeline, "vmc", "127.0.0.1", free_port()), session, source)
        send(port, bundle(message("Hmd", "H", Pose(np.array([0, 0, 1.65]))), blend_shape("Blink", 0.5)))
        window.advance(0.02)
        window.server.stop()
        assert blend_shape("Blink", 0.5) in renderer.recv(65536)


def test_the_viewer_follows_a_live_source_and_names_a_device_without_a_role(source, port, avatar):
    live = pytest.importorskip("ik_node.viewer.live")
    session = Session(Pipeline(avatar))
    window = live.Live(live.Stage(session.pipeline, "vmc", "127.0.0.1", free_port()), session, source)
    send(port, bundle(message("Hmd", "H", Pose(np.array([2, 0, 1.65]))), message("Tra", "<LHR>", Pose())))
    window.advance(0.02)
    assert window.result.base.position[0] > 1.7 and "&lt;LHR&gt; has no role" in window.readout.content
    window.advance(0.02)
    window.server.stop()
    assert "has no role" not in window.readout.content
