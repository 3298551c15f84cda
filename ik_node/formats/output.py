"""Writes a file whole or not at all."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from ik_node.errors import InputError


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A file in a scratch folder, which takes the place of `path` only once the block has finished."""
    if path.exists() and not path.is_file():
        raise InputError(f"cannot write {path}: it is not a plain file")
    target = path.resolve()
    try:
        with TemporaryDirectory(prefix=".ik_node-", dir=target.parent) as folder:
            yield (draft := Path(folder, target.name))
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def whole_file(path: Path) -> Iterator[TextIO]:
    with draft_of(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield file


def refuse_to_overwrite(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    """An input that is a folder, as a bag can be, covers all that is in it."""
    taken = {path.resolve() for path in inputs if path and path.exists()}
    for output in filter(None, outputs):
        if not taken.isdisjoint((target := output.resolve(), target.parent)):
            raise InputError(f"{output} is also an input or another output, and would be lost")
        taken.add(target)
