"""List every setting, as Markdown."""

import json
import math
from argparse import ArgumentParser, Namespace

from ik_node import schema
from ik_node.config.settings import Settings

_INTRODUCTION = """\
# Settings

This page is the output of `ik-node settings`. Give settings as a YAML file (`--settings` or `params_file:=`), one by
one (`--set NAME=VALUE`), or as ROS parameters. Names may be dotted or nested, and a file may be plain YAML or a ROS
parameter file, as [config/example.yaml](../config/example.yaml) is. NAME is a name of your own: a link's, a joint's or
an obstacle's. Lengths are metres and angles are radians.

| Setting | Default | Meaning |
|---|---|---|"""


def add_options(parser: ArgumentParser) -> None:
    """It has none."""


def run(arguments: Namespace) -> None:
    print(_INTRODUCTION)
    for name, field in schema.describe(Settings):
        is_set = isinstance(field.default, str | int | float | tuple) and field.default not in ("", ())
        meaning, choices, (low, high) = (field.metadata[key] for key in ("meaning", "choices", "within"))
        meaning += f" One of {', '.join(f'`{choice}`' for choice in choices)}." if choices else ""
        meaning += f" From {low:g} to {high:g}." if math.isfinite(low) else ""
        print(f"| `{name}` | {f'`{json.dumps(field.default)}`' if is_set else ''} | {meaning} |")
