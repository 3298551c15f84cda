"""A recording that is solved a little at a time, while its start is already being played."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from ik_node.checking.faults import CHECKS, MotionChecker, usual_bounds
from ik_node.errors import IkError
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
        self.moments, self.times, self.faults = [first], [0.0], [self._faults_of(first.result)]
        self.fault_starts = [0] * bool(self.faults[0])  # the first frame of each run of bad ones

    @property
    def is_solved(self) -> bool:
        """Whether no more frames will come."""
        return len(self.moments) >= self.count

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
        self.times.append(
            self.times[-1] + min(max(moment.result.time - self.moments[-1].result.time, 0), _LONGEST_PAUSE)
        )
        if (faults := self._faults_of(moment.result)) and not self.faults[-1]:
            self.fault_starts.append(len(self.moments))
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
