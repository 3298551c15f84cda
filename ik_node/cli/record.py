"""Save a live source as a tracker table, until interrupted."""

import math
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress
from pathlib import Path

from ik_node.cli.options import SOURCE_OPTIONS, add_shared, settings_from
from ik_node.devices.live import open_source
from ik_node.errors import InputError
from ik_node.formats.read.tracker_log import TrackerLog
from ik_node.frame import Frame
from ik_node.model.roles import FINGERTIPS, ROLES
from ik_node.teleop.prompt import how_to_regain

_LOST_AFTER = 0.3  # seconds


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--output", type=Path, required=True, metavar="CSV", help="a new file")
    parser.add_argument("--seconds", type=float, default=math.inf, help="stop this long after the first pose")
    add_shared(parser, *SOURCE_OPTIONS)


def run(arguments: Namespace) -> None:
    settings, first, seen = settings_from(arguments), math.inf, dict.fromkeys(ROLES[:3], -math.inf)
    has_bare_hands = False
    with closing(TrackerLog(arguments.output)) as log, closing(open_source(settings.source)) as source:
        with suppress(KeyboardInterrupt):
            print(f"{source.directions}\nRecording. Press Ctrl-C to stop.", flush=True)
            for time, reading in source.readings():
                if time - first > arguments.seconds:
                    break
                if reading and (reading.poses or log.rows):
                    first, seen = min(first, time), seen | dict.fromkeys(seen.keys() & reading.poses, time)
                    grips = reading.gamepad.grips() if reading.gamepad else {}
                    try:
                        log.add(Frame(time - first, reading.poses, grips))
                    except InputError as error:
                        source.show(f"stopped\nThe recording was cut short, and what it had is kept\n{error}")
                        raise
                    if reading.poses.keys() & ROLES[1:3]:
                        has_bare_hands = not reading.poses.keys().isdisjoint(FINGERTIPS)
                lost = [role for role in seen if time - seen[role] > _LOST_AFTER]
                source.show(_prompt(max(time - first, 0), lost, has_bare_hands))
        if not log.rows:
            raise InputError("no pose arrived, so nothing was written")
        source.show(f"stopped\nThe recording is saved\n{arguments.output.name}")
        print(f"Saved {arguments.output}: {log.rows} rows of {', '.join(log.names)}", flush=True)


def _prompt(seconds: float, lost: list[str], has_bare_hands: bool) -> str:
    if not lost:
        return f"recording: {seconds:.0f} s\nMove. To stop, press Ctrl-C in the terminal"
    missing = " and no ".join(lost).replace("_", " ")
    return f"no {missing} is being recorded\nTo go on, {how_to_regain(lost, has_bare_hands)}"
