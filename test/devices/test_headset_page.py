"""What an operator meets on the headset's page, in Chromium."""

import signal
import ssl
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import IkError, Pose, open_recording
from ik_node.devices.camera import Picture, from_pixels
from ik_node.devices.live import open_source
from ik_node.devices.source import SourceSettings
from ik_node.operator.gamepad import GRIPS
from test.actor import HANDS_AHEAD, Actor
from test.devices.test_webxr import until
from test.headset import browser_page, chromium, headset_at, where
from test.network import free_port

x509 = pytest.importorskip("cryptography.x509")
RED, BLUE = 0, 2
pytestmark = pytest.mark.xdist_group("headset page")


@pytest.fixture(scope="module", autouse=True)
def one_browser():
    with chromium():
        yield


def serving(port=None):
    return closing(open_source(SourceSettings("webxr", port=port or free_port())))


@contextmanager
def repeating(act):
    stop = threading.Event()

    def repeat():
        while not stop.wait(0.03):
            act()

    (thread := threading.Thread(target=repeat)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@contextmanager
def recording(path):
    words = ["record", "--source", "webxr", "--output", path, f"--set=source.port={(port := free_port())}"]
    with subprocess.Popen([sys.executable, "-m", "ik_node", *words], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert f"http://127.0.0.1:{port}/" in process.stdout.readline()
            yield process, f"http://127.0.0.1:{port}/"
        finally:
            process.kill()


def standing_at(x, y, heading=0.0):
    return Actor().devices(HANDS_AHEAD | {"x": x, "y": y, "heading": heading})


@pytest.mark.slow
def test_a_recording_has_no_jump_across_new_origins_names_what_is_lost_and_is_saved_at_once(tmp_path):
    at_start = """Object.assign(places, %s);
    device.position.set(...places.head);
    device.quaternion.set(...places.head.slice(3));"""
    with recording(tmp_path / "take.csv") as (process, address):
        with headset_at(address, script=at_start % {"head": [1, 1.6, -1, 0, 0, 0, 1]}) as headset:
            headset.wait_for("recording: 1 s")
            headset.page.evaluate("places = {}; device.recenter()")  # 1.4 m from the origin
            headset.wait_for("recording: 2 s")
            headset.page.evaluate("device.activeSession.end()")
            headset.wait_for("no head")
            headset.page.evaluate(at_start % {"head": [-3, 1.6, 2, 0, 1, 0, 0]})
            headset.page.click("#start")
            headset.wait_for("recording: ")
        with headset_at(address, script=at_start % {"head": [5, 1.6, 0, 0, 0.6, 0, 0.8]}) as headset:  # a second page
            headset.wait_for("recording: ")
            headset.page.evaluate("device.controllers.left.connected = false")
            headset.wait_for("no left hand is being recorded\nTo go on, wake the left controller")
            process.send_signal(signal.SIGINT)
            assert "Saved" in process.communicate(timeout=3)[0]  # where a polite close waits 3 s for the page's silence
            headset.wait_for("The recording is saved")
    heads = [frame.poses["head"] for frame in open_recording(tmp_path / "take.csv") if frame.poses["head"]]
    assert len(heads) > 20
    assert_allclose(
        [np.vstack(head) for head in heads], [np.vstack(Pose(np.array([1, -1, 1.6])))] * len(heads), atol=1e-3
    )


def test_after_a_recentring_a_step_forward_still_goes_the_way_that_the_operator_faces():
    with serving() as source, headset_at(source.address) as headset:
        headset.place(before := standing_at(1, 1, np.pi / 2))
        until(source, lambda reading: np.allclose(reading.poses["head"].position, before["head"].position, atol=1e-3))
        headset.page.evaluate("places = {}; device.recenter()")
        headset.page.wait_for_timeout(300)
        headset.page.evaluate("device.position.z -= 0.5")
        ahead = before["head"].position + np.array([0, 0.5, 0])
        until(source, lambda reading: np.allclose(reading.poses["head"].position, ahead, atol=1e-3))


def test_a_page_that_leaves_lets_go_of_the_dead_man():
    with serving() as source, headset_at(source.address) as headset:
        headset.press("right", "squeeze")
        until(source, lambda reading: reading.gamepad.is_down(GRIPS[1]))
        headset.page.evaluate("device.activeSession.end()")
        until(source, lambda reading: not reading.gamepad.is_down(GRIPS[1]))


def test_a_controller_that_goes_is_lost_and_not_let_go():
    with serving() as source, headset_at(source.address) as headset:
        until(source, lambda reading: reading.gamepad.lost == ())
        headset.page.evaluate("device.controllers.left.connected = false")
        until(source, lambda reading: reading.gamepad.lost == ("left",))
        headset.page.evaluate("device.primaryInputMode = 'hand'")
        until(source, lambda reading: reading.gamepad.lost == ("left", "right"))


def test_the_page_is_true_after_two_presses_of_start_in_the_menu_and_after_leaving():
    twice = """addEventListener("click", () => setTimeout(() => start.click()), {once: true});"""
    with (
        serving() as source,
        headset_at(source.address, script=twice) as headset,
        repeating(lambda: source.show("idle\nPut the headset on")),
    ):
        headset.wait_for("Put the headset on, and look around")
        assert "Start" not in headset.state and "passthrough" in headset.page.text_content("#start")
        headset.page.evaluate("device.updateVisibilityState('visible-blurred')")
        headset.wait_for("The headset's menu is open")
        headset.page.evaluate("device.activeSession.end()")
        headset.wait_for("Put the headset on, and press Start")
        assert headset.page.is_enabled("#start")


def test_a_stall_of_the_solver_or_the_server_is_shown_within_a_second():
    """The page's own clock is read, as talking to a busy browser takes a while."""
    watch = """addEventListener("load", () => new MutationObserver(() => {
      if (state.textContent.startsWith("No connection")) globalThis.noticed ??= Date.now() / 1000;
      else globalThis.noticed = null;
    }).observe(state, {childList: true}));"""
    with serving() as source, headset_at(source.address, script=watch) as headset:
        headset.wait_for("engaged", each=lambda: source.show("engaged"))
        source.show("engaged")
        stalled = time.time()
        headset.wait_for("No connection to ik_node's solver")
        assert headset.page.evaluate("noticed") - stalled < 1.25  # a second, and the browser's share of a busy machine

        with repeating(lambda: source.show("engaged")):
            headset.wait_for("engaged")
            source._loop.call_soon_threadsafe((resume := threading.Event()).wait)
            stalled = time.time()
            try:
                headset.wait_for("No connection to ik_node\n")
                assert headset.page.evaluate("noticed") - stalled < 1.25
            finally:
                resume.set()
            headset.wait_for("engaged")


def test_over_https_the_page_returns_after_a_restart_with_a_certificate_that_apple_takes(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setattr("ik_node.devices.webxr.server._is_loopback", lambda host: False)
    first = open_source(SourceSettings("webxr", port=(port := free_port())))
    with headset_at(first.address) as headset:
        until(first, lambda reading: reading.poses)
        first.close()
        with serving(port) as second:
            assert second.address == first.address and until(second, lambda reading: reading.poses)
            headset.wait_for("not calibrated", each=lambda: second.show("not calibrated"))
            certificate = x509.load_pem_x509_certificate(ssl.get_server_certificate(("127.0.0.1", port)).encode())
    names, usage = (
        certificate.extensions.get_extension_for_class(each).value
        for each in (x509.SubjectAlternativeName, x509.ExtendedKeyUsage)
    )
    assert [str(name.value) for name in names] == ["127.0.0.1"] and x509.oid.ExtendedKeyUsageOID.SERVER_AUTH in usage
    pairing = tmp_path / "ik_node/pairing.json"
    assert pairing.stat().st_mode & 0o077 == 0

    pairing.write_text('{"version": 1, "token": ""}')
    with pytest.raises(IkError, match=r"pairing\.json is no pairing file"):
        serving()
    pairing.unlink()
    with serving(port) as third:
        assert third.address != first.address


def test_a_headset_that_refuses_passthrough_gets_vr():
    refusing = """const request = navigator.xr.requestSession.bind(navigator.xr);
    navigator.xr.requestSession = (mode, options) =>
      mode === "immersive-ar" ? Promise.reject(new DOMException("no", "NotSupportedError")) : request(mode, options);"""
    with serving() as source, headset_at(source.address, script=refusing):
        until(source, lambda reading: "head" in reading.poses)


def test_before_start_the_page_says_how_to_reach_it_from_a_headset():
    with serving() as source, browser_page(320, 240) as page:
        page.goto(source.address)
        page.get_by_text("adb reverse").wait_for()
        assert "--listen 0.0.0.0" in page.text_content("#directions") and page.is_disabled("#start")


def test_each_eye_sees_its_half_and_a_picture_that_freezes_is_marked_and_reported():
    pixels = np.zeros((30, 80, 3), np.uint8)
    pixels[:, :40, RED] = pixels[:, 40:, BLUE] = 255
    jpeg = from_pixels(pixels.tobytes(), "rgb8", 80, 30, 240)

    def film():
        source.show("idle")
        source.show_picture(Picture(jpeg, time.time()), is_stereo=True)

    with serving() as source, headset_at(source.address, ["immersive-vr"], "device.stereoEnabled = true;") as headset:
        assert not until(source, lambda reading: reading.poses).is_view_frozen  # no camera is no fault
        with repeating(film):
            headset.wait_for("idle")
            until(source, lambda reading: not reading.is_view_frozen and where(headset.view(), BLUE))
            assert where(view := headset.view(), RED)[0] < 0.5 < where(view, BLUE)[0]
        until(source, lambda reading: reading.is_view_frozen)
        assert "The picture has frozen" in headset.state and where(headset.view(), BLUE) is None
        with repeating(film):
            until(source, lambda reading: not reading.is_view_frozen)


@pytest.mark.slow
def test_no_text_is_cut_off():
    spy = """globalThis.rows = [];
    const fill = CanvasRenderingContext2D.prototype.fillText;
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
      const size = this.measureText(text);
      rows.push([text, x + size.width <= this.canvas.width && y + size.actualBoundingBoxDescent <= this.canvas.height]);
      fill.call(this, text, x, y);
    };"""
    prompt = "\n".join(["Holding: " + "very_long_joint_" * 12, "word " * 60, *["A line"] * 12, "", "Y: last"])
    with (
        serving() as source,
        headset_at(source.address, ["immersive-vr"], spy) as headset,
        repeating(lambda: source.show(prompt)),
    ):
        headset.wait_for("Y: last")
        headset.page.wait_for_function("() => rows.at(-1)?.[0].includes('last')")
        rows, view = headset.page.evaluate("rows"), headset.view()
    assert all(fits for _, fits in rows) and "".join("".join(text for text, _ in rows).split()).endswith(
        "".join(prompt.split())
    )
    assert view[len(view) // 2 :].any() and not (view[-3:].any() or view[:, :3].any() or view[:, -3:].any())
