"""Meta's emulated headset, IWER, in a real Chromium."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from ik_node.geometry.axes import from_ros

IWER = Path(__file__).with_name("node_modules") / "iwer/build/iwer.min.js"
FLAGS = "--use-angle=swiftshader --enable-unsafe-swiftshader --disable-background-networking --disable-quic"
INSTALL = """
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
}, 5);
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

    def press(self, side, button, value=1):
        self.page.evaluate(f"device.controllers.{side}.updateButtonValue('{button}', {value})")

    def push_stick(self, side, right, back):
        self.page.evaluate(f"device.controllers.{side}.updateAxes('thumbstick', {right}, {back})")

    @property
    def state(self):
        return self.page.text_content("#state")


@contextmanager
def browser_page(width, height):
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("it needs Chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=browser, args=FLAGS.split())
        yield chromium.new_page(viewport={"width": width, "height": height}, ignore_https_errors=True)
        chromium.close()


@contextmanager
def headset_at(address, modes=("immersive-vr", "immersive-ar")):
    if not IWER.exists():
        pytest.skip("it needs `npm install` in test/")
    with browser_page(320, 240) as page:
        page.add_init_script(IWER.read_text() + ";globalThis.IWER ??= IWER;" + INSTALL % list(modes))
        page.goto(address)
        page.click("#start")
        yield Headset(page)
