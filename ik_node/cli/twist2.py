"""Teleoperate a G1's whole body through TWIST2's Redis server, or with --policy in our simulator."""

from argparse import ArgumentParser, Namespace

from ik_node.cli.options import add_shared, settings_from
from ik_node.cli.view import add_window_options, follow
from ik_node.extras import require_extra
from ik_node.model.source import share_folder


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--hands", choices=("none", "dex3"), dest="unitree.hands", help="that TWIST2 drives")
    add_window_options(parser)
    add_shared(parser, "--robot", "--calibration", "--task", "--source", "--listen", "--policy")


def run(arguments: Namespace) -> None:
    require_extra("viewer", "viser")
    arguments.defaults = [share_folder() / "config" / f"{name}.yaml" for name in ("manipulate", "twist2")]
    arguments.simulate = None
    settings = settings_from(arguments)
    follow(arguments, settings, is_twist2=arguments.simulate is None)
