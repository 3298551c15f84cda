"""Print a model as plain URDF, with xacro expanded and mesh addresses that RViz can load."""

import json
from argparse import ArgumentParser, Namespace

from ik_node.cli.options import add_pipeline_options, given_values, model_from, settings_from
from ik_node.pipeline import Pipeline


def add_options(parser: ArgumentParser) -> None:
    add_pipeline_options(parser)
    parser.add_argument("--json", action="store_true", help="check the settings too, and print both, for a launch file")


def run(arguments: Namespace) -> None:
    settings = settings_from(arguments)
    model = model_from(settings)
    urdf = model.tree.description.portable_xml()
    if not arguments.json:
        print(urdf)
        return
    Pipeline(model, settings)
    parameters = given_values(arguments) | {"robot": settings.robot or "avatar"}
    print(json.dumps({"urdf": urdf, "parameters": parameters, "world_frame": settings.node.world_frame}))
