"""Follows a live source in the browser."""

import time
from collections.abc import Iterator

from ik_node.devices.source import Source
from ik_node.errors import IkError
from ik_node.frame import Frame
from ik_node.operator.gamepad import Gamepad
from ik_node.session import Session, run
from ik_node.teleop.prompt import prompt_for
from ik_node.viewer.window import REFRESH, Stage, Window


class Live(Window):
    """Solves each reading as it arrives, and shows the state on the page and in the headset."""

    def __init__(self, stage: Stage, session: Session, source: Source) -> None:
        self.result = session.step(Frame(0.0, {}))
        super().__init__(stage, self.result)
        self._session = session
        self._source = source
        self._outcomes = run(self._inputs(), session)
        self._is_asked = False  # to calibrate, by the page's own thread
        self._problem = ""
        self.server.gui.add_button("Calibrate").on_click(lambda _: setattr(self, "_is_asked", True))
        self._is_asked_to_restart = False
        if session.pipeline.settings.command.simulated:
            button = self.server.gui.add_button("Restart the simulation")
            button.on_click(lambda _: setattr(self, "_is_asked_to_restart", True))

    def run(self) -> None:
        while True:
            self.advance(REFRESH)

    def advance(self, dt: float) -> None:
        """Solves whatever arrives for `dt` seconds, and then draws."""
        end = time.monotonic() + dt
        while time.monotonic() < end:
            self.result = next(self._outcomes)
        self._source.show(prompt := prompt_for(self._session), self._problem)
        state, *advice = prompt.splitlines()
        if self._session.robot and not self.result.command_state:  # a simulated one's is on the page already
            advice.insert(0, state)
        self.draw(self.result, "\n".join([self._problem, *advice]).strip())
        self._problem = ""

    def _inputs(self) -> Iterator[Frame | Gamepad]:
        """A silence gives frames without poses."""
        for now, reading in self._source.readings():
            if reading:
                self._session.see(reading.is_view_frozen)
            if reading and self._sender:
                self._sender.face = reading.face
            if reading and reading.gamepad:
                yield reading.gamepad
            if self._is_asked:
                self._is_asked = False
                self._session.calibrate()
            if self._is_asked_to_restart:
                self._is_asked_to_restart = False
                self._session.restart()
            poses = reading.poses if reading else {}
            yield Frame(now, {name: pose for name, pose in poses.items() if self._is_known(name)})

    def _is_known(self, name: str) -> bool:
        try:
            self._session.pipeline.check_name(name)
        except IkError:
            self._problem = f"{name} has no role: calibrate, or name it in source.roles"
            return False
        return True
