"""What every live source has in common."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ik_node.devices.camera import Picture
from ik_node.geometry.pose import Pose
from ik_node.operator.gamepad import Gamepad
from ik_node.schema import setting

SOURCES = ("webxr", "vmc", "steamvr", "pico")
MOST_DEVICES = 64
_TIMEOUT = 0.05  # seconds


@dataclass(frozen=True)
class SourceSettings:
    """The `source.*` settings: which live source to open, and where it listens."""

    name: str = setting("none", "The live source that launch files and commands start.", choices=("none", *SOURCES))
    host: str = setting("127.0.0.1", "The address to listen on. 0.0.0.0 opens it to the network.")
    port: int = setting(
        0, "The port to listen on. 0 means 8443 for webxr, 39539 for vmc, and 63901 for pico.", within=(0, 65535)
    )
    roles: dict[str, str] = setting({}, "The serial of the device that has the role NAME.")


class Reading(NamedTuple):
    """What a live source delivered at one moment."""

    poses: Mapping[str, Pose]  # in ROS axes, by role, or by serial where the role is not known
    gamepad: Gamepad | None = None
    is_view_frozen: bool = False  # the operator has been looking through the robot's camera, and no longer can
    face: Mapping[str, float] = {}  # the newest weight of each blend shape, which is only passed on


class Source(ABC):
    """A live source of a headset, controllers, and trackers at the joint centres, as `auto` calibration takes them."""

    address: str  # where the operator, or their software, finds it

    @property
    def directions(self) -> str:
        """How to connect, for the terminal. It may hold a secret."""
        return f"Taking trackers from {self.address}."

    @abstractmethod
    def read(self, timeout: float) -> Reading | None:
        """The newest unread poses, or None after `timeout` seconds without any. Lost devices are left out."""

    @abstractmethod
    def close(self) -> None:
        """Releases its socket or its runtime."""

    def show(self, text: str, warning: str = "") -> None:  # noqa: B027
        """Tell the operator, if this source has a display. Repeat it every 0.2 s, or it shows no connection."""

    def show_picture(self, picture: Picture, is_stereo: bool) -> None:  # noqa: B027
        """Show the robot's view, if this source has a display. Any thread may call it."""

    def readings(self) -> Iterator[tuple[float, Reading | None]]:
        """Without end, and with the seconds since the first call. None comes now and then during a silence."""
        start = time.perf_counter()
        while True:
            reading = self.read(_TIMEOUT)
            yield time.perf_counter() - start, reading
