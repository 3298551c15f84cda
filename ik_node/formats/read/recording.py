"""What every recording of trackers has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ik_node.errors import InputError
from ik_node.formats.output_settings import OutputSettings
from ik_node.formats.read.up_axis import UP_AXES
from ik_node.frame import Frame
from ik_node.geometry.units import METRES, RADIANS, RATES, SECONDS
from ik_node.operator.tracking.calibration import Calibration
from ik_node.schema import setting

_ROUNDING = 1e-6  # seconds


@dataclass(frozen=True)
class InputSettings:
    """The `input.*` settings: what to take from a recording, and in which units."""

    trackers: tuple[str, ...] = setting((), "The trackers to take from a recording. The default is all.")
    layer: str = setting("", "An authored motion to solve over: a joint table, a .npz motion, or a glTF animation.")
    animation: str = setting("", "Which animation of a glTF input or layer. The default is its first.")
    length: str = setting(
        "m", "The unit of length of a table or an SMPL file, unless its header has one.", choices=tuple(METRES)
    )
    time: str = setting("s", "A table's unit of time, unless its header has one.", choices=tuple(SECONDS))
    angle: str = setting(
        "rad", "The unit of angle of a joint table or an SMPL file, unless its header has one.", choices=tuple(RADIANS)
    )
    up: str = setting("auto", "The axis of a capture that points up.", choices=("auto", *UP_AXES))
    rate: float | None = setting(None, "Frames a second of a capture, in place of its own.", within=RATES)
    check: bool = setting(True, "Refuse a recording that is in other units or axes, or cannot be a person.")


class Recording(ABC):
    """A sequence of frames, read as they are needed, so that any length takes the same memory."""

    names: Sequence[str]
    unoriented: Sequence[str] = ()  # the roles and targets that have only a position
    calibration: Calibration | None = None  # where the recording knows its own performer

    @abstractmethod
    def __iter__(self) -> Iterator[Frame]: ...

    def __len__(self) -> int:
        return sum(1 for _ in iter(self))

    def never_oriented(self) -> set[str]:
        """The names that have a position in some row, but a valid quaternion in none."""
        return set()


class Selection(Recording):
    """A recording with only the trackers in `names`."""

    def __init__(self, whole: Recording, names: Sequence[str]) -> None:
        self._whole = whole
        self.names = names
        self.calibration = whole.calibration
        self.unoriented = [name for name in whole.unoriented if name in names]

    def __iter__(self) -> Iterator[Frame]:
        for frame in self._whole:
            poses = {name: pose for name, pose in frame.poses.items() if name in self.names}
            yield Frame(frame.time, poses, frame.grips)

    def __len__(self) -> int:
        return len(self._whole)

    def never_oriented(self) -> set[str]:
        return self._whole.never_oriented() & set(self.names)


def trimmed(frames: Iterable[Frame], settings: OutputSettings, name: str) -> Iterator[Frame]:
    """Those from `output.start` to `output.end`, which count from the first frame."""
    first, elapsed, is_empty = None, 0.0, True
    for frame in frames:
        first = frame.time if first is None else first
        elapsed = frame.time - first
        if settings.end is not None and elapsed > settings.end + _ROUNDING:
            break
        if not is_empty or elapsed >= settings.start - _ROUNDING:
            is_empty = False
            yield frame
    if is_empty and first is not None:
        raise InputError(f"{name} has no frame from {settings.start:g} s on: it was read to {elapsed:.2f} s")
