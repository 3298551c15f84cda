"""What each output of a batch was made from. Files are known by their content, as their times say too little."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import ik_node
from ik_node.errors import os_errors_as
from ik_node.formats.output import atomic_open
from ik_node.formats.tabular.text import refuse_pipe

VERSION = 2
_BLOCK = 2**20  # bytes


class Manifest(NamedTuple):
    """It is saved just before its output takes its place, so a batch can be stopped at any moment."""

    input: str  # as seen from the output's folder, so that both can be moved together
    source: str = ""  # the input's digest
    recipe: str = ""  # the digest of the settings, the model and ik_node
    output: str = ""  # the output's digest
    replaced: str = ""  # that of the output before it
    figures: dict[str, Any] = {}  # noqa: RUF012

    @staticmethod
    def load(path: Path, output: Path) -> "Manifest | None":
        """None if it is missing or damaged."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            stored = dict(json.loads(path.read_bytes()))
            if stored.pop("version", 1) == VERSION:
                return Manifest(**stored)
            size = stored["made_from"][2][0]  # all that version 1 knows of the output's content
            return Manifest(stored["input"], output=digest_of(output) if output.stat().st_size == size else "")
        return None

    def save(self, path: Path) -> None:
        """As JSON."""
        with atomic_open(path) as file:
            json.dump({"version": VERSION, **self._asdict()}, file)


def digest_of(path: Path) -> str:
    """Of a file, or of the files in a folder, such as a bag. It is empty if there is nothing there."""
    digest, size = hashlib.sha256(), 0
    with os_errors_as(f"cannot read {path}"):
        refuse_pipe(path)
        for each in filter(os.path.isfile, sorted(path.iterdir()) if path.is_dir() else [path]):
            with each.open("rb") as file:
                while block := file.read(_BLOCK):
                    digest.update(block)
                    size += len(block)
    return digest.hexdigest() if size else ""


def recipe_of(values: object, files: Iterable[Path]) -> str:
    """One digest of these values, these files and ik_node itself."""
    return hashlib.sha256(repr((values, list(map(digest_of, files)), _own_digests())).encode()).hexdigest()


@cache
def _own_digests() -> list[str]:
    files = sorted(Path(ik_node.__file__).parent.rglob("*"))
    return [digest_of(path) for path in files if path.suffix in (".py", ".npz")]
