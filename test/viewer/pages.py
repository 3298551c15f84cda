"""The viewer as its command starts it, in a real Chromium. The test's own thread moves it on."""

import time
from base64 import b64decode
from contextlib import contextmanager
from io import BytesIO
from unittest.mock import patch

import numpy as np
import pytest
from PIL import Image

from ik_node.cli.main import main
from test.headset import browser_page
from test.network import free_port

PROJECT = """([x, y, z]) => {
  const {camera, canvas, nodeRefFromName} = window.__viserMutable;
  const point = nodeRefFromName["/world"].localToWorld(camera.position.clone().set(x, y, z)).project(camera);
  return [(1 + point.x) * canvas.clientWidth / 2, (1 - point.y) * canvas.clientHeight / 2];
}"""


@contextmanager
def window_of(*words):
    pytest.importorskip("viser")
    windows = []
    with patch("ik_node.cli.view._show", lambda window, _: windows.append(window)):
        assert main(["view", "--port", str(free_port()), *map(str, words)]) == 0
    try:
        yield windows[0]
    finally:
        windows[0].server.stop()


class Viewer:
    def __init__(self, window, page):
        self.window, self.page = window, page

    def until(self, condition, dt=0.0, seconds=30):
        end = time.monotonic() + seconds
        while True:
            self.window.advance(dt)
            if condition():
                return
            assert time.monotonic() < end, self.text
            self.page.wait_for_timeout(40)

    def play(self, frames):
        for _ in range(frames):
            self.window.advance(1 / 30)
            self.page.wait_for_timeout(33)

    def catch_up(self):
        """Until the page has drawn what it was last sent. A busy CPU may take a second for a frame."""
        for _ in range(3):
            self.page.evaluate("new Promise(requestAnimationFrame)")

    def mouse(self, *pixels):
        """As a hand does it: the page is redrawn during the press, and between the moves of a drag."""
        self.page.mouse.move(*pixels[0])
        self.catch_up()
        self.page.mouse.down()
        for pixel in pixels[1:]:
            self.play(1)
            self.catch_up()
            self.page.mouse.move(*pixel)
        self.play(3)
        self.page.mouse.up()

    def on_timeline(self, share):
        box = self.page.evaluate("document.querySelector('[data-slider]').getBoundingClientRect().toJSON()")
        return box["x"] + share * box["width"], box["y"] + box["height"] / 2

    @property
    def text(self):
        return self.page.inner_text("body")

    def says(self, text):
        self.until(lambda: text in self.text)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).dispatch_event("click")

    def switch(self, label):
        self.page.get_by_label(label, exact=True).dispatch_event("click")

    def type(self, field, text):
        field.fill(text)
        field.press("Enter")

    def pixel_of(self, point):
        return self.page.evaluate(PROJECT, list(map(float, point)))

    def picture(self):
        """The canvas as RGB, over white."""
        content = self.page.evaluate("window.__viserMutable.canvas.toDataURL()").partition(",")[2]
        image = Image.open(BytesIO(b64decode(content))).convert("RGBA")
        return np.array(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image))[..., :3].astype(int)

    def colour_at(self, point):
        picture, (x, y) = self.picture(), self.pixel_of(point)
        scale = picture.shape[1] / self.page.evaluate("window.__viserMutable.canvas.clientWidth")
        return picture[int(y * scale), int(x * scale)]


@contextmanager
def viewer_of(*words, size=(800, 560)):
    with window_of(*words) as window, browser_page(*size) as page:
        window.server.scene.configure_default_lights(cast_shadow=False)  # the CPU draws
        page.goto(f"http://127.0.0.1:{window.server.get_port()}/?fixedDpr=0.5")
        page.add_style_tag(content=".mantine-Notifications-root { display: none }")
        viewer = Viewer(window, page)
        viewer.until(
            lambda: (
                page.locator("#state").count() and page.evaluate("!!window.__viserMutable?.nodeRefFromName['/world']")
            )
        )
        yield viewer
