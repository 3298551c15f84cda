"""Writes a file whole or not at all, and only over an earlier output of the same kind."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TextIO

from ik_node.errors import InputError


class Kind(NamedTuple):
    """A kind of output, and how to tell from a file's content that ik_node wrote it."""

    name: str
    is_ours: Callable[[Path], bool]


def check_replaceable(path: Path, kind: Kind | None) -> None:
    """Raises unless `path` is new, empty, or an earlier output of this kind. With None, any plain file may go."""
    try:
        if not path.exists():
            return
        if not path.is_file():
            raise InputError(f"cannot write {path}: it is not a plain file")
        if kind is None or not path.stat().st_size:
            return
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    with suppress(Exception):  # each format's library has errors of its own for a file that is something else
        if kind.is_ours(path):
            return
    raise InputError(
        f"{path} exists, and is not {kind.name} that ik-node wrote: choose another name, delete it, or give --force"
    )


@contextmanager
def draft_of(path: Path, replaces: Kind | None = None) -> Iterator[Path]:
    """A file in a scratch folder, which takes the place of `path` only once the block has finished."""
    check_replaceable(path, replaces)
    target = path.resolve()
    try:
        with TemporaryDirectory(prefix=".ik_node-", dir=target.parent) as folder:
            yield (draft := Path(folder, target.name))
            check_replaceable(path, replaces)  # a recorder may have taken the name meanwhile
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def whole_file(path: Path, replaces: Kind | None = None) -> Iterator[TextIO]:
    """`draft_of`, opened for text in UTF-8."""
    with draft_of(path, replaces) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield file


def refuse_to_overwrite(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    """An input that is a folder, as a bag can be, covers all that is in it."""
    taken = {path.resolve() for path in inputs if path and path.exists()}
    for output in filter(None, outputs):
        if not taken.isdisjoint((target := output.resolve(), target.parent)):
            raise InputError(f"{output} is also an input or another output, and would be lost")
        taken.add(target)
