"""Replay a take that the node recorded, and write the commands that it gave."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from ik_node.cli.options import add_shared, given_values, model_from, refuse_clip_settings
from ik_node.clip import files_read
from ik_node.config.resolve import COMMANDING, resolve
from ik_node.config.settings import Settings
from ik_node.errors import InputError
from ik_node.formats.output import printable, refuse_to_overwrite
from ik_node.formats.write.samples import Sample
from ik_node.formats.write.writing import write_motion
from ik_node.model.commanded import commanded_joints
from ik_node.model.kinematics import Configuration
from ik_node.pipeline import Pipeline
from ik_node.teleop.take import replay, take_settings


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("take", type=Path, help="the file that command.take named")
    parser.add_argument("--output", type=Path, required=True, metavar="FILE", help="as for solve")
    parser.add_argument("--robot", help="in place of the one that the take names")
    add_shared(parser, "--force")


def run(arguments: Namespace) -> None:
    settings = Settings().updated(take_settings(arguments.take) | given_values(arguments))
    if not settings.robot:
        raise InputError(f"{arguments.take} was recorded from robot_description: give that URDF with --robot")
    refuse_clip_settings(settings, "a take")
    pipeline = Pipeline(resolve(settings, model_from(settings), COMMANDING))
    refuse_to_overwrite([arguments.take, arguments.settings, *files_read(pipeline.model, settings)], [arguments.output])
    joints = commanded_joints(pipeline.model, settings.command)

    def samples() -> Iterator[Sample]:
        for time, command, reference in replay(arguments.take, pipeline):
            positions = reference.positions.copy()
            positions[joints] = command.positions
            yield Sample(time, Configuration.of(reference.configuration.base, positions))

    write_motion(arguments.output, samples(), pipeline.model, settings.output, pipeline.frame, force=arguments.force)
    print(f"Wrote {printable(str(arguments.output))}")
