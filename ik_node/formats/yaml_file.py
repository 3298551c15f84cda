"""Reads a YAML mapping, with one-line errors."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import yaml
from bs4 import UnicodeDammit

from ik_node.errors import IkError, SettingsError

LARGEST_FILE = 1_000_000  # bytes
_MOST_VALUES = 200_000


class Loader(yaml.SafeLoader):
    """PyYAML's safe loader, which also refuses repeated keys and alias bombs, and reads numbers as ROS does."""

    def construct_document(self, node: yaml.Node) -> Any:
        """Counts the values first: a few lines of aliases can stand for billions of them, or contain themselves."""
        pending = [node]
        for _ in range(_MOST_VALUES):
            if not pending:
                return super().construct_document(node)
            if isinstance(found := pending.pop(), yaml.CollectionNode):
                pending += chain(*found.value) if isinstance(found, yaml.MappingNode) else found.value
            if len(pending) > _MOST_VALUES:
                break
        raise yaml.YAMLError(f"it stands for more values than the limit of {_MOST_VALUES:,}")

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Refuses a repeated key. PyYAML would keep only the last, which could drop a joint's lock."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key.value, str) and key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


# ROS reads 1e-3 as a number, and PyYAML alone would not.
Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^[-+]?[\d.]+[eE][-+]?\d+$"), list("-+0123456789."))
# This is how ros2 launch writes a list.
Loader.add_constructor("tag:yaml.org,2002:python/tuple", Loader.yaml_constructors["tag:yaml.org,2002:seq"])


def read_yaml(path: Path) -> dict[Any, Any]:
    """The mapping in a file, which is empty if the file is."""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise SettingsError(f"{path} is larger than the limit of {LARGEST_FILE // 10**6} MB")
        content = yaml.load(UnicodeDammit(path.read_bytes(), user_encodings=["utf-8"]).unicode_markup or "", Loader)
    except OSError as error:
        raise SettingsError(f"cannot read {path}: {error.strerror}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise SettingsError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict | None):
        raise SettingsError(f"{path} should hold lines of the form `name: value`")
    return content or {}


@contextmanager
def versioned_yaml(path: Path, what: str, version: int, kind: type[IkError]) -> Iterator[dict[Any, Any]]:
    """The mapping in a file of this version. A missing key or a bad value in the block raises `kind`, in one line."""
    content = read_yaml(path)
    try:
        if content["version"] != version:
            raise ValueError(f"its version is {content['version']!r}, and this release reads {version}")
        yield content
    except KeyError as error:
        raise kind(f"{path} is not a whole {what}: it has no {error}") from None
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise kind(f"{path} is not a usable {what}: {error}") from None
