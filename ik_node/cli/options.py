"""The options that several commands share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from ik_node.errors import CalibrationError, IkError, SettingsError
from ik_node.formats.yaml_file import Loader
from ik_node.geometry.axes import AXES, to_ros
from ik_node.model.model import Model
from ik_node.pipeline import Pipeline
from ik_node.result import Result
from ik_node.schema import flatten
from ik_node.settings import PROFILES, Settings, read_settings
from ik_node.tracking.calibration import Calibration
from ik_node.tracking.frame import LINK_PREFIX, Frame
from ik_node.tracking.t_pose import TPoseCalibrator

_T_POSE_WITHIN = 15.0  # seconds from a recording's start


def add_settings_options(parser: ArgumentParser) -> None:
    parser.add_argument("--settings", type=Path, metavar="FILE", help="YAML, as the ROS node takes it")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="one setting; may be repeated")


def add_pipeline_options(parser: ArgumentParser) -> None:
    parser.add_argument("--robot", help="a URDF or xacro file, or a bundled model: avatar (the default) or robot")
    parser.add_argument("--profile", choices=PROFILES, help="default: avatar")
    parser.add_argument("--calibration", metavar="auto|t-pose|exact|FILE", help="default: auto")
    parser.add_argument("--axes", choices=list(AXES), help="of the input; default: ros")
    add_settings_options(parser)


def add_simulate_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--simulate",
        nargs="?",
        const="",
        metavar="MJCF",
        help="in physics: on this MuJoCo model, or one made from the URDF",
    )


def require_extra(extra: str, module: str) -> None:
    if not find_spec(module):
        raise IkError(f"this needs {module}: pip install '.[{extra}]' in ik_node's folder")


def stepper_for(pipeline: Pipeline, scene: str | None) -> Callable[[Frame], Result]:
    """The pipeline's step, with physics after it if --simulate was given."""
    if scene is None:
        return pipeline.step
    require_extra("simulation", "mujoco")
    from ik_node.simulation.loop import SimulatedPipeline

    return SimulatedPipeline(pipeline, scene).step


def settings_from(arguments: Namespace) -> Settings:
    return Settings().updated(given_values(arguments))


def given_values(arguments: Namespace) -> dict[str, Any]:
    """By dotted name. Options override --set, which overrides the file."""
    values = read_settings(arguments.settings) if arguments.settings else {}
    for assignment in arguments.set:
        name, _, text = assignment.partition("=")
        try:
            values |= flatten({name: yaml.load(text, Loader)})
        except yaml.YAMLError:
            raise SettingsError(f"--set {assignment}: the value is not valid YAML") from None
    given = {name: getattr(arguments, name, None) for name in ("robot", "profile", "calibration", "axes")}
    if getattr(arguments, "simulate", None) is not None:
        values = {"robot": "robot", "profile": "robot"} | values
    return values | {name: value for name, value in given.items() if value is not None}


def model_from(settings: Settings) -> Model:
    return Model.load(settings.robot or "avatar", settings.model)


def pipeline_for(settings: Settings, frames: Iterable[Frame], names: Sequence[str]) -> Pipeline:
    """Ready for a recording: its names are checked, and its opening T-pose is read if that was asked for."""
    pipeline = Pipeline(model_from(settings), settings)
    devices = [name for name in names if not name.startswith(LINK_PREFIX)]
    for name in names:
        pipeline.check_name(name)
    if settings.calibration == "t-pose" and devices:
        return Pipeline(pipeline.model, settings, _opening_t_pose(pipeline, frames, devices))
    return pipeline


def _opening_t_pose(pipeline: Pipeline, frames: Iterable[Frame], devices: list[str]) -> Calibration:
    calibrator, start = TPoseCalibrator(pipeline.operator_shape), None
    for frame in frames:
        start = frame.time if start is None else start
        if frame.time - start > _T_POSE_WITHIN:
            break
        poses = {name: to_ros(pose, pipeline.settings.axes) for name in devices if (pose := frame.poses[name])}
        if calibration := calibrator.update(frame.time, poses):
            return calibration
    raise CalibrationError(f"no T-pose in the first {_T_POSE_WITHIN:.0f} s: {calibrator.problem}")
