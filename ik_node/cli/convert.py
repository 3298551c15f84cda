"""Write a glTF or VRM character as a URDF with textured meshes, for RViz and other ROS tools."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ik_node.cli.options import add_shared, model_from, settings_from
from ik_node.errors import InputError
from ik_node.formats.write.meshes import convert


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("robot", metavar="FILE", help="a .glb, .gltf or .vrm file")
    parser.add_argument("folder", type=Path, help="a new or empty one")
    add_shared(parser)


def run(arguments: Namespace) -> None:
    model = model_from(settings_from(arguments))
    if model.skin is None:
        raise InputError(f"{arguments.robot} is a URDF already; `ik-node urdf` prints it with xacro expanded")
    print(f"Wrote {convert(model.skin.character, arguments.folder)}")
