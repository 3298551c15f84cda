"""A tracker table: `time`, then NAME.x .y .z .qx .qy .qz .qw for each tracker."""

import logging
import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ik_node.errors import InputError
from ik_node.formats.read.recording import Recording
from ik_node.formats.read.table import Table
from ik_node.frame import TARGET_PREFIXES, Frame
from ik_node.geometry.pose import FARTHEST, POSE_FIELDS, Pose
from ik_node.geometry.units import METRES
from ik_node.model.roles import ROLES, SIDES

_COLUMN = re.compile(rf"(.+)[._ ]({'|'.join(POSE_FIELDS)})", re.IGNORECASE)
GRIPS = {f"{side}_hand.grip": side for side in SIDES}
_IDENTITY = [0.0, 0.0, 0.0, 1.0]
_log = logging.getLogger(__name__)


class TrackerTable(Recording):
    """Its frames are in metres and seconds. The units given here are for columns whose header states none."""

    def __init__(self, path: str | Path, length_unit: str = "m", time_unit: str = "s") -> None:
        self.path = Path(path)
        self._table = table = Table(self.path, time_unit)
        trackers: dict[str, dict[str, int]] = {}
        self._grips = dict[str, int]()
        others = list[str]()
        for index, column in enumerate(table.columns):
            if found := _COLUMN.fullmatch(column):
                if trackers.setdefault(_name(found[1]), {}).setdefault(found[2].lower(), index) != index:
                    raise InputError(f"{self.path} has 2 columns named {column!r}")
            elif column.lower() in GRIPS:
                self._grips[GRIPS[column.lower()]] = index
            elif column:
                others.append(column)
        if not trackers:
            raise InputError(f"{self.path} has no tracker columns, such as head.x")
        self.names = list(trackers)
        self.unoriented = [name for name, fields in trackers.items() if fields.keys() == set(POSE_FIELDS[:3])]
        self._check_others(others)
        self._columns: list[int] = []
        for name, fields in trackers.items():
            if name in self.unoriented and not (name in ROLES or name.startswith(TARGET_PREFIXES)):
                needs = "needs .qx to .qw too. Only a role or a link:LINK does not"
                raise InputError(f"{self.path}: {name} has only a position, and {needs}")
            for field in POSE_FIELDS[: 3 if name in self.unoriented else None]:
                if field not in fields:
                    raise InputError(f"{self.path} has no column '{name}.{field}'")
                self._columns.append(fields[field])
        self._columns += self._grips.values()
        lengths = {fields[field] for fields in trackers.values() for field in POSE_FIELDS[:3]}
        factors = [table.unit(column, METRES, length_unit) if column in lengths else 1 for column in self._columns]
        self._factors = np.array(factors)

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Iterator[Frame]:
        for time, cells, grips in self._rows():
            yield Frame(time, {name: Pose.from_values(values) for name, values in cells.items()}, grips)

    def never_oriented(self) -> set[str]:
        pending, placed = set(self.names), set()
        for _, cells, _ in self._rows():
            if not (pending := {name for name in pending if Pose.from_values(cells[name]) is None}):
                break
            placed |= {name for name in pending if 0 < math.hypot(*cells[name][:3]) < FARTHEST}
        return pending & placed

    def _rows(self) -> Iterator[tuple[float, dict[str, list[float]], dict[str, float]]]:
        """The time, each tracker's seven values, and the grips."""
        for time, row in self._table.rows(self._columns):
            values, start, cells = (self._factors * row).tolist(), 0, {}
            for name in self.names:
                end = start + (3 if name in self.unoriented else 7)
                cells[name], start = (values[start:end] + _IDENTITY)[:7], end
            yield time, cells, dict(zip(self._grips, values[start:], strict=True))

    def _check_others(self, columns: list[str]) -> None:
        """A note or a frame number may be passed over, but not a misspelt part of a pose."""
        for column in columns:
            name = _name(column.rpartition(".")[0])
            may_be_orientation = any(
                re.match(f"{role}[^a-z]", _spelling(column)) for role in ROLES if role in self.unoriented
            )
            if name in ROLES or name.startswith(TARGET_PREFIXES) or may_be_orientation:
                raise InputError(f"{self.path}: column {column!r} is neither `time` nor NAME.{', .'.join(POSE_FIELDS)}")
        if columns:
            _log.warning("%s: these columns are not read: %s", self.path, ", ".join(columns[:8]))


def _spelling(written: str) -> str:
    return re.sub(r"[ -]", "_", written.lower())


def _name(written: str) -> str:
    """Roles may be in any case. A link's or a device's name keeps its own."""
    role = _spelling(written)
    if role.startswith(TARGET_PREFIXES):
        return role.partition(":")[0] + ":" + written.partition(":")[2]
    return role if role in ROLES else written
