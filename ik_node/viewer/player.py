"""Plays solved frames in the browser, with pause, scrubbing and slow motion."""

from collections.abc import Sequence

import numpy as np

from ik_node.pipeline import Pipeline
from ik_node.result import Result
from ik_node.viewer.window import REFRESH, Window

_SPEEDS = {"1x": 1.0, "0.5x": 0.5, "0.25x": 0.25, "0.1x": 0.1}
_LONGEST_PAUSE = 0.25  # seconds; a longer gap in a recording is cut to this


class Player(Window):
    """Plays `results` in a loop at their own times. `playing`, `frame` and `speed` are the page's controls."""

    def __init__(self, pipeline: Pipeline, results: Sequence[Result], host: str, port: int) -> None:
        super().__init__(pipeline, results[min(len(results) - 1, 5)], host, port)
        self._results = results
        self._times = np.cumsum([0, *np.clip(np.diff([result.time for result in results]), 0, _LONGEST_PAUSE)])
        self._clock, self._shown = 0.0, -1
        self.playing = self.server.gui.add_checkbox("Play", True)
        self.frame = self.server.gui.add_slider("Frame", 0, max(len(results) - 1, 1), 1, 0)
        self.speed = self.server.gui.add_dropdown("Speed", list(_SPEEDS))

    def advance(self, dt: float) -> None:
        index = min(int(self.frame.value), len(self._results) - 1)
        if index != self._shown:  # the user has moved the slider
            self._clock = self._times[index]
        elif self.playing.value:
            self._clock = (self._clock + dt * _SPEEDS[self.speed.value]) % (self._times[-1] + REFRESH)
            index = int(np.searchsorted(self._times, self._clock, "right")) - 1
            self.frame.value = index  # type: ignore[misc]  # viser's setter is hidden from mypy
        self._shown = index
        self.draw(self._results[index])
