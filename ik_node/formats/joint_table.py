"""Reads a joint table."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from ik_node.errors import InputError, unknown
from ik_node.formats.recording import Recording
from ik_node.formats.table import Table
from ik_node.tracking.frame import BASE_NAMES, Frame

_RADIANS = {"rad": 1.0, "deg": 0.017453292519943295, "m": 1.0, "cm": 0.01, "mm": 0.001}
_log = logging.getLogger(__name__)


class JointTable(Recording):
    """Its frames have only `joints`."""

    names = ()

    def __init__(self, path: str | Path, joints: Sequence[str]) -> None:
        self._table = table = Table(Path(path))
        known = {name.lower(): name for name in (*BASE_NAMES, *joints)} | {name: name for name in joints}
        self.columns = {
            found: index
            for index, name in enumerate(table.columns)
            if (found := known.get(name) or known.get(name.lower()))
        }
        others = [name for index, name in enumerate(table.columns) if name and index not in self.columns.values()]
        if not self.columns.keys() & set(joints):
            raise InputError(
                f"{path} has none of this model's joints: {unknown('joint', next(iter(others), ''), joints)}"
            )
        if 0 < len(missing := set(BASE_NAMES) - self.columns.keys()) < len(BASE_NAMES):
            raise InputError(f"{path} has no column {min(missing)!r}")
        if others:
            _log.warning("%s: these columns are no joints of this model: %s", path, ", ".join(others[:8]))
        self._factors = [table.unit(index, _RADIANS, "rad") for index in self.columns.values()]

    def __iter__(self) -> Iterator[Frame]:
        for time, row in self._table.rows(list(self.columns.values())):
            yield Frame(
                time,
                {},
                joints={
                    name: value * factor for name, value, factor in zip(self.columns, row, self._factors, strict=True)
                },
            )
