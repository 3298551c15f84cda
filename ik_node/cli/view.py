"""Play a recording, or the built-in performer, on a model in the browser."""

import webbrowser
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tqdm import tqdm

from ik_node.cli.options import (
    add_pipeline_options,
    add_simulate_option,
    pipeline_for,
    require_extra,
    settings_from,
    stepper_for,
)
from ik_node.errors import InputError
from ik_node.formats.tracker_table import TrackerTable
from ik_node.sources.performer import Performer

_MOST_FRAMES = 100_000  # all are kept, for scrubbing


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--input", type=Path, metavar="CSV", help="a tracker table; default: the built-in performer")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on; default: this machine only")
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    add_pipeline_options(parser)
    add_simulate_option(parser)


def run(arguments: Namespace) -> None:
    require_extra("viewer", "viser")
    from ik_node.viewer.player import Player

    frames = TrackerTable(arguments.input) if arguments.input else Performer()
    if not 0 < len(frames) <= _MOST_FRAMES:
        raise InputError(f"{arguments.input} has {len(frames)} rows, and the viewer takes 1 to {_MOST_FRAMES}")
    pipeline = pipeline_for(settings_from(arguments), frames, frames.names)
    step = stepper_for(pipeline, arguments.simulate)
    results = [step(frame) for frame in tqdm(frames, unit=" frames", disable=None, leave=False)]
    player = Player(pipeline.model, results, arguments.host, arguments.port)
    address = f"http://{arguments.host}:{player.server.get_port()}"
    print(f"Playing at {address}. Press Ctrl-C to stop.", flush=True)
    if not arguments.no_browser:
        webbrowser.open(address)
    try:
        player.run()
    except KeyboardInterrupt:
        player.server.stop()
