"""What is wrong with each frame of a clip that is still growing."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from ik_node.checking.faults import CHECKS, LOOK_AROUND, Checker, severity
from ik_node.checking.targets import MISS, misses
from ik_node.control import Phase
from ik_node.formats.write.samples import Sample, stacked
from ik_node.model.model import Model
from ik_node.outcome import Outcome
from ik_node.result import Result
from ik_node.trajectory.trajectory import PIECE


class Run(NamedTuple):
    """Bad frames in a row, from `first` to `last` inclusive. `text` says what is wrong in the `worst` of them."""

    first: int
    last: int
    worst: int
    text: str


class _Fault(NamedTuple):
    severity: float
    text: str


class Timeline:
    """Has `check`'s faults, missed targets, failed steps and holds. The newest frames' may change as more come."""

    def __init__(self, model: Model, profile: str, on_terrain: bool = False) -> None:
        self._model = model
        self._checker = Checker(model, profile, on_terrain)
        self._samples: list[Sample] = []
        self._of_solver: list[list[_Fault]] = []
        self._texts: list[str] = []  # of the frames that have been measured
        self._severities: list[float] = []

    def add(self, result: Result) -> None:
        """Results must come in order."""
        result = Outcome.of(result)
        faults = [_Fault(mm / MISS.bound, MISS.words(mm, name)) for mm, name in misses(result) if mm > MISS.bound]
        if result.solution.failed:
            faults.append(_Fault(1, "the solver found no step"))
        if result.command_state.startswith(Phase.HOLDING.value):
            faults.append(_Fault(1, result.command_state))
        self._samples.append(Sample(result.time, result.configuration))
        self._of_solver.append(faults)

    def faults(self) -> list[str]:
        """For each frame, what is wrong in words, with the worst first. It is empty for a good frame."""
        if len(self._texts) < len(self._samples):
            self._measure_new_frames()
        return self._texts

    def runs(self) -> list[Run]:
        """In order."""
        texts, runs, first = self.faults(), [], 0
        for is_bad, frames in groupby(texts, bool):
            end = first + len(list(frames))
            if is_bad:
                worst = first + int(np.argmax(self._severities[first:end]))
                runs.append(Run(first, end - 1, worst, texts[worst]))
            first = end
        return runs

    def _measure_new_frames(self) -> None:
        overlap = stacked(self._samples[-PIECE:], self._model).frames_in(LOOK_AROUND) + 1
        first, start = (max(len(self._texts) - count * overlap, 0) for count in (2, 1))
        faults, offset = [list(each) for each in self._of_solver[first:]], 0
        for times, found in self._checker.measured(stacked(self._samples[first:], self._model)):
            for name, (values, places) in found.items():
                bound = self._checker.bounds[name]
                for frame in np.flatnonzero(values > bound):
                    text = CHECKS[name].words(values[frame], places[frame])
                    faults[offset + frame].append(_Fault(severity(values[frame], bound), text))
            offset += len(times)
        ranked = [sorted(each, reverse=True) for each in faults[start - first :]]
        self._texts[start:] = ["; ".join(fault.text for fault in each) for each in ranked]
        self._severities[start:] = [each[0].severity if each else 0.0 for each in ranked]
