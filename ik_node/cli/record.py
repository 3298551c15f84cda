"""Save a live source as a tracker table, until interrupted."""

import math
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress
from pathlib import Path

from ik_node.cli.options import SOURCE_OPTIONS, add_shared, settings_from
from ik_node.errors import InputError
from ik_node.frame import Frame
from ik_node.io.read.tracker_log import TrackerLog
from ik_node.io.sources.live import open_source


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--output", type=Path, required=True, metavar="CSV", help="a new file")
    parser.add_argument("--seconds", type=float, default=math.inf, help="stop this long after the first pose")
    add_shared(parser, *SOURCE_OPTIONS)


def run(arguments: Namespace) -> None:
    settings, first = settings_from(arguments), math.inf
    with (
        closing(TrackerLog(arguments.output)) as log,
        closing(open_source(settings.source)) as source,
        suppress(KeyboardInterrupt),
    ):
        print(f"Recording from {source.address}. Press Ctrl-C to stop.", flush=True)
        for time, reading in source.readings():
            if time - first > arguments.seconds:
                break
            if reading and (reading.poses or log.rows):
                first = min(first, time)
                log.add(Frame(time - first, reading.poses, reading.gamepad.grips() if reading.gamepad else {}))
                source.show(f"recording: {time - first:.0f} s")
    if not log.rows:
        raise InputError("no pose arrived, so nothing was written")
    print(f"Wrote {arguments.output}: {log.rows} rows of {', '.join(log.names)}")
