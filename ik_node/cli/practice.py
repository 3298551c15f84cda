"""Practise from a headset: a simulated robot at a table, with its camera's view, recording episodes."""

from argparse import ArgumentParser, Namespace

from ik_node.cli.options import add_shared, settings_from
from ik_node.cli.view import add_window_options, follow
from ik_node.extras import require_extra
from ik_node.model.source import share_folder


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--walk", action="store_true", help="walk in a room with two tables, and a box on the floor")
    add_window_options(parser)
    add_shared(parser, "--robot", "--calibration", "--task", "--source", "--listen", "--policy")


def run(arguments: Namespace) -> None:
    require_extra("viewer", "viser")
    files = ["manipulate", "practice"] + ["room"] * arguments.walk
    arguments.defaults = [share_folder() / "config" / f"{name}.yaml" for name in files]
    arguments.simulate = ""
    follow(arguments, settings_from(arguments))
