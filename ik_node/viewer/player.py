"""Plays recordings in the browser, with pause, scrubbing, slow motion and a timeline of their bad frames."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from functools import partial

from ik_node.errors import IkError
from ik_node.viewer.clip import Clip
from ik_node.viewer.panel import timeline
from ik_node.viewer.window import REFRESH, Stage, Window

_SPEEDS = {"1x": 1.0, "0.5x": 0.5, "0.25x": 0.25, "0.1x": 0.1}


class Player(Window):
    """Plays a clip in a loop at its own times. `playing`, `frame` and `speed` are the page's controls."""

    def __init__(self, stage: Stage, clips: Mapping[str, Callable[[], Clip]], doing: str = Window.doing) -> None:
        """`clips` has a way to open each, by name. The page offers them in that order."""
        self._clips, self._name, self.doing = clips, next(iter(clips)), doing
        self.clip = clips[self._name]()
        self.clip.solve_for(0.1)
        super().__init__(stage, self.clip.moments[:6][-1].result)
        gui, self._clock, self._shown, self._refusal = self.server.gui, 0.0, 0, ""
        self._is_watched = False
        self._choice = gui.add_dropdown("Clip", list(clips), visible=len(clips) > 1)
        self.playing, self.speed = gui.add_checkbox("Play", True), gui.add_dropdown("Speed", list(_SPEEDS))
        self.frame = gui.add_slider("Frame", 0, max(self.clip.count - 1, 1), 1, 0, marks=())
        self._timeline, self._asked = gui.add_html(""), list[Callable[[], None]]()
        self._jumps = gui.add_button_group("Bad frames", ("Previous", "Next"))
        self._jumps.on_click(lambda _: self._asked.append(partial(self._jump, self._jumps.value == "Next")))

    def advance(self, dt: float) -> None:
        if self._choice.value != self._name:
            self._open(self._choice.value)
        if not self._is_watched and self.server.get_clients():  # a browser takes seconds to open, and would miss them
            self._is_watched = True
            self._set_frame(0)
        (clip := self.clip).solve_for(REFRESH)
        while self._asked:  # from the page's own thread
            self._asked.pop(0)()
        asked = self.frame.value
        index = int(min(max(asked, 0), len(clip.moments) - 1)) if math.isfinite(asked) else self._shown
        if index != self._shown:  # the user has moved the slider
            self._clock = clip.times[index]
        elif self.playing.value:
            self._clock += dt * _SPEEDS[self.speed.value]
            self._clock = (
                self._clock % (clip.times[-1] + REFRESH) if clip.is_solved else min(self._clock, clip.times[-1])
            )
            index = bisect_right(clip.times, self._clock) - 1
        self._shown = index
        if index != asked == self.frame.value or not math.isfinite(asked):  # unless it has just been moved again
            self._set_frame(index)
        self._timeline.content = timeline(clip, index, self.frame._impl.uuid)
        self._jumps.visible = bool(clip.fault_starts)
        result, beside = clip.moments[index]
        notes = [self._refusal, clip.error, clip.faults[index] and f"Bad frame: {clip.faults[index]}"]
        self.draw(result, "\n".join(filter(None, [f"At {result.time:.2f} s", *notes])), beside)

    def _open(self, name: str) -> None:
        self._name = name
        try:
            self.clip, self._refusal = self._clips[name](), ""
        except IkError as error:
            self._refusal = str(error)
            return
        self._clock, self._shown, self.frame.max = 0.0, 0, max(self.clip.count - 1, 1)
        self._set_frame(0)

    def _jump(self, is_forward: bool) -> None:
        starts = self.clip.fault_starts
        place = bisect_right(starts, self._shown) if is_forward else bisect_left(starts, self._shown) - 1
        if starts:
            self.playing.value = False  # type: ignore[misc]
            self._set_frame(starts[place % len(starts)])

    def _set_frame(self, index: int) -> None:
        self.frame.value = index  # type: ignore[misc]  # viser's setter is hidden from mypy
