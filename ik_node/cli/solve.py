"""Solve a recording: a tracker table in, a joint table out."""

import time
from argparse import ArgumentParser, Namespace
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from ik_node.cli.options import add_pipeline_options, add_simulate_option, pipeline_for, settings_from, stepper_for
from ik_node.errors import InputError
from ik_node.formats.calibration_file import save_calibration
from ik_node.formats.joint_table import joint_table
from ik_node.formats.tracker_table import TrackerTable
from ik_node.model import source
from ik_node.result import Result
from ik_node.solver.solution import Status
from ik_node.tracking.frame import LINK_PREFIX

_DEGREES = 57.29578


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--input", type=Path, required=True, metavar="CSV", help="a tracker table")
    parser.add_argument("--output", type=Path, required=True, metavar="CSV", help="the joint table to write")
    parser.add_argument("--save-calibration", type=Path, metavar="FILE", help="also write the calibration, as YAML")
    add_pipeline_options(parser)
    add_simulate_option(parser)


def run(arguments: Namespace) -> None:
    settings, table = settings_from(arguments), TrackerTable(arguments.input)
    inputs = [
        arguments.input,
        arguments.settings,
        source.locate(settings.robot or "avatar"),
        Path(settings.calibration),
        Path(arguments.simulate or ""),
    ]
    _refuse_to_overwrite(inputs, [arguments.output, arguments.save_calibration])
    if arguments.save_calibration and settings.calibration == "exact":
        raise InputError("--calibration exact measures nothing, so there is no calibration to save")
    pipeline, summary = pipeline_for(settings, table, table.names), _Summary()
    step, started = stepper_for(pipeline, arguments.simulate), time.perf_counter()
    with joint_table(arguments.output, pipeline.model.joint_names) as add_row:
        for frame in tqdm(table, unit=" frames", disable=None, leave=False):
            result = step(frame)
            add_row(frame.time, result.configuration)
            summary.add(result)
        if summary.statuses.keys() <= {Status.WAITING}:
            raise InputError(
                f"{table.path} holds no valid pose: every quaternion is empty, zero or far from unit length"
            )
        if arguments.save_calibration:
            save_calibration(pipeline.tracking.calibration, arguments.save_calibration)
    print(f"Wrote {arguments.output}: {summary.report(time.perf_counter() - started)}")


def _refuse_to_overwrite(inputs: list[Path | None], outputs: list[Path | None]) -> None:
    taken = [path.resolve() for path in inputs if path and path.exists()]
    for output in filter(None, outputs):
        if output.resolve() in taken:
            raise InputError(f"{output} is also an input or another output, and would be lost")
        taken.append(output.resolve())


@dataclass
class _Tally:
    count: int = 0
    total: float = 0.0
    worst: float = 0.0

    def add(self, value: float) -> None:
        self.count, self.total, self.worst = self.count + 1, self.total + value, max(self.worst, value)

    def columns(self, unit: float) -> str:
        return f"{unit * self.total / self.count:10.2f}{unit * self.worst:10.2f}"


class _Summary:
    def __init__(self) -> None:
        self.statuses = Counter[Status]()
        self._residuals: dict[str, tuple[_Tally, _Tally]] = defaultdict(lambda: (_Tally(), _Tally()))

    def add(self, result: Result) -> None:
        self.statuses[result.status] += 1
        for name, residual in result.residuals.items():
            if name in result.trackers or name.startswith(LINK_PREFIX) or name.endswith("_foot"):
                for tally, value in zip(self._residuals[name], residual, strict=True):
                    tally.add(value)

    def report(self, seconds: float) -> str:
        frames, width = self.statuses.total(), max(map(len, ["residual", *self._residuals]))
        shares = ", ".join(f"{status.value} {count / frames:.1%}" for status, count in self.statuses.most_common())
        lines = [f"{frames} frames in {seconds:.1f} s, {frames / seconds:.0f} a second; {shares}"]
        lines.append(f"{'residual':{width}}   mean mm  worst mm  mean deg worst deg")
        for name, (metres, radians) in sorted(self._residuals.items()):
            lines.append(f"{name:{width}}{metres.columns(1000)}{radians.columns(_DEGREES)}")
        return "\n".join(lines)
