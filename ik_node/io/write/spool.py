"""Arrays that grow on disk, so that a long recording takes no more memory than a short one."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from ik_node.geometry.rotations import Array


@contextmanager
def spooled(rows: Iterable[Mapping[str, Any]], folder: Path) -> Iterator[dict[str, Array]]:
    """Each key's values, stacked along a first axis."""
    with ExitStack() as stack:
        files, firsts, count = {}, {}, 0
        for row in rows:
            for key, value in row.items():
                if not count:
                    files[key], firsts[key] = stack.enter_context(TemporaryFile(dir=folder)), np.asarray(value)
                files[key].write(np.asarray(value).tobytes())
            count += 1
        for file in files.values():
            file.flush()
        yield {
            key: np.memmap(files[key], first.dtype, "r+", shape=(count, *first.shape))
            if first.size
            else np.empty((count, *first.shape))
            for key, first in firsts.items()
        }
