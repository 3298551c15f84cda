"""Reads a joint table."""

import logging
from collections.abc import Iterator
from pathlib import Path

from ik_node.errors import InputError, unknown
from ik_node.formats.read.recording import InputSettings, Recording
from ik_node.formats.read.table import Table
from ik_node.frame import BASE_NAMES, Frame
from ik_node.geometry.units import METRES, RADIANS
from ik_node.model.model import Model

_log = logging.getLogger(__name__)


def is_our_header(line: str) -> bool:
    """Whether it starts as that of a joint table that ik_node wrote."""
    return line.replace("\t", ",").startswith(",".join(["time", *BASE_NAMES]))


class JointTable(Recording):
    """Its frames have only `joints`, in metres and radians. `units` are for columns whose header states none."""

    names = ()

    def __init__(self, path: str | Path, model: Model, units: InputSettings) -> None:
        self.path = Path(path)
        joints = model.joint_names
        self._table = table = Table(self.path, units.time, joints)
        known = {name.lower(): name for name in (*BASE_NAMES, *joints)} | {name: name for name in joints}
        known = {name.replace(".", mark): name for name in BASE_NAMES for mark in "_ "} | known
        self.columns: dict[str, int] = {}
        for index, name in enumerate(table.columns):
            if (found := known.get(name) or known.get(name.lower())) and self.columns.setdefault(found, index) != index:
                raise InputError(f"{path} has 2 columns named {found!r}")
        others = [name for index, name in enumerate(table.columns) if name and index not in self.columns.values()]
        if not self.columns.keys() & set(joints):
            cause = unknown("joint", next(iter(others), ""), joints)
            raise InputError(f"{path} has none of this model's joints: {cause}")
        if 0 < len(missing := set(BASE_NAMES) - self.columns.keys()) < len(BASE_NAMES):
            raise InputError(f"{path} has no column {min(missing)!r}")
        if others:
            _log.warning("%s: these columns are no joints of this model: %s", path, ", ".join(others[:8]))
        length, angle = (METRES, units.length), (RADIANS, units.angle)
        kinds = {joint.name: length if joint.kind == "prismatic" else angle for joint in model.tree.joints}
        kinds |= dict.fromkeys(BASE_NAMES[:3], length)
        self.factors = dict.fromkeys(self.columns, 1.0)
        self.factors |= {name: table.unit(index, *kinds[name]) for name, index in self.columns.items() if name in kinds}

    def __iter__(self) -> Iterator[Frame]:
        for time, row in self._table.rows(list(self.columns.values())):
            values = zip(self.factors.items(), row, strict=True)
            yield Frame(time, {}, joints={name: factor * value for (name, factor), value in values})
