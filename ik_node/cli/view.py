"""Show a model in the browser, following a recording, a live source or the built-in performer."""

import logging
import webbrowser
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from ik_node.cli.options import (
    PIPELINE_OPTIONS,
    SOURCE_OPTIONS,
    add_shared,
    model_from,
    refuse_clip_settings,
    settings_from,
)
from ik_node.clip import session_for
from ik_node.config.resolve import COMMANDING, resolve
from ik_node.config.settings import Settings
from ik_node.devices.live import open_source
from ik_node.errors import InputError, SettingsError
from ik_node.extras import require_extra
from ik_node.formats.read.motion import is_motion
from ik_node.inputs import frames_for, is_bag, pipeline_for
from ik_node.pipeline import Pipeline
from ik_node.robots.twist2.link import open_twist2
from ik_node.session import Session

if TYPE_CHECKING:
    from ik_node.robots.mujoco.loop import SimulatedSession
    from ik_node.viewer.window import Stage, Window

_log = logging.getLogger(__name__)


def add_options(parser: ArgumentParser) -> None:
    inputs = "a tracker table, a capture, an animation or a ROS 2 bag; or a solved motion, or a folder of those"
    parser.add_argument("--input", type=Path, metavar="FILE", help=inputs)
    beside = "a second model that follows the same recording; with no other choice, the bundled robot"
    parser.add_argument("--beside", metavar="ROBOT", help=f"{beside}. `none` leaves it out.")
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
    path, is_live = arguments.input, settings.source.name != "none" and not arguments.input
    given = {"--input": path, "--source": vars(arguments)["source.name"], "--simulate": arguments.simulate is not None}
    given |= {"--layer": settings.input.layer, "--beside": arguments.beside not in (None, "none")}
    if arguments.pose:
        _refuse("--pose", given, *given)
        _pose(arguments, settings)
    elif is_live:
        _refuse("a live source", given, "--beside")
        follow(arguments, settings)
    elif path and (not is_bag(path) if path.is_dir() else path.suffix.lower() == ".pkl" or is_motion(path)):
        _refuse("a solved motion", given, "--source", "--simulate", "--layer", "--beside")
        _review(arguments, settings)
    else:
        _refuse("--input", given, *["--source"] * bool(path))
        is_demo = not (any(given.values()) or settings.robot or arguments.beside or settings.profile == "robot")
        _play(arguments, settings, "robot" if is_demo else arguments.beside if given["--beside"] else "")


def _refuse(what: str, given: dict[str, object], *options: str) -> None:
    for option in filter(given.get, options):
        raise InputError(f"give {what} or {option}, not both")


def _play(arguments: Namespace, settings: Settings, beside: str) -> None:
    from ik_node.cli.playing import solved_clip
    from ik_node.viewer.player import Player

    name = str(arguments.input or settings.input.layer or "the built-in performer")
    refuse_clip_settings(settings, name, can_trim=True)
    model = model_from(settings)
    frames = frames_for(arguments.input, settings, model)
    session = session_for(pipeline_for(model, settings, frames, name), arguments.simulate)
    stage = _stage(arguments, session, name)
    sessions = [session]
    if beside:  # it shares only what is said of the operator and the input
        own = Settings(
            beside, **{key: getattr(settings, key) for key in ("calibration", "axes", "seated", "trackers", "input")}
        )
        other = pipeline_for(model_from(own), own, frames, name)
        stage = replace(stage, beside=other.model)
        sessions.append(Session(other))
    _show(Player(stage, {name: lambda: solved_clip(frames, name, settings, *sessions)}), arguments)


def _review(arguments: Namespace, settings: Settings) -> None:
    from ik_node.cli.playing import motion_clips
    from ik_node.viewer.player import Player

    given = arguments.input
    if settings.output.trims:  # no error, as these may be the settings that it was solved with
        _log.warning("%s is shown as it was written: output.start and output.end trim what is being solved", given)
    pipeline = Pipeline(model_from(settings), settings)
    clips = motion_clips(given, pipeline)
    _show(Player(_stage(arguments, Session(pipeline), str(given)), clips, "Playing a solved motion"), arguments)


def follow(arguments: Namespace, settings: Settings, is_twist2: bool = False) -> None:
    """Shows a live source, until interrupted. It commands a real robot only if `is_twist2`."""
    from ik_node.viewer.live import Live

    refuse_clip_settings(settings, "a live source")
    if settings.camera.topic or settings.episodes.cameras:
        raise SettingsError("a camera's topic needs ROS: use a launch file, or leave it out")
    with ExitStack() as stack:
        if is_twist2:
            profile = resolve(settings, model_from(settings), COMMANDING)
            session = Session(Pipeline(profile), stack.enter_context(closing(open_twist2(profile))))
        else:
            session = session_for(Pipeline(model_from(settings), settings), arguments.simulate)
        source = stack.enter_context(closing(open_source(settings.source)))
        if episodes := session.episodes:
            stack.callback(lambda: print(episodes.close()))
        if settings.simulation.camera and arguments.simulate is not None:
            show = partial(source.show_picture, is_stereo=settings.camera.stereo)
            stack.enter_context(closing(cast("SimulatedSession", session).look(show)))
        print(source.directions, flush=True)
        _show(Live(_stage(arguments, session, f"{settings.source.name}, live"), session, source), arguments)


def _pose(arguments: Namespace, settings: Settings) -> None:
    from ik_node.viewer.posing import Posing

    _show(Posing(_stage(arguments, Session(Pipeline(model_from(settings), settings)), "the mouse")), arguments)


def _stage(arguments: Namespace, session: Session, name: str) -> "Stage":
    from ik_node.viewer.window import Stage

    objects = {} if arguments.simulate is None else cast("SimulatedSession", session).robot.objects.shapes
    return Stage(session.pipeline, name, arguments.host, arguments.port, objects)


def _show(window: "Window", arguments: Namespace) -> None:
    address = f"http://{arguments.host}:{window.server.get_port()}"
    print(f"Showing at {address}. Press Ctrl-C to stop.", flush=True)
    if not arguments.no_browser:
        webbrowser.open(address)
    with suppress(KeyboardInterrupt):
        window.run()
    window.server.stop()
