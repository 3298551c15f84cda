"""A recording that is solved a little at a time, while its start is already being played."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from ik_node.checking.faults import CHECKS, MotionChecker, usual_bounds
from ik_node.errors import IkError
from ik_node.geometry.smoothing import clamp
from ik_node.result import Result

_LONGEST_PAUSE = 0.25  # seconds; a longer gap in a recording is cut to this


class Moment(NamedTuple):
    """One frame of a clip, for the model and for any that stands beside it."""

    result: Result
    beside: Result | None = None


class Clip:
    """`moments`, `times` and `faults` grow until there are `count` frames. A fault is in words, and empty if none."""

    def __init__(self, moments: Iterator[Moment], count: int, profile: str) -> None:
        """It solves the first frame, so that a bad file is refused at once."""
        first = next(moments)
        self._rest, self.count, self.error = moments, count, ""
        self._checker = MotionChecker(model := first.result.solution.model)
        # A walk is never in static balance.
        self._bounds = usual_bounds(model, "avatar" if first.result.command_state else profile)
        self.moments: list[Moment] = []
        self.times: list[float] = []  # seconds of playing
        self.faults: list[str] = []
        self.bad_runs: list[range] = []  # of frames with a fault
        self._add(first)

    @property
    def is_solved(self) -> bool:
        """Whether no more frames will come."""
        return len(self.moments) >= self.count

    @property
    def last(self) -> int:
        """The frame at the timeline's right end. It is at least 1, so that the timeline has a length."""
        return max(self.count - 1, 1)

    def solve_for(self, seconds: float) -> None:
        """At least one more frame. What was solved before a bad row stays."""
        end = time.monotonic() + seconds
        while not self.is_solved:
            try:
                self._add(next(self._rest))
            except (IkError, StopIteration) as error:
                self.count, self.error = len(self.moments), str(error)
            if time.monotonic() > end:
                return

    def _add(self, moment: Moment) -> None:
        index, faults = len(self.moments), self._faults_of(moment.result)
        if faults:
            start = self.bad_runs.pop().start if index and self.faults[-1] else index
            self.bad_runs.append(range(start, index + 1))
        if index:
            pause = moment.result.time - self.moments[-1].result.time
            self.times.append(self.times[-1] + clamp(pause, 0, _LONGEST_PAUSE))
        else:
            self.times.append(0.0)
        self.moments.append(moment)
        self.faults.append(faults)

    def _faults_of(self, result: Result) -> str:
        faults = [
            f"{value:.3g} {CHECKS[name].unit} {CHECKS[name].meaning}{': ' * bool(where)}{where}"
            for name, (value, where) in self._checker.measures(result.time, result.configuration).items()
            if value > self._bounds[name]
        ]
        faults += ["the solver found no step"] * (result.solution.failed)
        return "; ".join(faults + [result.command_state] * result.command_state.startswith("holding"))
