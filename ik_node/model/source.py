"""Finds a robot description, expands xacro, and resolves the files that it names."""

import os
from collections.abc import Mapping
from pathlib import Path
from unittest.mock import patch
from urllib.parse import unquote
from xml.dom import expatbuilder
from xml.etree.ElementTree import Element, tostring

import xacro
import xacro.substitution_args

from ik_node.errors import ModelError, SettingsError, os_errors_as, unknown
from ik_node.model.urdf_xml import parse as parse

BUNDLED = {"avatar": "avatar.urdf.xacro", "robot": "robot.urdf.xacro"}
LARGEST_FILE = 20_000_000  # bytes
# A file with none of these defines no macro, so any other xacro tag in it is a leftover, which urdfdom skips.
_XACRO_TAGS = {f"xacro:{tag}" for tag in ("include", "macro", "property", "arg", "if", "unless")}


class _Arguments(dict[str, str]):
    """Xacro's arguments, which note the names that a file declares or reads."""

    def __init__(self, given: Mapping[str, str]) -> None:
        super().__init__(given)
        self.asked: set[str] = set()

    def __contains__(self, name: object) -> bool:
        self.asked.add(str(name))
        return super().__contains__(name)

    def __getitem__(self, name: str) -> str:
        self.asked.add(name)
        return super().__getitem__(name)


def locate(robot: str | Path) -> Path:
    """The file that a path, a `package://` address or a bundled model's name stands for."""
    if robot in BUNDLED:
        return share_folder() / "urdf" / BUNDLED[str(robot)]
    path = resolve(os.path.expanduser(robot), Path.cwd(), search_upward=False)
    if path is None:
        raise ModelError(f"no robot file {str(robot)!r}; the bundled models are {' and '.join(BUNDLED)}")
    return path


def read(path: Path, arguments: Mapping[str, str]) -> tuple[Element, list[Path]]:
    """The URDF in a file, and the files that it was read from: that one, and those that xacro included or loaded."""
    if path.stat().st_size > LARGEST_FILE:
        raise ModelError(f"{path} is larger than the limit of {LARGEST_FILE // 10**6} MB")
    with os_errors_as(f"cannot read {path}", ModelError):
        robot = parse(path.read_bytes(), str(path))
    given = _Arguments(arguments)
    xacro.all_includes.clear()
    if path.suffix == ".xacro" or any(element.tag in _XACRO_TAGS for element in robot.iter()):
        robot = parse(_expand(robot, path, given), str(path))
    for name in sorted(arguments.keys() - given.asked):
        cause = unknown("argument", name, sorted(given.asked)) if given.asked else "it takes no xacro arguments"
        raise SettingsError(f"setting model.xacro.{name} is not used by {path.name}: {cause}")
    return robot, [path, *map(Path, xacro.all_includes)]


def resolve(address: str, folder: Path, search_upward: bool = True) -> Path | None:
    """The existing file that an address in a URDF means, looked for from the URDF's `folder`."""
    nearby = [folder, *folder.parents[:2]] if search_upward else [folder]
    if address.startswith("package://"):
        package, _, inside = address.removeprefix("package://").lstrip("/").partition("/")
        # A downloaded package is often in a folder of another name.
        candidates = [root / inside for root in (*_package_folders(package, folder), *nearby)]
    elif address.startswith("file://"):
        candidates = [folder / name for name in (address[7:], unquote(address[7:]))]
    else:
        candidates = [root / address for root in nearby]
    return next((Path(os.path.abspath(path)) for path in candidates if os.path.isfile(path)), None)


def _package_folders(package: str, folder: Path) -> list[Path]:
    around = [folder, *folder.parents]
    prefixes = [Path(prefix) for prefix in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if prefix]
    candidates = [parent for parent in around if parent.name == package]
    candidates += [prefix / "share" / package for prefix in prefixes] + [parent / package for parent in around]
    return [path for path in candidates if os.path.isdir(path)]


def _expand(robot: Element, path: Path, arguments: _Arguments) -> str:
    def find(package: str) -> str:
        folders = _package_folders(package, path.parent)
        if not folders:
            raise ModelError(f"package {package!r} is neither installed nor in a folder around this file")
        return str(folders[0])

    # xacro's own $(find) needs ROS and an installed package, and it offers no hook to replace it.
    with patch.object(xacro.substitution_args, "_eval_find", find):
        try:
            document = expatbuilder.parseString(tostring(robot, encoding="unicode"), namespaces=False)
            xacro.init_stacks(str(path))
            xacro.process_doc(document, mappings=arguments)
            return str(document.toxml())
        except Exception as error:  # a macro is code, and can raise anything
            raise ModelError(f"xacro failed on {path}: {' '.join(str(error).split())}") from None


def cache_folder() -> Path:
    """For meshes that are made from a model's file. It may be deleted while nothing runs."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ik_node")


def share_folder() -> Path:
    """The folder with package.xml and urdf/: the root of a source tree, or share/ik_node once installed."""
    parents = Path(__file__).resolve().parents
    for folder in (parents[2], *(prefix / "share/ik_node" for prefix in parents)):
        if (folder / "urdf" / BUNDLED["avatar"]).is_file():
            return folder
    raise ModelError("the bundled models are missing from this installation")
