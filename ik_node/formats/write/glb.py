"""Writes a motion into a copy of the character's own file, as its first animation."""

import json
import struct
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation as Rotations

from ik_node.errors import InputError
from ik_node.geometry.rotations import Array, nearest_rotation
from ik_node.model.avatar.skin import Skin
from ik_node.model.gltf.gltf import BINARY_CHUNK, FLOAT, JSON_CHUNK, MAGIC
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.trajectory.spool import spooled
from ik_node.trajectory.trajectory import Trajectory

_STILL = 1e-6  # of a quaternion, or of the character's size


def skin_of(model: Model) -> Skin:
    """Raises unless the model is a character."""
    if model.skin is None:
        raise InputError(f"a .glb holds a skinned character, and {model.name} is a URDF: give --robot a glTF or VRM")
    return model.skin


def write_glb(path: Path, motion: Trajectory) -> None:
    """Writes a translation and a rotation track for each bone that moves, in the file's own units and axes."""
    character = skin_of(motion.model).character
    armature, document, binary = character.armature, deepcopy(character.gltf.json), character.gltf.binary
    arrays = spooled(_rows(motion), path.parent)
    columns, channels = [arrays["time"][:, None]], list[dict[str, Any]]()
    for bone, node in enumerate(armature.nodes[1:], 1):
        for kind in ("translation", "rotation"):
            track, rest = arrays[kind][:, bone], armature.parts[kind][bone]
            if np.abs(track - rest).max() > _STILL * max(np.abs(rest).max(), 1) or bone == character.base:
                channels.append({"sampler": len(channels), "target": {"node": node, "path": kind}})
                columns.append(track)
                if document["nodes"][node].pop("matrix", None):  # glTF animates no node that has one
                    document["nodes"][node] |= {key: parts[bone].tolist() for key, parts in armature.parts.items()}
    first, size = len(document["accessors"]), len(binary)
    for column in columns:
        size = _add_accessor(document, column, size)
    document["accessors"][first] |= {"min": [0.0], "max": [float(arrays["time"][-1])]}
    samplers = [{"input": first, "output": first + 1 + index} for index in range(len(channels))]
    document.setdefault("animations", []).insert(0, {"name": path.stem, "channels": channels, "samplers": samplers})
    document["buffers"] = [{"byteLength": size}]
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    with path.open("wb") as file:
        file.write(struct.pack("<4sIII4s", MAGIC, 2, 28 + len(text) + size, len(text), JSON_CHUNK) + text)
        file.write(struct.pack("<I4s", size, BINARY_CHUNK) + binary)
        for column in columns:
            file.write(column.tobytes())


def is_our_glb(path: Path) -> bool:
    """Whether its first animation is laid out as `write_glb` does it: on the last accessors, in order."""
    with path.open("rb") as file:
        (size,) = struct.unpack("<12xI4x", file.read(20))
        document = json.loads(file.read(min(size, path.stat().st_size)))
    samplers, count = document["animations"][0]["samplers"], len(document["accessors"])
    first = count - len(samplers) - 1
    return bool(samplers == [{"input": first, "output": output} for output in range(first + 1, count)])


def _add_accessor(document: dict[str, Any], column: Array, start: int) -> int:
    kind = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}[column.shape[1]]
    view = len(document["bufferViews"])
    document["accessors"].append({"bufferView": view, "componentType": FLOAT, "count": len(column), "type": kind})
    document["bufferViews"].append({"buffer": 0, "byteOffset": start, "byteLength": column.nbytes})
    return start + column.nbytes


def _rows(motion: Trajectory) -> Iterator[dict[str, Array]]:
    model, skin = motion.model, skin_of(motion.model)
    character, kinematics = skin.character, model.kinematics(model.neutral())
    armature, above = character.armature, character.skeleton.ancestry(character.base)[:-1]
    back, rest, last = np.linalg.inv(character.space), character.space @ armature.rest, armature.parts["rotation"]
    written = -np.inf
    for seconds, q in zip(motion.times, motion.q, strict=True):
        if (time := np.float32(seconds)) <= written:
            continue
        placed = back @ skin.motions(kinematics.at(Configuration(q))) @ rest
        placed[above] = armature.rest[above]
        local = np.linalg.solve(placed[armature.parents], placed)
        local[0] = np.eye(4)
        quats = Rotations.from_matrix(nearest_rotation(local[:, :3, :3] / armature.parts["scale"][:, None])).as_quat()
        last, written = quats * np.where((quats * last).sum(1, keepdims=True) < 0, -1, 1), float(time)
        translations = local[None, :, :3, 3].astype("<f4")
        yield {"time": np.array([time], "<f4"), "translation": translations, "rotation": last[None].astype("<f4")}
