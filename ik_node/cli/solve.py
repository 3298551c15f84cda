"""Solve a recording, or many: trackers in, joints out."""

import os
import sys
import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from ik_node.checking.report import REPORT
from ik_node.cli.batch import solve_all
from ik_node.cli.jobs import jobs_for
from ik_node.cli.options import PIPELINE_OPTIONS, add_shared, model_from, names, settings_from
from ik_node.clip import files_read, solve_clip
from ik_node.config.settings import Settings
from ik_node.errors import InputError
from ik_node.formats.calibration_file import CALIBRATION
from ik_node.formats.output import check_replaceable, printable, refuse_to_overwrite
from ik_node.formats.read.capture import CAPTURES
from ik_node.formats.read.scene_settings import scene_files
from ik_node.formats.write.layouts import LAYOUTS
from ik_node.formats.write.writing import FORMATS, rate_of
from ik_node.inputs import is_bag

_SCENE = {
    "terrain": "a mesh of what the person climbs; {} stands for each input's path without its extension",
    "object": "a mesh of what the person handles",
    "poses": "the object's, if the capture does not hold them",
}


def add_options(parser: ArgumentParser) -> None:
    inputs = "tracker tables, captures, animations, ROS 2 bags, or folders of them"
    outputs = f"by its extension: {', '.join(FORMATS)}. For many inputs, a folder."
    parser.add_argument("--input", type=Path, nargs="+", default=[], metavar="FILE", help=inputs)
    parser.add_argument("--output", required=True, metavar="FILE", help=outputs)
    parser.add_argument(
        "--format", choices=FORMATS, help="of the files in an output folder; default: csv, or the layout's"
    )
    parser.add_argument("--layout", choices=LAYOUTS, dest="output.layout", help="write what this trainer reads")
    parser.add_argument(
        "--rate", type=float, dest="output.rate", metavar="HZ", help="default: the input's frames, or the layout's"
    )
    parser.add_argument("--joints", type=names, dest="output.joints", metavar="A,B,...", help="to write, in this order")
    whole = "optimise all frames together, as a layout does"
    parser.add_argument("--whole", action="store_const", const="whole", dest="output.solve", help=whole)
    for end, which in (("start", "before"), ("end", "after")):
        parser.add_argument(
            f"--{end}", type=float, dest=f"output.{end}", metavar="S", help=f"leave out what is {which}"
        )
    for name, about in _SCENE.items():
        parser.add_argument(f"--{name}", dest=f"scene.{name}", metavar="FILE", help=about)
    parser.add_argument("--jobs", type=int, default=0, metavar="N", help="files at a time; default: one for each core")
    parser.add_argument("--save-calibration", metavar="FILE", help="also write the calibration, as YAML")
    add_shared(parser, "--force", *PIPELINE_OPTIONS)


def run(arguments: Namespace) -> None:
    settings, first = settings_from(arguments), next(iter(arguments.input), None)
    if not (first or settings.input.layer):
        raise InputError("there is nothing to solve: give --input, or --layer")
    is_many = len(arguments.input) > 1 or (first and first.is_dir() and not is_bag(first))
    if is_many or arguments.format or _is_folder(arguments.output):
        _solve_many(arguments, settings)
        return
    output, calibration = Path(arguments.output), None
    if arguments.save_calibration:
        if _is_folder(arguments.save_calibration):
            raise InputError(f"--save-calibration takes a file, and {arguments.save_calibration} is a folder")
        check_replaceable(calibration := Path(arguments.save_calibration), None if arguments.force else CALIBRATION)
    model, take = model_from(settings), Path(settings.command.take) if settings.command.take else None
    inputs = [
        first,
        arguments.settings,
        *files_read(model, settings, arguments.simulate),
        *scene_files(settings.scene, first),
    ]
    refuse_to_overwrite(inputs, [output, calibration, take])
    if arguments.save_calibration and (settings.calibration == "exact" or str(first).lower().endswith(CAPTURES)):
        raise InputError("exact poses and motion captures are not measured, so there is no calibration to save")
    started = time.perf_counter()
    summary = solve_clip(model, settings, first, output, arguments.simulate, calibration, force=arguments.force)
    print(f"Wrote {printable(arguments.output)}: {summary.text(time.perf_counter() - started)}")
    if summary.failure:
        raise InputError(summary.failure)


def _is_folder(name: str) -> bool:
    return name.endswith(("/", os.sep)) or os.path.isdir(name)


def _solve_many(arguments: Namespace, settings: Settings) -> None:
    folder, started = Path(arguments.output), time.perf_counter()
    if arguments.save_calibration or settings.command.take:
        raise InputError(f"{'command.take' if settings.command.take else '--save-calibration'} takes one recording")
    if folder.suffix.lower().lstrip(".") in FORMATS and not folder.is_dir():
        raise InputError(f"for many inputs, give a folder: --output {folder.stem} --format {folder.suffix[1:]}")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    usual = next(iter(layout.rates)) if (layout := LAYOUTS.get(settings.output.layout)) else "csv"
    jobs = jobs_for(arguments.input, folder, arguments.format or usual, settings.scene)
    rate_of(jobs[0].output, settings.output)
    others = [arguments.settings] if arguments.settings else []
    rows = solve_all(jobs, folder, settings, arguments.simulate, others, arguments.jobs or cores, arguments.force)
    counts = Counter(row["status"] for row in rows)
    frames = sum(row["frames"] for row in rows if row["status"] == "solved")
    tally = ", ".join(f"{count} {status}" for status, count in counts.items())
    print(f"{tally}: {frames} frames in {time.perf_counter() - started:.1f} s. See {printable(str(folder / REPORT))}")
    for row in rows:
        if "error" in row:
            print(
                printable(f"{row['input']}: {row['error'].removeprefix(row['input']).lstrip(':, ')}"), file=sys.stderr
            )
    if counts["failed"]:
        raise InputError(f"{counts['failed']} of {len(rows)} recordings could not be solved")
