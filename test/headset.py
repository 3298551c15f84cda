"""Meta's emulated headset, IWER, in a real Chromium."""

import shutil
import time
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ik_node import Pose
from ik_node.geometry.axes import from_ros, to_ros

IWER = Path(__file__).with_name("node_modules") / "iwer/build/iwer.min.js"
FLAGS = "--use-angle=swiftshader --enable-unsafe-swiftshader --disable-background-networking --disable-quic"
INSTALL = """
globalThis.requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 35); // it is drawn by the CPU
globalThis.cancelAnimationFrame = clearTimeout;
globalThis.device = new IWER.XRDevice({...IWER.metaQuest3, supportedSessionModes: %s}, {stereoEnabled: false});
device.installRuntime({forceInstall: true});
// IWER flags every controller's position as a guess.
globalThis.guess = (side, flag) => (device.controllers[side].inputSource.gripSpace[IWER.P_SPACE].emulated = flag);
guess("left", false);
guess("right", false);
// A pose that stops dead is a frozen tracker, so each has a tremor.
globalThis.places = {};
setInterval(() => {
  for (const [role, [x, y, z, ...turn]] of Object.entries(places)) {
    const side = role.split("_")[0];
    for (const part of role === "head" ? [device] : [device.controllers[side], device.hands[side]]) {
      part.position.set(x + 5e-6 * Math.sin(performance.now()), y, z);
      part.quaternion.set(...turn);
    }
  }
}, 15);
"""


class Headset:
    def __init__(self, page):
        self.page = page

    def place(self, poses):
        """IWER places a controller by its pointing pose, and works out the grip from that."""
        self.page.evaluate(
            "poses => Object.assign(places, poses)",
            {role: from_ros(pose, "openxr").values() for role, pose in poses.items()},
        )

    def place_grips(self, poses):
        """As `place`, but with the controllers' grip poses there."""
        for side in ("left", "right"):
            offset = self.page.evaluate(
                f"[...device.controllers.{side}.inputSource.gripSpace[IWER.P_SPACE].offsetMatrix]"
            )
            matrix = np.reshape(offset, (4, 4)).T
            grip = to_ros(Pose(matrix[:3, 3], matrix[:3, :3]), "openxr")
            poses = poses | {f"{side}_hand": poses[f"{side}_hand"] @ grip.inverse()}
        self.place(poses)

    def press(self, side, button, value=1):
        self.page.evaluate(f"device.controllers.{side}.updateButtonValue('{button}', {value})")

    def push_stick(self, side, right, back):
        self.page.evaluate(f"device.controllers.{side}.updateAxes('thumbstick', {right}, {back})")

    @property
    def state(self):
        return self.page.text_content("#state")

    def wait_for(self, text, seconds=20, each=lambda: None):
        """Gives how long it took until the panel had this text."""
        start = time.monotonic()
        while text not in self.state:
            assert time.monotonic() - start < seconds, self.state
            each()
            time.sleep(0.02)
        return time.monotonic() - start

    def view(self):
        """What the operator sees, as RGB."""
        picture = self.page.screenshot(style="body > :not(div) { display: none } body { background: black !important }")
        return np.array(Image.open(BytesIO(picture)).convert("RGB")).astype(int)


def where(image, channel):
    """The middle of the pixels that are plainly of that colour, as shares of the width and height."""
    rows, columns = np.nonzero(image[..., channel] > 3 * np.delete(image, channel, -1).max(-1) + 60)
    return (columns.mean() / image.shape[1], rows.mean() / len(image)) if len(rows) else None


@contextmanager
def chromium(running=[]):  # noqa: B006
    """Inside another's block it is the same browser, which saves seconds."""
    if running:
        yield running[0]
        return
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("it needs Chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        running.append(playwright.chromium.launch(executable_path=program, args=FLAGS.split()))
        try:
            yield running[0]
        finally:
            running.pop().close()


@contextmanager
def browser_page(width, height):
    with (
        chromium() as browser,
        browser.new_page(viewport={"width": width, "height": height}, ignore_https_errors=True) as page,
    ):
        yield page


@contextmanager
def headset_at(address, modes=("immersive-vr", "immersive-ar"), script="", size=(320, 240)):
    if not IWER.exists():
        pytest.skip("it needs `npm install` in test/")
    with browser_page(*size) as page:
        page.add_init_script(IWER.read_text() + ";globalThis.IWER ??= IWER;" + INSTALL % list(modes) + script)
        page.goto(address)
        page.click("#start")
        yield Headset(page)
