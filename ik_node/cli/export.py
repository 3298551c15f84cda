"""Export a folder of episodes as a LeRobot dataset."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ik_node.errors import InputError
from ik_node.extras import require_extra
from ik_node.recording.folder import episodes_in

_FASTEST = 240  # frames a second


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("episodes", type=Path, metavar="FOLDER", help="where they were recorded")
    parser.add_argument("--output", type=Path, required=True, metavar="FOLDER", help="a new folder")
    parser.add_argument("--rate", type=int, default=30, metavar="HZ", help="frames a second; default: 30")
    parser.add_argument("--task", default="", metavar="TEXT", help="for episodes that were recorded without one")
    parser.add_argument("--unfinished", action="store_true", help="also take those that were cut short")


def run(arguments: Namespace) -> None:
    found = episodes_in(arguments.episodes)
    paths = [path for _, is_saved, path in found if is_saved or arguments.unfinished]
    unfinished = f", and left out {len(found) - len(paths)} that were cut short" * (len(found) > len(paths))
    if not paths:
        raise InputError(f"found no saved episode in {arguments.episodes}{unfinished}")
    if arguments.output.exists():
        raise InputError(f"{arguments.output} exists, and a dataset is never written over")
    if not 0 < arguments.rate <= _FASTEST:
        raise InputError(f"--rate must be from 1 to {_FASTEST}, not {arguments.rate}")
    require_extra("lerobot", "lerobot")
    from ik_node.recording.lerobot import export

    counts = []
    for outcome in export(paths, arguments.output, arguments.rate, arguments.task):
        if isinstance(outcome, InputError):
            print(outcome, file=sys.stderr)
        else:
            counts.append(outcome)
    if counts:
        print(f"Wrote {arguments.output}: {len(counts)} episodes, {sum(counts)} frames{unfinished}")
    if len(counts) < len(paths):
        raise InputError(f"{len(paths) - len(counts)} of {len(paths)} episodes could not be exported")
