import asyncio
import json
import os
import time
from contextlib import closing
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import IkError, Pose
from ik_node.devices.live import open_source
from ik_node.devices.source import SourceSettings
from ik_node.operator import gamepad
from ik_node.operator.tracking.calibration import STANDARD_DEVICES
from test.headset import headset_at
from test.network import free_port
from test.urdfs import turn

aiohttp = pytest.importorskip("aiohttp")
HEAD = json.dumps({"head": [0, 1.6, -1, 0, 0, 0, 1]})


@pytest.fixture
def source():
    with closing(open_source(SourceSettings("webxr", port=free_port()))) as source:
        yield source


@pytest.fixture
def source_on_a_network(monkeypatch, tmp_path):
    """It is told that loopback is a network, so that the test stays on this machine."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setattr("ik_node.devices.webxr.server._is_loopback", lambda host: False)
    with closing(open_source(SourceSettings("webxr", port=free_port()))) as source:
        yield source


def test_the_certificate_is_kept_until_it_is_about_to_run_out(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    path, seen = tmp_path / "ik_node/webxr.pem", []
    certificate = pytest.importorskip("ik_node.devices.webxr.pairing")
    for days in (300, 350, 0):
        certificate.tls_context("127.0.0.1")
        seen.append(path.read_bytes())
        os.utime(path, (time.time() - days * 86_400,) * 2)
    assert seen[0] == seen[1] != seen[2]


def until(source, condition):
    deadline = time.monotonic() + 20
    while not ((reading := source.read(0.1)) and condition(reading)):
        assert time.monotonic() < deadline, reading
    return reading


def test_a_headset_streams_poses_buttons_and_hands_and_shows_the_state(source):
    head, hand = Pose(np.array([1, 0.5, 1.6]), turn(z=0.7)), Pose(np.array([1.3, 0.7, 1.1]))
    with headset_at(source.address) as headset:
        assert "passthrough" in headset.page.text_content("#start")
        headset.place({"head": head, "left_hand": hand})
        headset.press("left", "y-button")
        headset.press("right", "trigger", 0.5)
        headset.push_stick("left", -1, 0)
        reading = until(
            source, lambda reading: reading.gamepad and reading.gamepad.axes[0] and reading.poses["head"].position[0]
        )
        assert_allclose(np.vstack(reading.poses["head"]), np.vstack(head), atol=1e-5)
        assert_allclose(reading.poses["left_hand"].position, hand.position, atol=0.06)
        assert reading.gamepad.axes == (1, 0, 0, 0, 0, -0.5) and np.flatnonzero(reading.gamepad.buttons) == [gamepad.Y]

        headset.wait_for("<b>holding</b>", each=lambda: source.show("<b>holding</b>"))

        headset.page.evaluate("guess('left', true)")
        until(source, lambda reading: reading.poses.keys() == {"head", "right_hand"})

        headset.page.evaluate("device.primaryInputMode = 'hand'")
        reading = until(source, lambda reading: reading.gamepad is None and "left_hand" in reading.poses)
        wrist = reading.poses["left_hand"] @ STANDARD_DEVICES["left_hand"].inverse()
        assert wrist.rotation[0, 1] > 0.6  # a left hand's fingers are along its y, and they point ahead

        headset.page.evaluate("device.updateVisibilityState('visible-blurred')")  # the system's menu is open
        until(source, lambda reading: not reading.poses)


@pytest.mark.slow
def test_on_a_network_it_needs_https_and_the_token_and_works_without_passthrough(source_on_a_network, tmp_path):
    address = source_on_a_network.address
    assert address.startswith("https://") and (tmp_path / "ik_node/webxr.pem").stat().st_mode & 0o077 == 0
    with headset_at(address, ["immersive-vr"]) as headset:
        until(source_on_a_network, lambda reading: len(reading.poses) == 3)
        paths = "", "poses", "prompt", "picture", "abcdefghjk/"
        assert [headset.page.goto(address[:-11] + path).status for path in paths] == [403] * 5


@pytest.mark.parametrize("header", [{"Origin": "http://elsewhere.example"}, {"Host": "elsewhere.example"}])
def test_another_site_in_the_users_browser_is_refused(source, header):
    assert source.address.startswith("http://127.0.0.1:")
    with pytest.raises(HTTPError, match="403"):
        build_opener(ProxyHandler({})).open(Request(source.address + "poses", headers=header))


async def close_code(connection):
    while not connection.closed:
        await connection.receive(10)
    return connection.close_code


def test_it_takes_one_operator_at_a_time(source):
    async def two():
        async with aiohttp.ClientSession() as session, session.ws_connect(source.address + "poses") as first:
            await first.send_str(HEAD)
            return await close_code(await session.ws_connect(source.address + "poses"))

    assert asyncio.run(two()) == 4000 and source.read(1).poses["head"].position.tolist() == [1, 0, 1.6]


@pytest.mark.parametrize(
    "messages",
    [["{"], ["[]"], ['{"head": [1]}'], ['{"left": {"buttons": 3}}'], ["[" * 5000], [" " * 9000 + "{}"], ["{}"] * 3000],
)
def test_junk_a_large_message_or_a_flood_ends_that_connection_and_no_more(source, messages):
    async def misbehave_and_return():
        async with aiohttp.ClientSession() as session:
            connection = await session.ws_connect(source.address + "poses")
            for message in messages:
                await connection.send_str(message)
            code = await close_code(connection)
            async with session.ws_connect(source.address + "poses") as again:
                await again.send_str(HEAD)
            return code

    assert asyncio.run(misbehave_and_return()) in (1006, 1008, 1009)
    until(source, lambda reading: "head" in reading.poses)


def test_a_port_in_use_is_named(source):
    with pytest.raises(IkError, match="cannot listen"):
        open_source(SourceSettings("webxr", port=int(source.address.split(":")[2][:-1])))
