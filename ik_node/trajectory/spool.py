"""Arrays that grow on disk, so that a long recording takes no more memory than a short one."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from ik_node.geometry.rotations import Array


def spooled(pieces: Iterable[Mapping[str, Array]], folder: Path | None) -> dict[str, Array]:
    """Each key's arrays, joined along their first axis. They are mapped from unnamed files, which go when they do."""
    with ExitStack() as stack:
        files, arrays, count = {}, {}, 0
        for piece in pieces:
            for key, array in piece.items():
                if key not in files:
                    files[key] = stack.enter_context(TemporaryFile(dir=folder))
                    arrays[key] = array[:0]
                files[key].write(array.tobytes())
            count += len(array)
        for key, file in files.items():
            file.flush()
            shape, dtype = (count, *arrays[key].shape[1:]), arrays[key].dtype
            arrays[key] = np.asarray(
                np.memmap(file, dtype, "r+", shape=shape) if all(shape) else np.empty(shape, dtype)
            )
        return arrays
