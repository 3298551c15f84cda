"""The entry point: chooses a command, and turns our errors into one line and an exit status."""

import logging
import signal
import sys
from argparse import Action, ArgumentParser
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

from ik_node.cli import (
    check,
    convert,
    export,
    forward,
    inspect,
    practice,
    record,
    replay,
    settings,
    solve,
    twist2,
    urdf,
    view,
)
from ik_node.errors import IkError
from ik_node.model.source import share_folder

_MODULES = (solve, view, check, practice, twist2, export, record, replay, forward, inspect, convert, urdf, settings)
_COMMANDS = {module.__name__.rpartition(".")[2]: module for module in _MODULES}


class _PrintVersion(Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        """package.xml alone states the version. pip's record of it goes stale in a source tree."""
        print(f"ik-node {ElementTree.parse(share_folder() / 'package.xml').findtext('version')}")
        parser.exit()


def main(words: Sequence[str] | None = None) -> int:
    """Runs the command in `words`, or on the command line, and returns the exit status."""
    parser = ArgumentParser(prog="ik-node", description="Whole-body inverse kinematics from trackers and targets.")
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="print the version, and exit")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in _COMMANDS.items():
        module.add_options(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    logging.basicConfig(format="ik-node: warning: %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a half-written file is cleared away
    try:
        arguments = parser.parse_args(words)
        _COMMANDS[arguments.command].run(arguments)
    except IkError as error:
        print(f"ik-node: error: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # as under `| head`
        return 141
    except KeyboardInterrupt:
        return 130
    return 0
