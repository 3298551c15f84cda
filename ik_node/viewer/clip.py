"""A recording that is solved a little at a time, while its start is already being played."""

import time
from bisect import insort
from collections.abc import Iterator
from typing import NamedTuple

from ik_node.checking.report import Entry
from ik_node.checking.timeline import Run, Timeline
from ik_node.errors import IkError
from ik_node.geometry.smoothing import clamp
from ik_node.result import Result

_LONGEST_PAUSE = 0.25  # seconds; a longer gap in a recording is cut to this
_ROUNDING = 0.005  # seconds; a batch's report gives times to two decimals


class Moment(NamedTuple):
    """One frame of a clip, for the model and for any that stands beside it."""

    result: Result
    beside: Result | None = None


class Clip:
    """`moments`, `times` and `bad_runs` grow until there are `count` frames, or until a bad row sets `error`."""

    def __init__(
        self, moments: Iterator[Moment], count: int, profile: str, on_terrain: bool = False, entry: Entry | None = None
    ) -> None:
        """It solves the first frame, so that a bad file is refused at once. `entry` is its row in a batch's report."""
        first = next(moments)
        self.count = count
        self.entry = entry
        self.error = ""
        self.moments: list[Moment] = []
        self.times: list[float] = []  # seconds of playing
        self._rest = moments
        self._checked = Timeline(first.result.solution.model, profile, on_terrain)
        self._reported: Run | None = None  # the report's worst frame; a stored motion does not show a missed target
        self._add(first)
        self.bad_runs = self._find_bad_runs()

    @property
    def is_solved(self) -> bool:
        """Whether no more frames will come."""
        return len(self.moments) >= self.count

    @property
    def last(self) -> int:
        """The frame at the timeline's right end. It is at least 1, so that the timeline has a length."""
        return max(self.count - 1, 1)

    @property
    def is_doubted(self) -> bool:
        """Whether its batch's report says that it is worth a look."""
        return bool(self.entry and self.entry.severity > 1)

    def fault(self, frame: int) -> str:
        """What is wrong in that frame, in words. It is empty for a good one."""
        reported = self._reported.text if self._reported and self._reported.worst == frame else ""
        return self._checked.faults()[frame] or reported

    def solve_for(self, seconds: float) -> None:
        """At least one more frame. What was solved before a bad row stays."""
        if self.is_solved:
            return
        end = time.monotonic() + seconds
        while not self.is_solved:
            try:
                self._add(next(self._rest))
            except (IkError, StopIteration) as error:
                self.count = len(self.moments)
                self.error = str(error)
            if time.monotonic() > end:
                break
        self.bad_runs = self._find_bad_runs()

    def _add(self, moment: Moment) -> None:
        frame, now, entry = len(self.moments), moment.result.time, self.entry
        if frame:
            self.times.append(self.times[-1] + clamp(now - self.moments[-1].result.time, 0, _LONGEST_PAUSE))
        else:
            self.times.append(0.0)
        self.moments.append(moment)
        self._checked.add(moment.result)
        is_due = entry and entry.time is not None and (now >= entry.time - _ROUNDING or self.is_solved)
        if entry and is_due and self.is_doubted and not self._reported:
            self._reported = Run(frame, frame, frame, entry.reason)

    def _find_bad_runs(self) -> list[Run]:
        runs = self._checked.runs()
        if self._reported and not self._checked.faults()[self._reported.worst]:
            insort(runs, self._reported)
        return runs
