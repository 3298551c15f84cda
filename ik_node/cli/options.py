"""The options that several commands share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import yaml

from ik_node.config.settings import PROFILES, Settings, read_settings
from ik_node.devices.live import values_for
from ik_node.devices.source import SOURCES
from ik_node.errors import SettingsError
from ik_node.formats.read.scene_settings import SceneSettings
from ik_node.formats.yaml_file import Loader
from ik_node.geometry.axes import AXES
from ik_node.model.gltf.gltf import SUFFIXES
from ik_node.model.model import Model
from ik_node.robots.mujoco.room import room_values
from ik_node.robots.mujoco.table import table_values
from ik_node.schema import flatten

# These options, and any whose `dest` has a dot, set the setting of that name.
_SHORTHANDS = ("robot", "profile", "calibration", "axes")
_SIMULATE_HELP = "in physics: on this MuJoCo model, or else on the robot's own, or one made from its URDF"
PIPELINE_OPTIONS = (
    "--trackers",
    "--layer",
    "--robot",
    "--profile",
    "--calibration",
    "--axes",
    "--simulate",
    "--policy",
)
SOURCE_OPTIONS = ("--source", "--listen")


def names(text: str) -> list[str]:
    """Splits an option's comma-separated value."""
    return [name.strip() for name in text.split(",") if name.strip()]


_SHARED: dict[str, dict[str, Any]] = {
    "--settings": {"type": Path, "metavar": "FILE", "help": "YAML, as the ROS node takes it"},
    "--set": {"action": "append", "default": [], "metavar": "NAME=VALUE", "help": "one setting; may be repeated"},
    "--robot": {"help": "a URDF, xacro, MJCF, glTF or VRM file, or a bundled model: avatar (the default) or robot"},
    "--profile": {"choices": PROFILES, "help": "default: avatar"},
    "--calibration": {"metavar": "auto|t-pose|exact|FILE", "help": "default: auto"},
    "--axes": {"choices": list(AXES), "help": "of the input; default: ros"},
    "--trackers": {"type": names, "dest": "input.trackers", "metavar": "A,B,...", "help": "take only these from it"},
    "--layer": {"dest": "input.layer", "metavar": "FILE", "help": "an authored motion to solve over"},
    "--source": {"choices": SOURCES, "dest": "source.name", "help": "live trackers"},
    "--listen": {"dest": "source.host", "metavar": "HOST", "help": "for the source; 0.0.0.0 opens it to the network"},
    "--task": {"dest": "episodes.task", "metavar": "TEXT", "help": "what the operator is to do in each episode"},
    "--simulate": {"nargs": "?", "const": "", "metavar": "MJCF", "help": _SIMULATE_HELP},
    "--policy": {
        "dest": "simulation.policy",
        "metavar": "ONNX",
        "help": "simulate a G1 that this TWIST2 file balances",
    },
    "--force": {"action": "store_true", "help": "replace a file that is no earlier output of this kind"},
}


def add_shared(parser: ArgumentParser, *flags: str) -> None:
    """Adds these of the shared options, and then --settings and --set, which every command with options takes."""
    for flag in (*flags, "--settings", "--set"):
        parser.add_argument(flag, **_SHARED[flag])


def settings_from(arguments: Namespace) -> Settings:
    """The defaults, updated with `given_values`."""
    return Settings().updated(given_values(arguments))


def given_values(arguments: Namespace) -> dict[str, Any]:
    """The settings that the user gave, by dotted name. Options override --set, which overrides the file."""
    values = read_settings(arguments.settings) if arguments.settings else {}
    for assignment in arguments.set:
        name, _, text = assignment.partition("=")
        try:
            values |= flatten({name: yaml.load(text, Loader)})
        except yaml.YAMLError:
            raise SettingsError(f"--set {assignment}: the value is not valid YAML") from None
    options = {name: value for name, value in vars(arguments).items() if value is not None}
    values |= {name: value for name, value in options.items() if name in _SHORTHANDS or "." in name}
    defaults = {name: value for file in options.get("defaults", ()) for name, value in read_settings(file).items()}
    if values.get("simulation.policy") and "simulate" in arguments:
        arguments.simulate = options.setdefault("simulate", "")
        defaults |= {"profile": "policy"}
    if "simulate" in options:
        defaults = {"robot": "robot", "profile": "robot"} | defaults
    if (defaults | values).get("robot") != "robot":  # the defaults' xacro arguments are the bundled robot's
        defaults = {name: value for name, value in defaults.items() if not name.startswith("model.xacro.")}
    values = defaults | values
    if "simulate" in options and not values.get("simulation.policy"):
        furnish = room_values if values.get("simulation.room") else table_values
        if values.get("simulation.room") or values.get("simulation.table"):
            values = furnish(model_from(Settings().updated(values))) | values
    if Path(str(values.get("input.layer"))).suffix.lower() in SUFFIXES:
        values = {"model.base": "floating"} | values  # an animation moves the trunk too
    if (source := values.get("source.name")) in SOURCES and "source.name" in arguments:
        values = values_for(source) | values | {"axes": "ros"}  # a source has turned its own axes
    return values


def refuse_clip_settings(settings: Settings, what: str, *, can_trim: bool = False) -> None:
    """For a command that solves `what` frame by frame. Raises for any setting that it would have to ignore."""
    if settings.output.trims and not can_trim:
        raise SettingsError(f"{what} cannot be trimmed: leave out output.start and output.end")
    if settings.scene != SceneSettings() or settings.output.solve == "whole":
        raise SettingsError(
            f"{what} is solved frame by frame here: leave out scene.* and output.solve, which are for `ik-node solve`"
        )


def model_from(settings: Settings) -> Model:
    """Loads the model that the settings name, or else the bundled avatar."""
    return Model.load(settings.robot or "avatar", settings.model)
