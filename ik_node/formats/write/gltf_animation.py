"""Writes an animation into a binary glTF file."""

import json
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation as Rotations

from ik_node.geometry.rotations import Array
from ik_node.model.gltf.gltf import BINARY_CHUNK, FLOAT, JSON_CHUNK, MAGIC
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.trajectory.spool import spooled
from ik_node.trajectory.trajectory import Trajectory


class Track(NamedTuple):
    """A node's translation or rotation, with a row for each key."""

    node: int
    kind: str
    values: Array


def keyed(
    motion: Trajectory, local: Callable[[Kinematics], tuple[Array, Array]], folder: Path
) -> tuple[Array, Array, Array]:
    """The keys' times, translations and quaternions, on disk. `local` gives one frame's translations and matrices.

    Frames whose times are the same in single precision make one key.
    """

    def keys() -> Iterator[dict[str, Array]]:
        kinematics = motion.model.kinematics(motion.model.neutral())
        written, last = -np.inf, np.array([0.0, 0, 0, 1])
        for seconds, q in zip(motion.times, motion.q, strict=True):
            if (time := np.float32(seconds)) <= written:
                continue
            written = float(time)
            translations, rotations = local(kinematics.at(Configuration(q)))
            quaternions = Rotations.from_matrix(rotations).as_quat()
            last = quaternions * np.where((quaternions * last).sum(1, keepdims=True) < 0, -1, 1)
            key = {"time": time, "translation": translations, "rotation": last}
            yield {name: np.array([values], "<f4") for name, values in key.items()}

    arrays = spooled(keys(), folder)
    return arrays["time"], arrays["translation"], arrays["rotation"]


def write_animation(
    path: Path, document: dict[str, Any], binary: bytes | bytearray, times: Array, tracks: list[Track]
) -> None:
    """Adds the tracks to `document` as its first animation, and writes that with `binary`, its one buffer."""
    columns = [times[:, None], *(track.values for track in tracks)]
    accessors, views = document.setdefault("accessors", []), document.setdefault("bufferViews", [])
    first, size = len(accessors), len(binary)
    for column in columns:
        kind = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}[column.shape[1]]
        accessors.append({"bufferView": len(views), "componentType": FLOAT, "count": len(column), "type": kind})
        views.append({"buffer": 0, "byteOffset": size, "byteLength": column.nbytes})
        size += column.nbytes
    accessors[first] |= {"min": [0.0], "max": [float(times[-1])]}
    channels = [{"sampler": i, "target": {"node": track.node, "path": track.kind}} for i, track in enumerate(tracks)]
    samplers = [{"input": first, "output": first + 1 + index} for index in range(len(tracks))]
    document.setdefault("animations", []).insert(0, {"name": path.stem, "channels": channels, "samplers": samplers})
    document["buffers"] = [{"byteLength": size}]
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    with path.open("wb") as file:
        file.write(struct.pack("<4sIII4s", MAGIC, 2, 28 + len(text) + size, len(text), JSON_CHUNK) + text)
        file.write(struct.pack("<I4s", size, BINARY_CHUNK) + binary)
        for column in columns:
            file.write(column.tobytes())
