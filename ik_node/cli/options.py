"""The options that several commands share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import yaml

from ik_node.errors import SettingsError
from ik_node.extras import require_extra
from ik_node.geometry.axes import AXES
from ik_node.io.sources.live import values_for
from ik_node.io.sources.source import SOURCES
from ik_node.io.yaml_file import Loader
from ik_node.model.gltf.gltf import SUFFIXES
from ik_node.model.model import Model
from ik_node.pipeline import Pipeline
from ik_node.schema import flatten
from ik_node.settings import PROFILES, Settings, read_settings
from ik_node.teleop.session import Session

# These options, and any whose `dest` has a dot, set the setting of that name.
_SHORTHANDS = ("robot", "profile", "calibration", "axes")


def add_settings_options(parser: ArgumentParser) -> None:
    parser.add_argument("--settings", type=Path, metavar="FILE", help="YAML, as the ROS node takes it")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="one setting; may be repeated")


def add_pipeline_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--robot", help="a URDF, xacro, glTF or VRM file, or a bundled model: avatar (the default) or robot"
    )
    parser.add_argument("--profile", choices=PROFILES, help="default: avatar")
    parser.add_argument("--calibration", metavar="auto|t-pose|exact|FILE", help="default: auto")
    parser.add_argument("--axes", choices=list(AXES), help="of the input; default: ros")
    add_settings_options(parser)


def add_trackers_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--trackers", type=names, dest="input.trackers", metavar="A,B,...", help="take only these from it"
    )
    parser.add_argument("--layer", dest="input.layer", metavar="FILE", help="an authored motion to solve over")


def add_source_options(parser: ArgumentParser) -> None:
    parser.add_argument("--source", choices=SOURCES, dest="source.name", help="live trackers")
    parser.add_argument(
        "--listen", dest="source.host", metavar="HOST", help="for the source; 0.0.0.0 opens it to the network"
    )


def add_simulate_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--simulate",
        nargs="?",
        const="",
        metavar="MJCF",
        help="in physics: on this MuJoCo model, or one made from the URDF",
    )


def add_force_option(parser: ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace a file that is no earlier output of this kind")


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def session_for(pipeline: Pipeline, scene: str | None) -> Session:
    """With physics after each step, if --simulate was given."""
    if scene is None:
        return Session(pipeline)
    require_extra("simulation", "mujoco")
    from ik_node.simulation.loop import SimulatedSession

    return SimulatedSession(pipeline, scene)


def settings_from(arguments: Namespace) -> Settings:
    return Settings().updated(given_values(arguments))


def given_values(arguments: Namespace) -> dict[str, Any]:
    """By dotted name. Options override --set, which overrides the file."""
    files = filter(None, (*getattr(arguments, "defaults", ()), arguments.settings))
    values = {name: value for file in files for name, value in read_settings(file).items()}
    for assignment in arguments.set:
        name, _, text = assignment.partition("=")
        try:
            values |= flatten({name: yaml.load(text, Loader)})
        except yaml.YAMLError:
            raise SettingsError(f"--set {assignment}: the value is not valid YAML") from None
    values |= {
        name: value
        for name, value in vars(arguments).items()
        if value is not None and (name in _SHORTHANDS or "." in name)
    }
    if getattr(arguments, "simulate", None) is not None:
        values = {"robot": "robot", "profile": "robot"} | values
    if Path(str(values.get("input.layer"))).suffix.lower() in SUFFIXES:
        values = {"model.base": "floating"} | values  # an animation moves the trunk too
    if (source := values.get("source.name")) in SOURCES and "source.name" in arguments:
        values = values_for(source) | values | {"axes": "ros"}  # a source has turned its own axes
    return values


def model_from(settings: Settings) -> Model:
    return Model.load(settings.robot or "avatar", settings.model)
