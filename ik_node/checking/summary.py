"""How good a solved recording is, in a few figures: those of the file as it was written, and those of the solver."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np

from ik_node.checking.faults import CHECKS, Check, Checker, Finding, has_terrain, severity
from ik_node.checking.targets import MISS, bone_errors, is_end, misses
from ik_node.command.watchdog import FALLEN
from ik_node.config.settings import Settings
from ik_node.control import Phase
from ik_node.model.tree import joint_moving
from ik_node.outcome import Outcome
from ik_node.result import Result
from ik_node.solver.solution import Status
from ik_node.trajectory.measures import Measure
from ik_node.trajectory.optimiser.optimiser import Misses
from ik_node.trajectory.person.contacts import PARTS
from ik_node.trajectory.trajectory import Trajectory
from ik_node.trajectory.whole import KEPT_WITHIN

_STRIDE = 20  # frames between samples of all residuals, which cost half as much as solving does
_AT_LIMIT = 0.005  # radians or metres from an end of a joint's range
# Besides `check`'s faults and a missed target, these make a clip worth a look.
_DOUBTS = (
    Check(1, "frames", "in which the solver found no step", "failed_frames"),
    Check(1, "times", "that the robot was held", "holds"),
    Check(40, "mm", "of the hands, feet and link targets from their targets, on average", "residual_mean_mm"),
    Check(10, "deg", "that the limbs point off, on average", "limb_direction_deg"),
    Check(10, "cm/s", "that the feet slip, on average", "slip_cm_s"),
)
# What a clip that was solved whole can be left with.
_WHOLE_CHECKS = {
    "contact": Check(1000 * KEPT_WITHIN, "mm", "from what the person rested on", "contact_gap_mm"),
    "flight": Check(2, "m/s2", "from free fall, in the air", "flight_error_m_s2"),
    "scene": Check(10, "mm", "of a link in the terrain, the object or an obstacle", "scene_penetration_mm"),
}
_MOST_SPANS = 8  # of bad frames that are printed. A batch's report has all.


@dataclass
class _Stats:
    count: int = 0
    total: float = 0.0
    worst: float = 0.0

    def add(self, value: float) -> None:
        self.count += 1
        self.total += value
        self.worst = max(self.worst, value)

    @property
    def mean(self) -> float:
        return self.total / max(self.count, 1)

    def cells(self, scale: float) -> str:
        """The mean and the worst, or blanks for what was never asked."""
        return f"{scale * self.mean:10.2f}{scale * self.worst:10.2f}" if self.count else " " * 20


class Solving:
    """Running statistics of what only the solver knows: residuals, failed steps and holds. It keeps no frame."""

    def __init__(self) -> None:
        self.frames = self.followed = self.failed = 0
        self.residuals: dict[str, tuple[_Stats, _Stats]] = defaultdict(lambda: (_Stats(), _Stats()))
        self.misses = _Stats()  # millimetres
        self.worst_miss = Finding()
        self.bones = _Stats()  # radians
        self.statuses = Counter[Status]()
        self.holds: list[tuple[float, str]] = []  # in physics: the time and the cause of each
        self.command_state = ""
        self._time = -math.inf

    @property
    def failure(self) -> str:
        """Why a simulated robot's motion is of no use: it has fallen, or was never engaged. Else empty."""
        if self.command_state.startswith(Phase.IDLE.value):
            return f"the robot was never engaged: {self.command_state.partition(': ')[2]}"
        return next((f"{cause} at {time:.2f} s" for time, cause in self.holds if cause == FALLEN), "")

    def add(self, result: Result) -> None:
        """Counts one frame. Results must come in order."""
        result = Outcome.of(result)
        mode, _, cause = result.command_state.partition(": ")
        if mode == Phase.HOLDING.value and result.command_state != self.command_state:
            self.holds.append((result.time, cause))
        self.command_state = result.command_state
        self.frames += 1
        self.failed += result.solution.failed
        if not result.solution.tasks or result.time == self._time:
            return
        self._time = result.time
        self.followed += 1
        for millimetres, name in misses(result):
            self.misses.add(millimetres)
            self.worst_miss = max(self.worst_miss, Finding(millimetres, name, result.time))
        if self.followed % _STRIDE == 1:
            self._sample(result)

    def _sample(self, result: Result) -> None:
        self.statuses[result.status] += 1
        for radians in bone_errors(result):
            self.bones.add(radians)
        for name, residual in result.residuals.items():
            if is_end(name) or name in result.trackers:
                for stats, value in zip(self.residuals[name], residual, strict=True):
                    if value is not None:
                        stats.add(value)

    def table(self) -> list[str]:
        """The lines that show the statuses and the residuals."""
        if not self.statuses:
            return []
        samples, width = self.statuses.total(), max(map(len, ["residual", *self.residuals]))
        shares = ", ".join(f"{status.value} {count / samples:.0%}" for status, count in self.statuses.most_common())
        lines = [
            f"of one frame in {_STRIDE}: {shares}",
            f"{'residual':{width}}   mean mm  worst mm  mean deg worst deg",
        ]
        for name, (metres, radians) in sorted(self.residuals.items()):
            lines.append(f"{name:{width}}{metres.cells(1000)}{radians.cells(math.degrees(1))}".rstrip())
        return lines


class Summary:
    """Measures every frame that was written. `figures` are a report's columns, whose names end in their units."""

    def __init__(self, solving: Solving, motion: Trajectory, settings: Settings, left: Misses | None = None) -> None:
        """`left` is what is left of the targets, if the clip was solved whole."""
        self.frames = len(motion) if left else solving.frames  # that were solved
        self.failure = solving.failure
        self._solving = solving
        checker = Checker(motion.model, settings.profile, has_terrain(settings))
        findings = checker.findings(motion)
        self._checks = {name: replace(CHECKS[name], bound=bound) for name, bound in checker.bounds.items()}
        if left:
            self._checks |= _WHOLE_CHECKS
            findings |= _whole_findings(motion, left)
        bones = left.bones.mean() if left else solving.bones.mean if solving.bones.count else None
        self._faults = {name: finding for name, finding in findings.items() if finding.bad_frames}
        at_limit, joint = _at_limit(motion)
        figures: dict[str, float | str] = {
            "frames": len(motion),
            "failed_frames": solving.failed,
            "residual_mean_mm": solving.misses.mean if solving.misses.count else "",
            MISS.column: solving.worst_miss.worst if solving.misses.count else "",
            "limb_direction_deg": "" if bones is None else math.degrees(bones),
            "at_limit_percent": 100 * at_limit,
            "at_limit_joint": joint,
            "slip_cm_s": float(findings["slip"].mean),
            **{self._checks[name].column: finding.worst for name, finding in findings.items()},
            "floor_link": findings["floor"].place,
            "uncorrected_flights": len(findings["flight"].spans) if left else 0,
        }
        figures |= {"holds": len(solving.holds)} if solving.command_state else {}
        judged = [(self._checks[name], finding) for name, finding in findings.items()]
        verdict = _verdict([*judged, (MISS, solving.worst_miss)], figures) | {"faults": " ".join(self._faults)}
        verdict["fault_times_s"] = "; ".join(f"{name} {fault.when()}" for name, fault in self._faults.items())
        self.figures = {
            name: each if isinstance(each, str) else round(each, 2) for name, each in (verdict | figures).items()
        }

    def text(self, seconds: float) -> str:
        """What `solve` prints, for a recording that took `seconds`."""
        figures, frames = self.figures, int(self.figures["frames"])
        limbs = "limbs point {limb_direction_deg} deg off; " * (figures["limb_direction_deg"] != "")
        limits = "a joint is at a limit in {at_limit_percent:.0f}% of frames"
        limits += ", most often {at_limit_joint}" * bool(figures["at_limit_joint"])
        floor = "in the floor by {floor_penetration_mm} mm" + " ({floor_link})" * bool(figures["floor_penetration_mm"])
        text = f"{limbs}{limits}\nslip {{slip_cm_s}} cm/s; {floor}, in itself by {{self_penetration_mm}} mm"
        lines = [f"{frames} frames in {seconds:.1f} s, {frames / seconds:.0f} a second", *self._solving.table()]
        lines.append(text.format(**figures))
        for name, fault in self._faults.items():
            words = self._checks[name].words(fault.worst, fault.place)
            lines.append(f"{name} is at fault in {fault.bad_frames} frames, worst at {fault.time:.2f} s: {words}")
            lines.append(f"  at {fault.when(_MOST_SPANS)} s")
        return "\n".join(lines + [f"held at {time:.2f} s: {cause}" for time, cause in self._solving.holds])


def _whole_findings(motion: Trajectory, left: Misses) -> dict[str, Finding]:
    parts, nowhere = np.array([part.name for part in PARTS], object), np.full(len(motion), "", object)
    found = {
        "contact": Measure(1000 * left.gaps.max(1), parts[left.gaps.argmax(1)]),
        "flight": Measure(left.flight, nowhere),
        "scene": Measure(1000 * left.depths, nowhere),
    }
    return {
        name: Finding().joined(motion.times, found[name], check.bound, len(motion))
        for name, check in _WHOLE_CHECKS.items()
    }


def _verdict(findings: list[tuple[Check, Finding]], figures: dict[str, float | str]) -> dict[str, float | str]:
    """The columns that say how a clip ranks, and why."""
    overall = [(check, Finding(float(figures.get(check.column) or 0))) for check in _DOUBTS]
    check, (value, place, time, *_) = max(findings + overall, key=lambda each: severity(each[1].worst, each[0].bound))
    is_timed = check not in _DOUBTS
    verdict: dict[str, float | str] = {"worst": check.column, "worst_time_s": time if is_timed else ""}
    verdict["reason"] = check.words(value, place) + f", at {time:.2f} s" * is_timed
    return {"severity": severity(value, check.bound)} | (verdict if value else dict.fromkeys(verdict, ""))


def _at_limit(motion: Trajectory) -> tuple[float, str]:
    """The share of frames with a joint at a limit, and the joint that is there most often.

    Of a humanoid, only joints that carry a body part count: an open finger rests at its limit.
    """
    model, limits = motion.model, motion.model.limits
    parts = model.anatomy.parts().values() if model.anatomy else ()
    carrying = {joint_moving(body) for site in parts for body in model.tree.ancestry(site.body)}
    joints = [joint for joint in limits.free.tolist() if joint in carrying or not parts]
    frames, counts = 0, np.zeros(len(joints), int)
    for piece, own in motion.pieces():
        room = np.minimum(piece.positions - limits.lower, limits.upper - piece.positions)[own, joints]
        frames += int((room < _AT_LIMIT).any(1).sum())
        counts += (room < _AT_LIMIT).sum(0)
    return frames / len(motion), model.joint_names[joints[counts.argmax()]] if frames else ""
