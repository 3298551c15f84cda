"""The page of a live source."""

import time

import numpy as np
import pytest

from ik_node import Configuration, Pose
from ik_node.devices.source import Reading, Source
from test.actor import HANDS_AHEAD, Actor
from test.robots import trembling
from test.viewer.pages import viewer_of

pytestmark = pytest.mark.xdist_group("viewer")


class Standing(Source):
    address = "an actor"

    def read(self, timeout):
        time.sleep(0.02)
        return Reading(trembling(Actor().devices(HANDS_AHEAD), time.monotonic()))

    def close(self):
        pass


@pytest.mark.slow
def test_the_restart_button_puts_a_fallen_robot_back_on_its_feet(monkeypatch):
    pytest.importorskip("mujoco")
    monkeypatch.setattr("ik_node.cli.view.open_source", lambda _: Standing())
    with viewer_of("--simulate", "--source=vmc") as viewer:
        window = viewer.window
        start = window.result.base
        upside_down = start @ Pose(rotation=np.diag([1.0, -1, -1]))
        window._session.robot.place(Configuration.of(upside_down, window.result.positions))
        viewer.until(lambda: "Fallen" in viewer.text, dt=0.03)
        viewer.page.get_by_role("button", name="Restart the simulation").click()
        viewer.until(lambda: "Fallen" not in viewer.text, dt=0.03)
        assert window.result.base.position == pytest.approx(start.position, abs=0.05)
