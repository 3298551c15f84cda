"""Writes the pickle that GMR does, which learned controllers read."""

import pickle
import pickletools
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ik_node.trajectory.trajectory import Trajectory


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """numpy 2 pickles arrays by a private name that older versions lack, and trainers often have one of those."""
        if isinstance(value, np.ndarray):
            return np.ndarray, (value.shape, value.dtype.str, pickle.PickleBuffer(np.ascontiguousarray(value).data))
        return NotImplemented


def write_gmr(path: Path, motion: Trajectory, joints: list[int], rate: float) -> None:
    """Writes a motion that has a steady `rate`, in Hz."""
    arrays = motion.derived(
        lambda piece: {"root_pos": piece.q[:, :3], "root_rot": piece.q[:, 3:7], "dof_pos": piece.positions[:, joints]}
    )
    with path.open("wb") as file:
        usual = {"fps": rate, **arrays, "local_body_pos": None, "link_body_list": None}
        _Pickler(file, protocol=5).dump({**usual, **motion.beside})


def is_our_gmr(path: Path) -> bool:
    """Whether `write_gmr` wrote it: by its first strings, as loading could run code. GMR's name a private module."""
    with path.open("rb") as file:
        strings = (value for _, value, _ in pickletools.genops(file) if isinstance(value, str))
        return list(islice(strings, 4)) == ["fps", "root_pos", "numpy", "ndarray"]
