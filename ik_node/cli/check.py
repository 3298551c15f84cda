"""Look for faults in a solved motion: limits, flips, jumps, lurches, slip, penetration, hovering, balance and lean."""

import math
import re
import struct
from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ik_node.checking.faults import CHECKS, Checker, has_terrain
from ik_node.cli.options import add_shared, model_from, names, settings_from
from ik_node.config.settings import PROFILES
from ik_node.errors import InputError, os_errors_as, unknown
from ik_node.extras import require_extra
from ik_node.formats.output import Kind, atomic_path, check_replaceable, refuse_to_overwrite
from ik_node.formats.read.motion import configuration_of, open_motion
from ik_node.formats.write.samples import Sample, collected
from ik_node.frame import BASE_NAMES
from ik_node.motion.rest import rest_configuration
from ik_node.trajectory.trajectory import Trajectory

_PLOT_SIZE = (10, 10.4)  # inches


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("table", type=Path, metavar="MOTION", help="a joint table, or a .npz file that ik-node wrote")
    parser.add_argument("--robot", help="a URDF, xacro or MJCF file, or a bundled model: avatar (the default) or robot")
    parser.add_argument("--profile", choices=PROFILES, help="under robot, balance is judged too")
    allowed = "checks that are no fault, or their bounds"
    parser.add_argument("--allow", type=names, default=[], metavar="A,B=BOUND", help=allowed)
    parser.add_argument("--plot", type=Path, metavar="PNG|SVG|PDF", help="draw each over time")
    add_shared(parser, "--force")


def run(arguments: Namespace) -> None:
    settings = settings_from(arguments)
    model = model_from(settings)
    refuse_to_overwrite([arguments.table, arguments.settings, *model.files], [arguments.plot])
    replaces = None if arguments.force else Kind("a plot", _is_our_plot)
    if arguments.plot:
        if arguments.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise InputError(f"a plot is a .png, .svg or .pdf file, not {arguments.plot}")
        check_replaceable(arguments.plot, replaces)
    checker = Checker(model, settings.profile, has_terrain(settings))
    checker.bounds |= _allowed(arguments.allow)
    table = open_motion(arguments.table, model, settings.input)
    free = [model.joint_names[joint] for joint in model.limits.free]
    if missing := [name for name in free if name not in table.columns]:
        print(f"{len(missing)} joints have no column, and are taken to be at zero, such as {missing[0]}")
    if model.floating and BASE_NAMES[0] not in table.columns:
        print("the base has no columns, so the feet and the balance are not judged")
        checker.bounds |= dict.fromkeys(("slip", "floor", "hover", "balance"), math.inf)
    base = rest_configuration(model).base
    frames = tqdm(iter(table), unit=" frames", disable=None, leave=False)
    with os_errors_as("cannot write a temporary file"):
        motion = collected((Sample(frame.time, configuration_of(frame, model, base)) for frame in frames), model)
    findings = checker.findings(motion)
    for name, (value, where, time, _, bad_frames, _) in findings.items():
        passed = "ok" if checker.bounds[name] < math.inf else "not judged"
        verdict = f"FAULT in {bad_frames} frames" if bad_frames else passed
        place = f", at {time:.2f} s{', ' * bool(where)}{where}" if round(value, 2) else ""
        print(f"{name:8}{verdict:22}{value:8.2f} {CHECKS[name].unit} {CHECKS[name].meaning}{place}")
    if arguments.plot:
        _plot(arguments.plot, replaces, motion, checker)
    if faults := [name for name, finding in findings.items() if finding.bad_frames]:
        raise InputError(f"{arguments.table} has faults: {', '.join(faults)}")


def _allowed(options: list[str]) -> dict[str, float]:
    bounds = {}
    for name, _, bound in (each.partition("=") for each in options):
        if name not in CHECKS:
            raise InputError(unknown("check", name, CHECKS))
        try:
            bounds[name] = float(bound or "inf")
        except ValueError:
            raise InputError(f"--allow {name}={bound}: that is no number") from None
    return bounds


def _plot(path: Path, replaces: Kind | None, motion: Trajectory, checker: Checker) -> None:
    require_extra("plots", "matplotlib")
    from matplotlib.figure import Figure

    pieces = [{name: each.values for name, each in found.items()} for _, found in checker.measured(motion)]
    figure = Figure(_PLOT_SIZE, layout="constrained")
    for axes, (name, check) in zip(figure.subplots(len(CHECKS), sharex=True), CHECKS.items(), strict=True):
        axes.plot(motion.times, np.concatenate([piece[name] for piece in pieces]), linewidth=1)
        axes.set_ylabel(f"{name}\n{check.unit}")
        if checker.bounds[name] < math.inf:
            axes.axhline(checker.bounds[name], color="red", linewidth=1, linestyle="--")
    figure.supxlabel("seconds")
    with atomic_path(path, replaces) as draft:
        figure.savefig(draft)


def _is_our_plot(path: Path) -> bool:
    """Matplotlib signs its files, and ours have a shape of their own."""
    with path.open("rb") as file:
        head = file.read(4096)
        file.seek(max(path.stat().st_size - 65_536, 0))
        is_signed = b"Matplotlib" in head + file.read()
    if head.startswith(b"\x89PNG"):
        size = struct.unpack(">II", head[16:24])
    else:
        found = re.search(rb'MediaBox \[ 0 0 (\S+) (\S+) \]|<svg [^>]*width="(\S+)pt" height="(\S+)pt"', head)
        size = tuple(map(float, filter(None, found.groups()))) if found else (1, 1)
    return is_signed and math.isclose(size[1] / size[0], _PLOT_SIZE[1] / _PLOT_SIZE[0], rel_tol=2e-3)
