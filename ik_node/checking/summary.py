"""How well a recording was solved, in a few figures. It keeps no frame."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from ik_node.checking.meters import FloorMeter, FootSlipMeter, PenetrationMeter, bone_errors
from ik_node.command.watchdog import FALLEN
from ik_node.control import Phase
from ik_node.frame import TARGET_PREFIXES
from ik_node.model.model import Model
from ik_node.result import Result
from ik_node.solver.solution import Status

_STRIDE = 20  # frames between samples of residuals and overlaps, which cost half as much as solving does
_FLOOR_STRIDE = 4  # a link dips into the floor for a shorter time
_AT_LIMIT = 0.005  # radians or metres from an end of a joint's range
# Figures at which a clip is worth a look. Its severity is the largest share of one of these.
_DOUBTFUL = {"failed_frames": 1, "holds": 1, "residual_mean_mm": 40, "limb_direction_deg": 10, "slip_cm_s": 10}
_DOUBTFUL |= {"floor_penetration_mm": 20, "self_penetration_mm": 30}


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

    def cells(self, scale: float) -> str:
        """The mean and the worst, or blanks for what was never asked."""
        return f"{scale * self.mean:10.2f}{scale * self.worst:10.2f}" if self.count else " " * 20


class Summary:
    """Running statistics of a solved recording: residuals, joint limits, foot slip, penetration and safety holds."""

    def __init__(self, model: Model) -> None:
        self._feet, self._floor, self._overlaps = FootSlipMeter(model), FloorMeter(model), PenetrationMeter(model)
        self._residuals: dict[str, tuple[_Stats, _Stats]] = defaultdict(lambda: (_Stats(), _Stats()))
        self._ends, self._slip, self._bones, self._overlap = _Stats(), _Stats(), _Stats(), _Stats()
        self._model, self._deepest = model, (0.0, "")
        self._joints, self._limited, self._limited_frames = _judged_joints(model), Counter[str](), 0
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
        slips = self._feet.slips(solution.kinematics, result.time - self._time)
        self._time, self.followed = result.time, self.followed + 1
        for slip in slips:
            self._slip.add(slip)
        if self.followed % _FLOOR_STRIDE == 1:
            self._deepest = max(self._deepest, self._floor.deepest(solution.kinematics))
        if self.followed % _STRIDE == 1:
            self._sample(result)

    def figures(self) -> dict[str, float | str]:
        """The statistics as columns of the batch report. A number's name ends in its unit."""
        figures: dict[str, float | str] = {
            "frames": self.frames,
            "failed_frames": self._failed,
            "residual_mean_mm": 1000 * self._ends.mean,
            "residual_worst_mm": 1000 * self._ends.worst,
            "limb_direction_deg": math.degrees(self._bones.mean) if self._bones.count else "",
            "at_limit_percent": 100 * self._limited_frames / max(self._statuses.total(), 1),
            "at_limit_joint": max(self._limited, key=self._limited.__getitem__, default=""),
            "slip_cm_s": 100 * self._slip.mean,
            "floor_penetration_mm": 1000 * self._deepest[0],
            "floor_link": self._deepest[1],
            "self_penetration_mm": 1000 * self._overlap.worst,
        }
        figures |= {"holds": len(self._holds)} if self._command_state else {}
        severity, worst = max((float(figures.get(name) or 0) / bound, name) for name, bound in _DOUBTFUL.items())
        figures = {"severity": severity, "worst": worst if severity else "", **figures}
        return {name: value if isinstance(value, str) else round(value, 2) for name, value in figures.items()}

    def report(self, seconds: float) -> str:
        """The text that `solve` prints, for a recording that took `seconds` to solve."""
        samples, width = self._statuses.total(), max(map(len, ["residual", *self._residuals]))
        shares = ", ".join(f"{status.value} {count / samples:.0%}" for status, count in self._statuses.most_common())
        lines = [f"{self.frames} frames in {seconds:.1f} s, {self.frames / seconds:.0f} a second"]
        lines.append(f"of one frame in {_STRIDE}: {shares}")
        lines.append(f"{'residual':{width}}   mean mm  worst mm  mean deg worst deg")
        for name, (metres, radians) in sorted(self._residuals.items()):
            lines.append(f"{name:{width}}{metres.cells(1000)}{radians.cells(math.degrees(1))}".rstrip())
        figures = self.figures()
        limbs = "limbs point {limb_direction_deg} deg off; " * bool(self._bones.count)
        limits = "a joint is at a limit in {at_limit_percent:.0f}% of frames"
        limits += ", most often {at_limit_joint}" * bool(self._limited)
        floor = "in the floor by {floor_penetration_mm} mm" + " ({floor_link})" * bool(figures["floor_link"])
        text = f"{limbs}{limits}\nslip {{slip_cm_s}} cm/s; {floor}, in itself by {{self_penetration_mm}} mm"
        holds = [f"held at {time:.2f} s: {cause}" for time, cause in self._holds]
        return "\n".join([*lines, text.format(**figures), *holds])

    def _sample(self, result: Result) -> None:
        self._statuses[result.status] += 1
        self._overlap.add(float(self._overlaps.depths(result.solution.kinematics).max(initial=0)))
        for radians in bone_errors(result):
            self._bones.add(radians)
        limits, positions = self._model.limits, result.positions
        room = np.minimum(positions - limits.lower, limits.upper - positions)
        limited = [self._model.joint_names[joint] for joint in self._joints if room[joint] < _AT_LIMIT]
        self._limited.update(limited)
        self._limited_frames += bool(limited)
        for name, residual in result.residuals.items():
            is_end = name.startswith(TARGET_PREFIXES) or name.endswith(("_hand", "_foot"))
            if is_end and residual.metres is not None:
                self._ends.add(residual.metres)
            if is_end or name in result.trackers:
                for tally, value in zip(self._residuals[name], residual, strict=True):
                    if value is not None:
                        tally.add(value)


def _judged_joints(model: Model) -> list[int]:
    """The free joints, but of a humanoid only those that carry a body part: an open finger rests at its limit."""
    parts = model.anatomy.parts().values() if model.anatomy else ()
    carrying = {body - 2 for site in parts for body in model.tree.ancestry(site.body)}
    return [joint for joint in model.limits.free.tolist() if joint in carrying or not parts]
