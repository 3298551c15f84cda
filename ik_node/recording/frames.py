"""An episode's streams as frames at a steady rate, under the names that LeRobot's policies expect."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ik_node.errors import InputError
from ik_node.geometry.rotations import Array
from ik_node.recording.episode import CAMERA, Episode
from ik_node.recording.folder import HEAD_CAMERA

_LONGEST_GAP = 0.5  # seconds without a sample


class Frames:
    """Each frame has every stream's nearest sample. They span the time in which all streams ran."""

    def __init__(self, episode: Episode, rate: int) -> None:
        self._episode = episode
        streams = episode.streams
        cameras = [CAMERA + name for name in episode.facts.get("cameras", ())]
        objects = sorted(name for name in streams if name.startswith("object."))
        used = [*cameras, "state", "command", *objects]
        for name in used:
            if name not in streams:
                raise InputError(f"{episode.path} has no {name}")
            if (gap := np.diff(streams[name].times).max(initial=0)) > _LONGEST_GAP:
                raise InputError(f"{episode.path} has a gap of {gap:.1f} s in its {name}")
        start, end = max(streams[name].times[0] for name in used), min(streams[name].times[-1] for name in used)
        self._times = np.arange(start, end, 1 / rate)
        if len(self._times) < 2:
            raise InputError(f"{episode.path} is shorter than two frames")
        self._pictures = {name.removeprefix(CAMERA): self._sampled(name) for name in cameras}

        # Only what a real robot could sense is named an observation, as a policy takes all of those for its input.
        actions: list[str] = [name for name in ("command", "channels", "drive") if name in streams]
        self._vectors = {"observation.state": self._joined(["state"], streams["command"].columns)}
        self._vectors |= {"action": self._joined(actions), "following": self._joined(["following"])}
        if objects:
            names = [f"{name.partition('.')[2]}.{column}" for name in objects for column in streams[name].columns]
            self._vectors["objects"] = names, self._joined(objects)[1]

    def __len__(self) -> int:
        return len(self._times)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for index in range(len(self)):
            yield {key: values[index] for key, (_, values) in self._vectors.items()} | self._images(index)

    def features(self) -> dict[str, dict[str, Any]]:
        """What each key of a frame holds, as LeRobot describes it."""
        vectors = {key: ("float32", (len(names),), names) for key, (names, _) in self._vectors.items()}
        images = {key: ("video", each.shape, ["height", "width", "channels"]) for key, each in self._images(0).items()}
        return {
            key: dict(zip(("dtype", "shape", "names"), each, strict=True)) for key, each in (vectors | images).items()
        }

    def _sampled(self, name: str) -> Array:
        stream = self._episode.streams[name]
        return np.asarray(stream.values[stream.nearest(self._times)])

    def _joined(self, names: list[str], chosen: list[str] | None = None) -> tuple[list[str], Array]:
        columns = [column for name in names for column in self._episode.streams[name].columns]
        values = np.hstack([self._sampled(name) for name in names]).astype(np.float32)
        return (chosen, values[:, [columns.index(name) for name in chosen]]) if chosen else (columns, values)

    def _images(self, index: int) -> dict[str, Array]:
        images = {name: self._episode.picture(numbers[index]) for name, numbers in self._pictures.items()}
        if self._episode.facts.get("stereo") and HEAD_CAMERA in images:
            half = (both := images.pop(HEAD_CAMERA)).shape[1] // 2
            images |= {f"{HEAD_CAMERA}_left": both[:, :half], f"{HEAD_CAMERA}_right": both[:, -half:]}
        # Video needs even sides.
        return {
            f"observation.images.{k}": each[: len(each) // 2 * 2, : each.shape[1] // 2 * 2]
            for k, each in images.items()
        }
