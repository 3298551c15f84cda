"""Writes the pickle that GMR does, which learned controllers read."""

import pickle
import pickletools
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ik_node.io.write.samples import Sample, at_rate, own_rate
from ik_node.io.write.spool import spooled
from ik_node.model.model import Model


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """numpy 2 pickles arrays by a private name that older versions lack, and trainers often have one of those."""
        if isinstance(value, np.ndarray):
            return np.ndarray, (value.shape, value.dtype.str, pickle.PickleBuffer(value.data))
        return NotImplemented


def write_gmr(path: Path, samples: Iterable[Sample], model: Model, joints: list[int], rate: float | None) -> None:
    """Writes evenly spaced samples. They are at `rate` Hz already, or with None are resampled at their own rate."""
    if rate is None:
        rate, samples = own_rate(samples)
        samples = at_rate(samples, rate, model)
    rows = ({"root_pos": q[:3], "root_rot": q[3:7], "dof_pos": q[7:][joints]} for _, (q,), _ in samples)
    with spooled(rows, path.parent) as arrays, path.open("wb") as file:
        _Pickler(file, protocol=5).dump({"fps": rate, **arrays, "local_body_pos": None, "link_body_list": None})


def is_our_gmr(path: Path) -> bool:
    """Whether `write_gmr` wrote it: by its first strings, as loading could run code. GMR's name a private module."""
    with path.open("rb") as file:
        strings = (value for _, value, _ in pickletools.genops(file) if isinstance(value, str))
        return list(islice(strings, 4)) == ["fps", "root_pos", "numpy", "ndarray"]
