"""How well a recording was solved, in a few figures. It keeps no frame."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass

from ik_node.cli.checking.meters import FootSlipMeter, PenetrationMeter
from ik_node.command.watchdog import FALLEN
from ik_node.control import Phase
from ik_node.frame import TARGET_PREFIXES
from ik_node.model.model import Model
from ik_node.result import Result
from ik_node.solver.solution import Status

_STRIDE = 20  # frames between samples of residuals and overlaps, which cost half as much as solving does


@dataclass
class _Stats:
    count: int = 0
    total: float = 0.0
    worst: float = 0.0

    def add(self, value: float) -> None:
        self.count, self.total, self.worst = self.count + 1, self.total + value, max(self.worst, value)

    @property
    def mean(self) -> float:
        return self.total / max(self.count, 1)


class Summary:
    """Running statistics of a solved recording: residuals, foot slip, penetration and safety holds."""

    def __init__(self, model: Model) -> None:
        self._feet, self._overlaps = FootSlipMeter(model), PenetrationMeter(model)
        self._residuals: dict[str, tuple[_Stats, _Stats]] = defaultdict(lambda: (_Stats(), _Stats()))
        self._ends, self._slip, self._floor, self._overlap = _Stats(), _Stats(), _Stats(), _Stats()
        self._statuses = Counter[Status]()
        self._time = -math.inf
        self.frames = self.followed = self._failed = 0
        self._holds: list[tuple[float, str]] = []  # in physics: the time and the cause of each
        self._command_state = ""

    @property
    def failure(self) -> str:
        """Why a simulated robot's motion is of no use: it has fallen, or was never engaged. Else empty."""
        if self._command_state.startswith(Phase.IDLE.value):
            return f"the robot was never engaged: {self._command_state.partition(': ')[2]}"
        return next((f"{cause} at {time:.2f} s" for time, cause in self._holds if cause == FALLEN), "")

    def add(self, result: Result) -> None:
        """Counts one frame. Results must come in order."""
        solution = result.solution
        mode, _, cause = result.command_state.partition(": ")
        if mode == Phase.HOLDING.value and result.command_state != self._command_state:
            self._holds.append((result.time, cause))
        self._command_state = result.command_state
        self.frames, self._failed = self.frames + 1, self._failed + solution.failed
        if not solution.tasks or result.time == self._time:
            return
        slips, penetration = self._feet.slips_and_penetration(solution.kinematics, result.time - self._time)
        self._time, self.followed = result.time, self.followed + 1
        self._floor.add(penetration)
        for slip in slips:
            self._slip.add(slip)
        if self.followed % _STRIDE == 1:
            self._sample(result)

    def figures(self) -> dict[str, float]:
        """The statistics as columns of the batch report. Each name ends in its unit."""
        figures = {
            "frames": self.frames,
            "failed_frames": self._failed,
            "residual_mean_mm": 1000 * self._ends.mean,
            "residual_worst_mm": 1000 * self._ends.worst,
            "slip_cm_s": 100 * self._slip.mean,
            "floor_penetration_mm": 1000 * self._floor.worst,
            "self_penetration_mm": 1000 * self._overlap.worst,
        }
        figures |= {"holds": len(self._holds)} if self._command_state else {}
        return {name: round(value, 2) for name, value in figures.items()}

    def report(self, seconds: float) -> str:
        """The text that `solve` prints, for a recording that took `seconds` to solve."""
        samples, width = self._statuses.total(), max(map(len, ["residual", *self._residuals]))
        shares = ", ".join(f"{status.value} {count / samples:.0%}" for status, count in self._statuses.most_common())
        lines = [f"{self.frames} frames in {seconds:.1f} s, {self.frames / seconds:.0f} a second; {shares}"]
        lines.append(f"{'residual':{width}}   mean mm  worst mm  mean deg worst deg")
        for name, (metres, radians) in sorted(self._residuals.items()):
            values = 1000 * metres.mean, 1000 * metres.worst, math.degrees(radians.mean), math.degrees(radians.worst)
            lines.append(f"{name:{width}}{''.join(f'{value:10.2f}' for value in values)}")
        text = "slip {slip_cm_s} cm/s; in the floor by {floor_penetration_mm} mm, in itself by {self_penetration_mm} mm"
        holds = [f"held at {time:.2f} s: {cause}" for time, cause in self._holds]
        return "\n".join([*lines, text.format(**self.figures()), *holds])

    def _sample(self, result: Result) -> None:
        self._statuses[result.status] += 1
        self._overlap.add(float(self._overlaps.depths(result.solution.kinematics).max(initial=0)))
        for name, residual in result.residuals.items():
            is_end = name.startswith(TARGET_PREFIXES) or name.endswith(("_hand", "_foot"))
            if is_end:
                self._ends.add(residual.metres)
            if is_end or name in result.trackers:
                for tally, value in zip(self._residuals[name], residual, strict=True):
                    tally.add(value)
