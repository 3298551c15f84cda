"""The page: a scene, switches for its layers, and a readout."""

import html
import time
from abc import ABC, abstractmethod

import numpy as np

from ik_node.io.sources.live import avatar_sender
from ik_node.pipeline import Pipeline
from ik_node.result import Result
from ik_node.viewer.scene import Scene
from ik_node.viewer.scenery import draw_scenery
from ik_node.viewer.server import start_server

REFRESH = 1 / 30  # seconds
_SKINNINGS = {"Dual quaternions": "dual", "Linear blend": "linear"}


class Window(ABC):
    """A viser server that shows one pipeline's results. A subclass chooses which, in `advance`."""

    def __init__(self, pipeline: Pipeline, first: Result, host: str, port: int) -> None:
        self.server = start_server(host, port)
        gui, self._scene = self.server.gui, Scene(self.server.scene, pipeline.model)
        draw_scenery(self.server.scene, pipeline)
        gui.configure_theme(show_logo=False, show_share_button=False)  # sharing would send the scene to a third party
        self._layers = [(gui.add_checkbox(label, True, order=1e6), node) for label, node in self._scene.layers.items()]
        self.skinning = gui.add_dropdown("Skinning", list(_SKINNINGS), order=1e6, visible=bool(pipeline.model.skin))
        self._sender = avatar_sender(pipeline.model, vmc) if (vmc := pipeline.settings.output.vmc) else None
        self.readout = gui.add_html("", order=2e6)
        self._drawn: Result | None = None
        self._aim_camera(first)

    def run(self) -> None:
        """Calls `advance` about 30 times a second, until interrupted."""
        last = time.monotonic()
        while True:
            time.sleep(REFRESH)
            self.advance(-last + (last := time.monotonic()))

    @abstractmethod
    def advance(self, dt: float) -> None:
        """Moves on by `dt` seconds of wall time, and draws."""

    def draw(self, result: Result, note: str = "") -> None:
        """Shows a result with `note` above its readout, and streams it as VMC if that is set."""
        with self.server.atomic():
            for checkbox, layer in self._layers:
                layer.visible = checkbox.value
            if (skin := self._scene.skin) and skin.method != _SKINNINGS[self.skinning.value]:
                skin.method, self._drawn = _SKINNINGS[self.skinning.value], None
            if self._sender:
                self._sender.send(result.solution.kinematics, time.monotonic())
            if result is not self._drawn:
                self._drawn = result
                self._scene.show(result)
                self.readout.content = _readout(result, note)

    def _aim_camera(self, result: Result) -> None:
        model, kinematics = result.solution.model, result.solution.kinematics
        points = np.array([result.link_pose(link).position for link in model.tree.links])
        middle, size = (points.min(0) + points.max(0)) / 2, max(np.ptp(points, axis=0).max(), 0.4)
        ahead = kinematics.pose(model.anatomy.pelvis).rotation if model.anatomy else np.eye(3)
        self.server.initial_camera.look_at = middle
        self.server.initial_camera.position = middle + size * (ahead[:, :2] @ [1.25, 0.5] + [0, 0, 0.25])


def _headline(result: Result) -> str:
    """A robot that is holding has reached nothing, whatever the solver has."""
    return result.status.value if result.command_state in ("", "engaged") else result.command_state


def _readout(result: Result, note: str) -> str:
    rows = "".join(
        f"<tr><td align='left'>{html.escape(name)}</td><td>{'</td><td>'.join(residual.texts())}</td></tr>"
        for name, residual in sorted(result.residuals.items())
    )
    return (
        f"<div style='padding: 0 1em 1em; font-size: 0.8em; white-space: pre-line'>{html.escape(note)}\n"
        f"{result.time:.2f} s: {html.escape(_headline(result))}"
        f"<table style='width: 100%; text-align: right'><tr><th align='left'>residual</th><th>mm</th><th>deg</th></tr>"
        f"{rows}</table></div>"
    )
