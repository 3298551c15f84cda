"""What counts as a fault of a motion, and where a motion has one."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ik_node.config.settings import Settings
from ik_node.geometry.rotations import Array
from ik_node.model.model import Model
from ik_node.model.proportions import has_human_build
from ik_node.motion.wheels import footprint
from ik_node.trajectory import measures
from ik_node.trajectory.measures import Measure
from ik_node.trajectory.trajectory import Trajectory

LOOK_AROUND = 1.1 * measures.HALF_STRIDE  # seconds to either side of a frame that its measures depend on
_LONGEST_STEP = 0.25  # seconds; across a longer gap, speeds mean nothing
_ONE_STRETCH = 0.5  # seconds between two bad frames that are reported together
_FLESH = 60  # mm that a person's parts may overlap, as flesh gives where an arm lies against the chest
_SCALES = {"deg": math.degrees(1), "mm": 1000, "cm": 100, "cm/s": 100}  # from SI units


@dataclass(frozen=True)
class Check:
    """One kind of fault. A frame has it when its value, in `unit`, is above `bound`. `column` is the report's."""

    bound: float
    unit: str
    meaning: str
    column: str

    def words(self, value: float, place: str = "") -> str:
        """Such as "12 mm of a link below the floor: left_foot"."""
        return f"{value:.{0 if value >= 10 else 2}f} {self.unit} {self.meaning}{': ' * bool(place)}{place}"


CHECKS = {
    "limits": Check(0.1, "deg", "past a joint's range", "past_limit_deg"),
    "speed": Check(1.02, "x", "of a joint's top speed", "speed_share"),
    "flips": Check(
        10, "deg", "that a knee or elbow is bent backward, or a link turns beyond 60 in a frame", "flip_deg"
    ),
    "jumps": Check(8, "cm", "that a link is from where its last motion led", "jump_cm"),
    "lurch": Check(1.5, "m/s", "by which the body is thrown", "lurch_m_s"),
    "slip": Check(30, "cm/s", "of a foot that is down", "slip_worst_cm_s"),
    "floor": Check(10, "mm", "of a link below the floor", "floor_penetration_mm"),
    "hover": Check(1000 * measures.HOVERING, "mm", "of the whole body above the floor, without falling", "hover_mm"),
    "self": Check(30, "mm", "of one part in another", "self_penetration_mm"),
    "balance": Check(0, "mm", "of the body's weight outside the feet or the wheels", "imbalance_mm"),
    "lean": Check(35, "deg", "of the trunk from upright, on wheels or a fixed base", "lean_deg"),
}


def has_terrain(settings: Settings) -> bool:
    """Whether a body may stand on something higher than the floor."""
    return bool(settings.rig.terrain.file or settings.scene.terrain)


class Checker:
    """Measures each of `CHECKS` on a model's motions. `bounds` are by name, and infinite for what is not judged."""

    def __init__(self, model: Model, profile: str, on_terrain: bool = False) -> None:
        is_robot = profile == "robot"
        # As an avatar, a robot keeps the speeds that its file states. A person's body has none, and may be off balance.
        keeps_speeds = is_robot or (model.anatomy and not has_human_build(model))
        top_speeds = model.limits.stated_speed if keeps_speeds and not is_robot else model.limits.speed
        judged = {
            "speed": keeps_speeds,
            "balance": is_robot or footprint(model),
            "hover": not on_terrain,
        }
        self.bounds = {name: check.bound if judged.get(name, True) else math.inf for name, check in CHECKS.items()}
        if not is_robot and has_human_build(model):
            self.bounds["self"] = _FLESH
        self._measures: dict[str, Callable[[Trajectory], Measure]] = {
            "limits": measures.limits,
            "speed": partial(measures.speed, top_speeds=top_speeds),
            "flips": measures.flips,
            "jumps": measures.jumps,
            "lurch": measures.lurch,
            "slip": measures.slip,
            "floor": measures.floor,
            "hover": measures.hover,
            "self": measures.overlap,
            "balance": measures.imbalance,
            "lean": measures.lean,
        }

    def measured(self, motion: Trajectory) -> Iterator[tuple[Array, dict[str, Measure]]]:
        """Piece by piece, the frames' times and each check's measure in its unit."""
        for piece, own in motion.pieces(LOOK_AROUND):
            is_new = np.diff(piece.times, prepend=-np.inf) != 0  # a row that repeats a time counts as the one before
            distinct, rows = piece[is_new], (np.cumsum(is_new) - 1)[own]
            steps = np.diff(distinct.times)
            gaps = np.flatnonzero((steps < 0) | (steps > _LONGEST_STEP)) + 1
            stretches = [distinct[frames] for frames in np.split(np.arange(len(distinct)), gaps)]
            found = {}
            for name, measure in self._measures.items():
                values, places = map(np.concatenate, zip(*map(measure, stretches), strict=True))
                found[name] = Measure(values[rows] * _SCALES.get(CHECKS[name].unit, 1), places[rows])
            yield piece.times[own], found

    def findings(self, motion: Trajectory) -> dict[str, "Finding"]:
        """For each check, what the whole motion shows."""
        findings = dict.fromkeys(CHECKS, Finding())
        for times, found in self.measured(motion):
            for name, (values, places) in found.items():
                findings[name] = findings[name].joined(times, Measure(values, places), self.bounds[name], len(motion))
        return findings


class Finding(NamedTuple):
    """One check over a whole motion: its worst value with the place and time of that, its mean, and its faults."""

    worst: float = 0.0
    place: str = ""
    time: float = 0.0
    mean: float = 0.0
    bad_frames: int = 0
    spans: tuple[tuple[float, float], ...] = ()  # the first and the last time of each stretch of those

    def joined(self, times: Array, measure: Measure, bound: float, count: int) -> "Finding":
        """With these later frames too, of a motion that has `count` in all."""
        values, worst, spans = measure.values, measure.values.argmax(), list(self.spans)
        for time in (bad_times := times[values > bound].tolist()):
            goes_on = spans and 0 <= time - spans[-1][1] < _ONE_STRETCH
            spans.append((spans.pop()[0] if goes_on else time, time))
        result = self._replace(mean=self.mean + values.sum() / count, bad_frames=self.bad_frames + len(bad_times))
        if values[worst] > self.worst:
            result = result._replace(worst=float(values[worst]), place=measure.places[worst], time=float(times[worst]))
        return result._replace(spans=tuple(spans))

    def when(self, most: int | None = None) -> str:
        """Its stretches in seconds, such as "1.20-1.44 3.00", or the first few of them."""
        words = [f"{first:.2f}" + f"-{last:.2f}" * (last > first) for first, last in self.spans[:most]]
        return " ".join(words) + " ..." * (len(words) < len(self.spans))


def severity(value: float, bound: float) -> float:
    """A value as a share of its bound, so that over 1 is a fault. With a bound of zero, each ten units add 1."""
    return value / bound if bound else (1 + value / 10) * (value > 0)
