"""The entry point: chooses a command, and turns our errors into one line and an exit status."""

import logging
import signal
import sys
from argparse import ArgumentParser
from collections.abc import Sequence

from ik_node.cli import check, convert, forward, inspect, record, replay, settings, solve, urdf, view
from ik_node.errors import IkError

_COMMANDS = {
    "solve": solve,
    "view": view,
    "check": check,
    "record": record,
    "replay": replay,
    "forward": forward,
    "inspect": inspect,
    "convert": convert,
    "urdf": urdf,
    "settings": settings,
}


def main(words: Sequence[str] | None = None) -> int:
    parser = ArgumentParser(prog="ik-node", description="Whole-body inverse kinematics from trackers and targets.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in _COMMANDS.items():
        module.add_options(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    arguments = parser.parse_args(words)
    logging.basicConfig(format="ik-node: warning: %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a half-written file is cleared away
    try:
        _COMMANDS[arguments.command].run(arguments)
    except IkError as error:
        print(f"ik-node: error: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # as under `| head`
        return 141
    except KeyboardInterrupt:
        return 130
    return 0
