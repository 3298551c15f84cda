"""Follows a live source in the browser."""

import time
from collections.abc import Callable

from ik_node.command.desk import Desk
from ik_node.errors import IkError
from ik_node.pipeline import Pipeline
from ik_node.result import Result
from ik_node.sources.source import Source
from ik_node.tracking.frame import Frame
from ik_node.viewer.window import REFRESH, Window

_SILENCE = 0.05  # seconds, after which a step is taken without poses


class Live(Window):
    def __init__(
        self, pipeline: Pipeline, step: Callable[[Frame], Result], source: Source, host: str, port: int
    ) -> None:
        self.result = step(Frame(0.0, {}))
        super().__init__(pipeline, self.result, host, port)
        self._pipeline, self._step, self._source, self._desk = pipeline, step, source, Desk(pipeline)
        self._start, self._is_asked, self._problem = time.monotonic(), False, ""
        self.server.gui.add_button("Calibrate").on_click(lambda _: setattr(self, "_is_asked", True))

    def run(self) -> None:
        while True:
            self.advance(REFRESH)

    def advance(self, dt: float) -> None:
        """Solves whatever arrives for `dt` seconds, and then draws."""
        end = time.monotonic() + dt
        while time.monotonic() < end:
            reading, now = self._source.read(_SILENCE), time.monotonic() - self._start
            if reading and reading.gamepad:
                self._desk.work(reading.gamepad, now)
            if self._is_asked:  # from the page's own thread
                self._is_asked = False
                self._desk.calibrate()
            poses = {name: pose for name, pose in reading.poses.items() if self._is_known(name)} if reading else {}
            self.result = self._step(Frame(now, poses, self._desk.grips(now)))
            self._desk.update(self.result)
        note = f"{self._desk.prompt}\n{self._problem}".strip()
        self._source.show(f"{self.result.command_state}\n{note}".strip())
        self.draw(self.result, note)
        self._problem = ""

    def _is_known(self, name: str) -> bool:
        try:
            self._pipeline.check_name(name)
        except IkError:
            self._problem = f"{name} has no role: calibrate, or name it in source.roles"
            return False
        return True
