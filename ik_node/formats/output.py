"""Writes a file whole or not at all, and only over an earlier output of the same kind."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TextIO

from ik_node.errors import InputError, os_errors_as

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class Kind(NamedTuple):
    """A kind of output, and how to tell from a file's content that ik_node wrote it."""

    name: str
    is_ours: Callable[[Path], bool]


def check_replaceable(path: Path, kind: Kind | None) -> None:
    """Raises unless `path` is new, empty, or an earlier output of this kind. With None, any plain file may go."""
    with os_errors_as(f"cannot write {path}"):
        if path.exists() and not path.is_file():
            raise InputError(f"cannot write {path}: it is not a plain file")
        if kind is None or not (path.exists() and path.stat().st_size):
            return
    with suppress(Exception):  # each format's library has errors of its own for a file that is something else
        if kind.is_ours(path):
            return
    remedy = "choose another name, delete it, or give --force"
    raise InputError(f"{path} exists, and is not {kind.name} that ik-node wrote: {remedy}")


@contextmanager
def atomic_path(path: Path, replaces: Kind | None = None) -> Iterator[Path]:
    """An atomic write: a temporary file that replaces `path` only if the block finishes without an error."""
    check_replaceable(path, replaces)
    target = path.resolve()
    with os_errors_as(f"cannot write {path}"), TemporaryDirectory(prefix=".ik_node-", dir=target.parent) as folder:
        yield (draft := Path(folder, target.name))
        check_replaceable(path, replaces)  # a recorder may have taken the name meanwhile
        draft.replace(target)


@contextmanager
def atomic_open(path: Path, replaces: Kind | None = None) -> Iterator[TextIO]:
    """`atomic_path`, opened for text in UTF-8."""
    with atomic_path(path, replaces) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield file


def refuse_to_overwrite(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    """Raises if an output is also an input or another output, or lies in an input that is a folder, such as a bag."""
    taken = {path.resolve() for path in inputs if path and path.exists()}
    for output in filter(None, outputs):
        if not taken.isdisjoint((target := output.resolve(), target.parent)):
            raise InputError(f"{output} is also an input or another output, and would be lost")
        taken.add(target)


def printable(text: str) -> str:
    """On one line of UTF-8. A line break in a file's name, or a byte that is not UTF-8, is written as Python would."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1].replace("udc", "x"), text)
