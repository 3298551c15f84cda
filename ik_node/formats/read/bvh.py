"""A BVH file's skeleton, and its frames a few at a time. The libraries load a whole file, or refuse six channels."""

import math
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from ik_node.errors import InputError
from ik_node.formats.read.capture_file import CHUNK, CaptureFile
from ik_node.formats.tabular.text import lines_of
from ik_node.geometry.rotations import Array
from ik_node.geometry.units import LARGEST_NUMBER
from ik_node.model.bone_axes import Poses

MOST_JOINTS = 2000
_KINDS = ("position", "rotation")
_CHANNELS = {axis + kind: (index, kind == "rotation") for index, axis in enumerate("xyz") for kind in _KINDS}
_FRAME_TIMES = (1e-4, 1.0)  # seconds


@dataclass
class Bone:
    """A joint of the HIERARCHY. `offset` is from its parent, in the file's units."""

    name: str  # empty for an End Site
    parent: int
    offset: Array = field(default_factory=lambda: np.zeros(3))
    position_channels: list[tuple[int, int]] = field(default_factory=list)  # each is a column and an axis
    rotation_channels: list[tuple[int, int]] = field(default_factory=list)


class BvhFile(CaptureFile):
    """Reads the header at once, and the frames on demand. Lengths and axes stay the file's own."""

    def __init__(self, path: Path, rate: float | None = None) -> None:
        """`rate` is in Hz, and replaces the file's Frame Time."""
        self.path = path
        self.bones = list[Bone]()
        self.frame_count = 0
        self.frame_time = math.nan
        self._columns = self._header_lines = 0
        self._read_header()
        self.frame_time = 1 / rate if rate else self.frame_time
        if not _FRAME_TIMES[0] <= self.frame_time <= _FRAME_TIMES[1]:
            raise InputError(f"{path}: a Frame Time of {self.frame_time:g} is not in seconds. Set input.rate, in Hz")
        self.names = [bone.name for bone in self.bones]
        self.parents = [bone.parent for bone in self.bones]
        first = next(self.chunks())[0]
        # Most programs write a joint's whole offset in its position channels. Some write only the change.
        channels = [(bone, *channel) for bone in self.bones[1:] for channel in bone.position_channels]
        pairs = [(first[column], bone.offset[axis]) for bone, column, axis in channels]
        self._positions_are_relative = sum(abs(value) - abs(value - offset) for value, offset in pairs) < 0

    def chunks(self, stride: int = 1) -> Iterator[Array]:
        """The channel values of every `stride`th frame, as (frames, channels) arrays of up to 256 frames."""
        numbered = islice(enumerate(lines_of(self.path), 1), self._header_lines, None)
        count, lines = 0, islice((each for each in numbered if each[1].strip()), 0, None, stride)
        while chunk := list(islice(lines, CHUNK)):
            count += len(chunk)
            yield self._parsed(chunk)
        if not count or (stride == 1 and count < self.frame_count - 1):  # some programs count one too many
            raise InputError(f"{self.path} is cut short: it declares {self.frame_count} frames, and has {count}")

    def poses(self, rows: Array, only: Container[int] | None = None) -> Poses:
        """Forward kinematics of these frames. With `only`, which must include its bones' parents, others are unset."""
        positions, rotations = np.empty((len(self.bones), len(rows), 3)), np.empty((len(self.bones), len(rows), 3, 3))
        cosines, sines = np.cos(np.radians(rows.T))[..., None], np.sin(np.radians(rows.T))[..., None]
        for index, bone in enumerate(self.bones):
            if only is not None and index not in only:
                continue
            offset = bone.offset + np.zeros((len(rows), 1))
            for column, axis in bone.position_channels:
                offset[:, axis] = rows[:, column] + (bone.offset[axis] if self._positions_are_relative else 0)
            if bone.parent < 0:
                positions[index], rotations[index] = offset, np.eye(3)
            else:
                rotations[index] = rotations[bone.parent]
                positions[index] = positions[bone.parent] + (rotations[index] @ offset[..., None])[..., 0]
            for column, axis in bone.rotation_channels:
                one, other = rotations[index, ..., (axis + 1) % 3], rotations[index, ..., (axis + 2) % 3]
                cos, sin = cosines[column], sines[column]
                one[:], other[:] = cos * one + sin * other, cos * other - sin * one
        return Poses(positions.swapaxes(0, 1), rotations.swapaxes(0, 1))

    def rest(self) -> Poses:
        """The pose with every channel at zero, as a single frame."""
        positions: list[Array] = []
        for bone in self.bones:
            positions.append(bone.offset + (positions[bone.parent] if bone.parent >= 0 else 0))
        return Poses(np.array([positions]), np.tile(np.eye(3), (1, len(positions), 1, 1)))

    def _parsed(self, lines: list[tuple[int, str]]) -> Array:
        with suppress(ValueError):
            rows = np.loadtxt([line for _, line in lines], ndmin=2, comments=None)
            if rows.shape[1] == self._columns and np.abs(rows).max() < LARGEST_NUMBER:
                return rows
        # Slower, but it tells where the fault is.
        return np.array([self._row(f"{self.path}, line {number}", line) for number, line in lines])

    def _row(self, where: str, line: str) -> Array:
        try:
            row = np.array(line.replace(",", ".").split(), float)
        except ValueError:
            row = np.array([math.nan])
        if not np.abs(row).max() < LARGEST_NUMBER:
            raise InputError(f"{where}: a frame holds something that is not a finite number")
        if len(row) != self._columns:
            raise InputError(f"{where}: {len(row)} values, but the skeleton has {self._columns} channels")
        return row

    def _read_header(self) -> None:
        open_bones = [-1]
        for self._header_lines, line in enumerate(lines_of(self.path), 1):  # noqa: B020
            try:
                self._read_line(line, open_bones)
            except (ValueError, IndexError, KeyError):
                raise InputError(f"{self.path}, line {self._header_lines}: {line.strip()[:99]!r} is not BVH") from None
            if len(self.bones) > MOST_JOINTS:
                raise InputError(f"{self.path} has more than the limit of {MOST_JOINTS} joints")
            if not math.isnan(self.frame_time):
                break
        if len(open_bones) != 1 or not self._columns or math.isnan(self.frame_time):
            needs = "a HIERARCHY, and a MOTION with a Frame Time"
            raise InputError(f"{self.path} is not a whole BVH file: it needs {needs}")

    def _read_line(self, line: str, open_bones: list[int]) -> None:
        key, *words = line.replace("{", " ").replace(":", " : ").split() or [""]
        match key.lower():
            case "root" | "joint" | "end":
                name = "" if key.lower() == "end" else " ".join(words).replace(" : ", ":")
                self.bones.append(Bone(name, open_bones[-1]))
                open_bones.append(len(self.bones) - 1)
            case "}":
                open_bones.pop()
            case "offset":
                offset = np.array([word.replace(",", ".") for word in words[:3]], float).reshape(3)
                if not np.abs(offset).max() < LARGEST_NUMBER:
                    raise ValueError
                self.bones[open_bones[-1]].offset = offset
            case "channels" if int(words[0]) == len(words) - 1:
                for axis, is_rotation in (_CHANNELS[word.lower()] for word in words[1:]):
                    bone = self.bones[open_bones[-1]]
                    (bone.rotation_channels if is_rotation else bone.position_channels).append((self._columns, axis))
                    self._columns += 1
            case "frames":
                self.frame_count = int(words[-1])
            case "frame":
                self.frame_time = float(words[-1].replace(",", "."))
            case other if other not in ("", "hierarchy", "motion") and not other.startswith(("#", "//")):
                raise ValueError
