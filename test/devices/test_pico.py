"""Over real TCP, on loopback."""

import random
import socket
import struct
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Frame, IkError, Pipeline, Pose
from ik_node.devices.live import open_source
from ik_node.devices.source import SourceSettings
from ik_node.operator.gamepad import GRIPS, A, Y
from ik_node.operator.tracking.calibration import STANDARD_DEVICES
from test.actor import HANDS_AHEAD, SQUATTING, STANDING, Actor
from test.network import free_port
from test.pico import ABSENT, body, headset, packet, text, tracking
from test.teleop.job import Job
from test.urdfs import turn

pytestmark = pytest.mark.filterwarnings("ignore:Optimal rotation")
HELD = {"grip": 1.0}


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def source(port):
    with closing(open_source(SourceSettings("pico", port=port, roles={"pelvis": "PC23WAIST"}))) as source:
        yield source


def connect(port):
    connection = socket.create_connection(("127.0.0.1", port))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


@pytest.fixture
def app(source, port):
    with connect(port) as connection:
        connection.sendall(packet(b"PA94SERIAL|-1", 0x19) + packet(b"PA94SERIAL|1.0|1.1", 0x6C))
        yield connection


@pytest.fixture
def send(source, app):
    return lambda *states: app.sendall(b"".join(map(tracking, states))) or source.read(5)


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=100.0)
    monkeypatch.setattr("ik_node.devices.pico.server.time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def assert_near(found, expected, metres=1e-4):
    assert found.keys() == expected.keys()
    for name, pose in expected.items():
        assert_allclose(found[name].position, pose.position, atol=metres, err_msg=name)
        assert_allclose(found[name].rotation, pose.rotation, atol=1e-4, err_msg=name)


def test_it_listens_on_loopback_and_says_if_the_port_is_taken(source, port):
    assert source.address == f"TCP 127.0.0.1:{port}" and source.read(0) is None
    with pytest.raises(IkError, match="pico cannot listen"):
        open_source(SourceSettings("pico", port=port))


def test_the_head_and_the_controllers_are_over_a_floor_at_zero(send):
    send(headset({}))
    pose = SQUATTING | {"heading": 1, "x": 2}
    assert_near(send(headset(pose)).poses, Actor().devices(pose, STANDARD_DEVICES), 0.005)


def test_buttons_and_sticks_are_a_gamepads(send):
    left, right = {"axisX": 0.5, "axisY": 1, "secondaryButton": True}, {"primaryButton": True, "trigger": 0.25} | HELD
    pad = send(headset({}, left, right)).gamepad
    assert pad.axes == (-0.5, 1, 0, 0, 0, -0.25) and np.flatnonzero(pad.buttons).tolist() == [A, Y, GRIPS[1]]


@pytest.mark.parametrize("mirror", [1, -1], ids=["XRoboToolkit", "pico-bridge"])
def test_the_body_gives_every_role_and_the_floor(send, avatar, mirror):
    pose = SQUATTING | {"heading": 2, "x": 1}
    poses, true = send(headset(pose) | body(pose, mirror)).poses, Actor().poses(pose)
    assert_near(poses, {role: each @ STANDARD_DEVICES.get(role, Pose()) for role, each in true.items()}, 0.01)
    assert len(Pipeline(avatar).step(Frame(0, poses)).trackers) == 11
    assert_near(send(body(pose, mirror)).poses, poses)


def test_a_jump_leaves_the_floor_and_a_new_origin_is_followed_gently(send, clock):
    heights = []
    for step in range(100):
        clock.now += 0.05
        heights.append(send(body(STANDING, lift=0.3 * (step > 0))).poses["left_foot"].position[2])
    assert heights[1:40] == pytest.approx([0.38] * 39, abs=0.005) and heights[-1] == pytest.approx(0.08, abs=0.035)
    assert np.abs(np.diff(heights[1:])).max() < 0.011


def test_motion_trackers_go_by_their_serials_and_gone_ones_are_left_out(send):
    serials = {"PC23WAIST": text(Pose()), "PC23OTHER": text(Pose()), "PC23OFF": ABSENT, "link:head": text(Pose())}
    joints = [{"sn": serial, "p": pose} for serial, pose in (serials | {"PC23GONE": text(Pose())}).items()]
    poses = send(headset({}) | {"Motion": {"joints": joints, "len": 4}}).poses
    assert poses.keys() == {"head", "left_hand", "right_hand", "pelvis", "PC23OTHER"}


def test_a_bare_hand_is_as_the_controller_that_it_would_hold_and_has_no_buttons(send):
    wrist = Actor().poses({})["left_hand"] @ Pose(rotation=turn(z=np.pi / 2))  # a joint points along its bone
    joints = [{"p": text(wrist @ Pose(np.array([0.01 * (joint - 1), 0, 0])))} for joint in range(26)]
    hands = {"Hand": {"leftHand": {"isActive": 1, "HandJointLocations": joints}, "rightHand": {"isActive": 0}}}
    held = send(headset({}) | hands).poses
    bare = send(headset({}, HELD, HELD) | hands | {"Input": 2})
    assert "left_index_tip" not in held and "right_hand" not in bare.poses and not any(bare.gamepad.buttons)
    assert_near({"left_hand": bare.poses["left_hand"]}, {"left_hand": held["left_hand"]})
    assert_allclose(
        bare.poses["left_little_tip"].position - bare.poses["left_thumb_tip"].position, [0, 0.2, 0], atol=1e-6
    )
    assert send(headset({}) | hands | {"Input": 2}).gamepad is None  # so that pedals can be used


def test_absent_devices_are_left_out_with_their_buttons(send):
    send(headset({}))
    state = headset({}, right=HELD | {"pose": ABSENT}) | {"Body": {"joints": [{"p": ABSENT}] * 24}}
    reading = send(state | {"Head": state["Head"] | {"status": 0}})
    assert (
        list(reading.poses) == ["left_hand"] and reading.gamepad.lost == ("right",) and not any(reading.gamepad.buttons)
    )


def test_the_newest_pose_wins_but_a_release_between_is_not_missed(send):
    send(headset({}, right=HELD))
    reading = send(headset({}), headset({"x": 1}, right=HELD))
    assert reading.poses["head"].position[0] > 1 and not reading.gamepad.is_down(GRIPS[1])


@pytest.mark.parametrize("mishap", ["closed", "reset", "menu"])
def test_the_dead_man_engages_a_robot_and_a_mishap_holds_it_at_once(source, app, send, handed, mishap):
    job = Job(handed)
    job.is_silent, read = True, type(job.session).read
    for controls in (HELD, HELD | {"primaryButton": True}, HELD):
        read(job.session, send(headset(HANDS_AHEAD, right=controls)).gamepad, job.now)
        job.run(0.04)
    assert job.state == "engaged"
    if mishap == "menu":
        app.sendall(tracking(headset(HANDS_AHEAD, right=HELD) | {"appState": {"focus": False}}))
    else:
        app.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", mishap == "reset", 0))
        app.close()
    read(job.session, source.read(5).gamepad, job.now)
    assert job.run(0.02).state.startswith("holding")


def test_a_second_headset_waits_for_the_first_and_then_goes_on_from_its_place(source, send, port, clock):
    head = send(headset({"x": 1}, right=HELD)).poses["head"]
    strangers = [connect(port) for _ in range(20)]
    strangers[-1].sendall(tracking(headset({"x": 5, "heading": 1}, right=HELD)))
    assert source.read(0) is None and send(headset({"x": 1}, right=HELD)).gamepad.is_down(GRIPS[1])
    clock.now += 3.1
    strangers[-1].sendall(tracking(headset({"x": 5, "heading": 1}, right=HELD)))
    reading = source.read(5)
    assert_near({"head": reading.poses["head"]}, {"head": head})
    assert not reading.gamepad.is_down(GRIPS[1])
    for each in strangers:
        each.close()


def test_a_packet_may_come_a_byte_at_a_time(source, app):
    *start, last = b"?" + packet(b"PA94SERIAL", 0x23) + tracking(headset({}))
    for byte in start:
        app.sendall(bytes([byte]))
        assert source.read(0) is None
    app.sendall(bytes([last]))
    assert len(source.read(5).poses) == 3


def test_decimal_commas_are_named(source, app, caplog):
    app.sendall(tracking({"Head": {"pose": "0,1,0,02,0,3,0,0,0,1"}}))
    assert source.read(0.05) is None and "decimal points" in caplog.text


ODD = [
    None,
    True,
    -1,
    1e308,
    float("nan"),
    10**400,
    "",
    "x",
    "nan,0,0,0,0,0,1",
    "1e300,0,0,0,0,0,1",
    [],
    [[]],
    {},
    {"p": 1},
]


def spoilt(value, dice):
    """With one part, at any depth, replaced."""
    if not (isinstance(value, dict | list) and value) or dice.random() < 0.15:
        return dice.choice(ODD)
    value, key = value.copy(), dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = spoilt(value[key], dice)
    return value


def test_any_bytes_give_valid_poses_or_none_and_the_next_packet_is_read(source, app, port):
    hand = {"isActive": 1, "HandJointLocations": [{"p": text(Pose())}] * 26}
    state = headset({}) | body({}) | {"Hand": {"leftHand": hand}, "Input": 0}
    state["Motion"] = {"joints": [{"sn": "A", "p": text(Pose())}], "len": 1}
    good, dice = tracking(state), random.Random(0)
    junk = [packet(b"[" * 50_000), packet(b"\xff\xfe"), packet(b""), b"?m\xff\xff\xff\xff", b"?m" * 10_000]
    for _ in range(150):
        flipped = bytes(dice.randrange(256) if dice.random() < 0.001 else byte for byte in good)
        junk += [dice.randbytes(200), good[: dice.randrange(len(good))], flipped]
    junk += [b" " * 50_000] * 2 + [tracking(spoilt(state, dice)) for _ in range(600)]
    count = 0
    for each in junk:
        app.sendall(each)
        if reading := source.read(0):
            assert all(pose.is_valid() for pose in reading.poses.values())
            assert not reading.gamepad or (max(map(abs, reading.gamepad.axes)) <= 1)
            count += 1
    app.sendall(good)
    assert count > 300 and len(source.read(5).poses) == 17
