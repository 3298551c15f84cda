"""Plays solved frames in the browser, with pause, scrubbing and slow motion."""

import html
import math
import time
from collections.abc import Sequence

import numpy as np
import viser

from ik_node.model.model import Model
from ik_node.result import Result
from ik_node.viewer.scene import Scene

_SPEEDS = {"1x": 1.0, "0.5x": 0.5, "0.25x": 0.25, "0.1x": 0.1}
_REFRESH = 1 / 30  # seconds
_LONGEST_PAUSE = 0.25  # seconds; a longer gap in a recording is cut to this


class Player:
    def __init__(self, model: Model, results: Sequence[Result], host: str, port: int) -> None:
        self._results = results
        self._times = np.cumsum([0, *np.clip(np.diff([result.time for result in results]), 0, _LONGEST_PAUSE)])
        self._clock, self._shown = 0.0, -1
        self.server = viser.ViserServer(host, port, label="ik_node", verbose=False)
        self._scene = Scene(self.server.scene, model)
        self._aim_camera(results[min(len(results) - 1, 5)])

        gui = self.server.gui
        gui.configure_theme(show_logo=False, show_share_button=False)  # sharing would send the scene to a third party
        self.playing = gui.add_checkbox("Play", True)
        self.frame = gui.add_slider("Frame", 0, max(len(results) - 1, 1), 1, 0)
        self.speed = gui.add_dropdown("Speed", list(_SPEEDS))
        scene = self._scene
        layers = {"Trackers": scene.trackers, "Residuals": scene.residuals, "Balance": scene.balance}
        self._layers = [(gui.add_checkbox(label, True), layer) for label, layer in layers.items()]
        self.readout = gui.add_html("")

    def run(self) -> None:
        """Until interrupted."""
        last = time.monotonic()
        while True:
            time.sleep(_REFRESH)
            self.advance(-last + (last := time.monotonic()))

    def advance(self, dt: float) -> None:
        index = min(int(self.frame.value), len(self._results) - 1)
        if index != self._shown:  # the user has moved the slider
            self._clock = self._times[index]
        elif self.playing.value:
            self._clock = (self._clock + dt * _SPEEDS[self.speed.value]) % (self._times[-1] + _REFRESH)
            index = int(np.searchsorted(self._times, self._clock, "right")) - 1
            self.frame.value = index  # type: ignore[misc]  # viser's setter is hidden from mypy
        with self.server.atomic():
            for checkbox, layer in self._layers:
                layer.visible = checkbox.value
            if index != self._shown:
                self._shown = index
                self._scene.show(self._results[index])
                self.readout.content = _readout(self._results[index])

    def _aim_camera(self, result: Result) -> None:
        model, kinematics = result.solution.model, result.solution.kinematics
        points = np.array([result.link_pose(link).position for link in model.tree.links])
        middle, size = (points.min(0) + points.max(0)) / 2, max(np.ptp(points, axis=0).max(), 0.4)
        ahead = kinematics.pose(model.anatomy.pelvis).rotation if model.anatomy else np.eye(3)
        self.server.initial_camera.look_at = middle
        self.server.initial_camera.position = middle + size * (ahead[:, :2] @ [1.25, 0.5] + [0, 0, 0.25])


def _readout(result: Result) -> str:
    rows = "".join(
        f"<tr><td align='left'>{html.escape(name)}</td>"
        f"<td>{1000 * metres:.1f}</td><td>{math.degrees(radians):.1f}</td></tr>"
        for name, (metres, radians) in sorted(result.residuals.items())
    )
    return (
        f"<div style='padding: 0 1em 1em; font-size: 0.8em'>{result.time:.2f} s: {result.status.value}"
        f"<table style='width: 100%; text-align: right'><tr><th align='left'>residual</th><th>mm</th><th>deg</th></tr>"
        f"{rows}</table></div>"
    )
