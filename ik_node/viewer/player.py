"""Plays recordings in the browser, with pause, scrubbing, slow motion and a timeline of their bad frames."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from ik_node.errors import IkError
from ik_node.viewer.clip import Clip
from ik_node.viewer.timeline import Timeline
from ik_node.viewer.window import REFRESH, Stage, Window

_SPEEDS = {"1x": 1.0, "0.5x": 0.5, "0.25x": 0.25, "0.1x": 0.1}


class Player(Window):
    """Plays a clip in a loop at its own times. `playing`, `frame` and `speed` are the page's controls."""

    def __init__(self, stage: Stage, clips: Mapping[str, Callable[[], Clip]], doing: str = Window.doing) -> None:
        """`clips` has a way to open each, by name. The page offers them in that order, from the first that opens."""
        self._clips = clips
        self.doing = doing
        self._name, self.clip = _first_that_opens(clips)
        self.clip.solve_for(0.1)
        super().__init__(stage, self.clip.moments[:6][-1].result)
        if refused := list(clips).index(self._name):
            self.facts["Clips"] = f"{len(clips)}, of which the first {refused} cannot be played"
        self._clock = 0.0  # seconds into the clip
        self._shown = 0
        self._sought: int | None = None  # a frame that the user has asked for, which may not be solved yet
        self._refusal = ""
        self._is_watched = False
        gui = self.server.gui
        self._choice = gui.add_dropdown("Clip", list(clips), initial_value=self._name, visible=len(clips) > 1)
        self.playing = gui.add_checkbox("Play", True)
        self.speed = gui.add_dropdown("Speed", list(_SPEEDS))
        self.frame = gui.add_slider("Frame", 0, self.clip.last, 1, 0, marks=())
        self._timeline = Timeline(gui)
        self._asked: list[Callable[[], None]] = []  # from the page's own thread
        self._jumps = gui.add_button_group("Bad frames", ("Previous", "Next"))
        self._jumps.on_click(lambda _: self._asked.append(partial(self._jump, self._jumps.value == "Next")))

    def advance(self, dt: float) -> None:
        if self._choice.value != self._name:
            self._open(self._choice.value)
        self._jumps.visible = bool(self.clip.bad_runs) and not self._refusal
        if self._refusal:
            self._timeline.clear()
            self.draw_nothing("Cannot play this clip", self._refusal)
            return
        if not self._is_watched and self.server.get_clients():  # a browser takes seconds to open, and would miss them
            self._is_watched = True
            self._sought = 0
        clip = self.clip
        clip.solve_for(REFRESH)
        self._take_requests()
        self._shown = self._next_frame(dt)
        self.frame.value = self._shown  # type: ignore[misc]  # viser's setter is hidden from mypy
        self._timeline.show(clip, self._shown)
        result, beside = clip.moments[self._shown]
        fault = clip.fault(self._shown)
        rank = clip.entry and f"Severity {clip.entry.severity:g} in the batch: {clip.entry.reason or 'no fault'}"
        notes = [rank, clip.error, f"At {result.time:.2f} s", fault and f"Bad frame: {fault}"]
        self.draw(result, "\n".join(filter(None, notes)), beside)

    def _take_requests(self) -> None:
        while self._asked:
            self._asked.pop(0)()
        if (pressed := self._timeline.pressed_frame(self.clip)) is not None:
            self._sought = pressed
            if pressed < len(self.clip.moments) and self.clip.fault(pressed):
                self._pause()
        if (typed := self.frame.value) != self._shown and math.isfinite(typed):
            self._sought = max(int(typed), 0)

    def _next_frame(self, dt: float) -> int:
        """On the way to a frame that is not solved yet, it is the newest that is."""
        clip = self.clip
        if self._sought is not None:
            index = min(self._sought, len(clip.moments) - 1)
            self._clock = clip.times[index]
            if index == self._sought or clip.is_solved:
                self._sought = None
            return index
        if not self.playing.value:
            return self._shown
        self._clock += dt * _SPEEDS[self.speed.value]
        self._clock = self._clock % (clip.times[-1] + REFRESH) if clip.is_solved else min(self._clock, clip.times[-1])
        return bisect_right(clip.times, self._clock) - 1

    def _open(self, name: str) -> None:
        self._name = name
        try:
            self.clip = self._clips[name]()
            self._refusal = ""
        except IkError as error:
            self._refusal = str(error)
            return
        self._sought = self._shown = self.frame.value = 0  # type: ignore[misc]
        self.frame.max = self.clip.last

    def _jump(self, is_forward: bool) -> None:
        worst = [run.worst for run in self.clip.bad_runs]
        place = bisect_right(worst, self._shown) if is_forward else bisect_left(worst, self._shown) - 1
        if worst:
            self._pause()
            self._sought = worst[place % len(worst)]

    def _pause(self) -> None:
        self.playing.value = False  # type: ignore[misc]


def _first_that_opens(clips: Mapping[str, Callable[[], Clip]]) -> tuple[str, Clip]:
    """If none does, the last one's error is raised."""
    *others, last = clips
    for name in others:
        with suppress(IkError):
            return name, clips[name]()
    return last, clips[last]()
