"""What a capture needs of a file, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterator

from ik_node.geometry.rotations import Array
from ik_node.model.bone_axes import Poses
from ik_node.model.skeleton import Humanoid

CHUNK = 256  # frames that are read at a time


class CaptureFile(ABC):
    """A tree of bones and its motion, in the file's own lengths and axes. A row is whatever stands for one frame."""

    names: list[str]
    parents: list[int]
    frame_count: int
    frame_time: float
    body: Humanoid | None = None  # which bone is which, if the file says so
    travel_scale = 1.0  # by which the person's travel was changed, to fit another skeleton than their own
    _rows: Array  # of all frames, unless the file is streamed

    def chunks(self, stride: int = 1) -> Iterator[Array]:
        """The rows of every `stride`th frame, up to `CHUNK` at a time."""
        rows = self._rows[::stride]
        return (rows[start : start + CHUNK] for start in range(0, len(rows), CHUNK))

    @abstractmethod
    def poses(self, rows: Array, only: Container[int] | None = None) -> Poses:
        """The bones' poses in these frames. Those that are not in `only` may be left unset."""

    @abstractmethod
    def rest(self) -> Poses:
        """The rest pose, as a single frame."""
