"""Follows a live source in the browser."""

import time

from ik_node.errors import IkError
from ik_node.frame import Frame
from ik_node.io.sources.source import Source
from ik_node.teleop.prompt import prompt_for
from ik_node.teleop.session import Session
from ik_node.viewer.window import REFRESH, Stage, Window

_SILENCE = 0.05  # seconds, after which a step is taken without poses


class Live(Window):
    """Solves each reading as it arrives, and shows the state on the page and in the headset."""

    def __init__(self, stage: Stage, session: Session, source: Source) -> None:
        self.result = session.step(Frame(0.0, {}))
        super().__init__(stage, self.result)
        self._session, self._source = session, source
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
            if reading:
                self._session.see(reading.is_view_frozen)
            if reading and reading.gamepad:
                self._session.read(reading.gamepad, now)
            if self._is_asked:  # from the page's own thread
                self._is_asked = False
                self._session.calibrate()
            poses = {name: pose for name, pose in reading.poses.items() if self._is_known(name)} if reading else {}
            self.result = self._session.step(Frame(now, poses))
        self._source.show(prompt := prompt_for(self._session), self._problem)
        self.draw(
            self.result, "\n".join([self._problem, *prompt.splitlines()[1:]]).strip()
        )  # its first line is the state
        self._problem = ""

    def _is_known(self, name: str) -> bool:
        try:
            self._session.pipeline.check_name(name)
        except IkError:
            self._problem = f"{name} has no role: calibrate, or name it in source.roles"
            return False
        return True
