"""Show a model in the browser, following a recording, a live source or the built-in performer."""

import webbrowser
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from tqdm import tqdm

from ik_node.cli.options import PIPELINE_OPTIONS, SOURCE_OPTIONS, add_shared, model_from, session_for, settings_from
from ik_node.errors import InputError, SettingsError
from ik_node.extras import require_extra
from ik_node.io.sources.live import open_source
from ik_node.pipeline import Pipeline
from ik_node.recordings import frames_for, pipeline_for
from ik_node.settings import Settings

if TYPE_CHECKING:
    from ik_node.simulation.loop import SimulatedSession
    from ik_node.viewer.window import Window

_MOST_FRAMES = 100_000  # all are kept, for scrubbing


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--input", type=Path, metavar="FILE", help="a tracker table, a BVH file or a ROS 2 bag")
    parser.add_argument("--pose", action="store_true", help="pose it by hand instead")
    add_window_options(parser)
    add_shared(parser, *SOURCE_OPTIONS, *PIPELINE_OPTIONS)


def add_window_options(parser: ArgumentParser) -> None:
    """Where the page is served."""
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on; default: this machine only")
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(arguments: Namespace) -> None:
    require_extra("viewer", "viser")
    settings = settings_from(arguments)
    if arguments.input and vars(arguments)["source.name"]:
        raise InputError("give --input or --source, not both")
    is_live = settings.source.name != "none" and not arguments.input
    show = _pose if arguments.pose else follow if is_live else _play
    show(arguments, settings)


def _play(arguments: Namespace, settings: Settings) -> None:
    from ik_node.viewer.player import Player

    model = model_from(settings)
    frames = frames_for(arguments.input, settings, model)
    if not 0 < (count := len(frames)) <= _MOST_FRAMES:
        raise InputError(f"{arguments.input} has {count} frames, and the viewer takes 1 to {_MOST_FRAMES}")
    pipeline = pipeline_for(model, settings, frames, str(arguments.input or "the performer"))
    step = session_for(pipeline, arguments.simulate).step
    results = [step(frame) for frame in tqdm(frames, total=count, unit=" frames", disable=None, leave=False)]
    _show(Player(pipeline, results, arguments.host, arguments.port), arguments)


def follow(arguments: Namespace, settings: Settings) -> None:
    """Shows a live source, until interrupted."""
    from ik_node.viewer.live import Live

    if settings.camera.topic or settings.episodes.cameras:
        raise SettingsError("a camera's topic needs ROS: use a launch file, or leave it out")
    session = session_for(Pipeline(model_from(settings), settings), arguments.simulate)
    with ExitStack() as stack:
        source = stack.enter_context(closing(open_source(settings.source)))
        if episodes := session.episodes:
            stack.callback(lambda: print(episodes.close()))
        if settings.simulation.camera and arguments.simulate is not None:
            show = partial(source.show_picture, is_stereo=settings.camera.stereo)
            stack.enter_context(closing(cast("SimulatedSession", session).look(show)))
        print(source.directions, flush=True)
        _show(Live(session, source, arguments.host, arguments.port), arguments)


def _pose(arguments: Namespace, settings: Settings) -> None:
    from ik_node.viewer.posing import Posing

    _show(Posing(Pipeline(model_from(settings), settings), arguments.host, arguments.port), arguments)


def _show(window: "Window", arguments: Namespace) -> None:
    address = f"http://{arguments.host}:{window.server.get_port()}"
    print(f"Showing at {address}. Press Ctrl-C to stop.", flush=True)
    if not arguments.no_browser:
        webbrowser.open(address)
    with suppress(KeyboardInterrupt):
        window.run()
    window.server.stop()
