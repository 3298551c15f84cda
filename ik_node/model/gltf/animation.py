"""Reads a glTF animation, for the bones of a character."""

from collections.abc import Callable
from typing import cast

import numpy as np
from scipy.interpolate import BPoly, make_interp_spline
from scipy.spatial.transform import Rotation as Rotations
from scipy.spatial.transform import Slerp

from ik_node.errors import InputError, unknown
from ik_node.geometry.rotations import Array
from ik_node.model.gltf.armature import AT_REST, Armature
from ik_node.model.gltf.gltf import Gltf, reading

_LONGEST = 86_400  # seconds
_MOST_RATE = 240  # Hz


class Animation:
    """The animation `name`, or the first, of `gltf`. It may be another file than `own`, with the same bone names."""

    def __init__(self, gltf: Gltf, name: str, armature: Armature, own: Gltf) -> None:
        self._armature = armature
        self._tracks: list[tuple[str, int, Array, Callable[[Array], Array]]] = []
        with reading(gltf.path):
            self.names = names = [
                str(each.get("name", index)) for index, each in enumerate(gltf.json.get("animations", []))
            ]
            if not names or (name and name not in names):
                cause = unknown("animation", name, names) if names else "it has no animation"
                raise InputError(f"{gltf.path}: {cause}")
            animation = gltf.entry("animations", names.index(name) if name else 0)
            named = {_identity(own, node): bone for bone, node in enumerate(armature.nodes[1:], 1)}
            for channel in animation["channels"]:
                node, kind = channel["target"].get("node"), channel["target"]["path"]
                if kind not in AT_REST or node is None:
                    continue
                if bone := armature.bone_of.get(node) if gltf is own else named.get(_identity(gltf, node)):
                    sampler = animation["samplers"][channel["sampler"]]
                    times, values = (gltf.numbers(sampler[key]).astype(float) for key in ("input", "output"))
                    curve = _curve(times[:, 0], values, sampler.get("interpolation", "LINEAR"), kind)
                    self._tracks.append((kind, bone, times[:, 0], curve))
            if not self._tracks:
                raise InputError(f"{gltf.path}: its animation moves no bone that {own.path.name} has")
            self.start = min(track[2][0] for track in self._tracks)
            self.end = max(track[2][-1] for track in self._tracks)
            if self.end - self.start > _LONGEST:
                raise InputError(f"{gltf.path}: its animation is longer than the limit of {_LONGEST} s")
            self._keys = max(len(track[2]) for track in self._tracks)
            self.at(np.array([self.start]))

    def times(self, least_rate: float) -> Array:
        """Evenly spaced seconds from its start to its end: as many as it has keys, and at least this many a second."""
        span = self.end - self.start
        steps = int(np.clip(self._keys - 1, np.floor(span * least_rate), span * _MOST_RATE))
        return np.linspace(self.start, self.end, steps + 1)

    def at(self, seconds: Array) -> Array:
        """(times, bones, 4, 4): each bone's transform in the file's scene."""
        parts = {kind: np.repeat(values[:, None], len(seconds), 1) for kind, values in self._armature.parts.items()}
        for kind, bone, times, curve in self._tracks:
            parts[kind][bone] = curve(seconds.clip(times[0], times[-1]))
        return self._armature.placed(parts).swapaxes(0, 1)


def _identity(gltf: Gltf, node: int) -> str | int:
    return str(name) if (name := gltf.entry("nodes", node).get("name")) else node


def _curve(times: Array, values: Array, interpolation: str, kind: str) -> Callable[[Array], Array]:
    values = values.reshape(len(times), 3 if interpolation == "CUBICSPLINE" else 1, len(AT_REST[kind]))
    keys = values[:, values.shape[1] // 2]
    if interpolation == "STEP" or len(times) == 1:
        return lambda time: keys[np.searchsorted(times, time, "right") - 1]
    if interpolation == "CUBICSPLINE":  # each key has one slope for arriving, and another for leaving
        spans = np.diff(times)[:, None]
        points = keys[:-1], keys[:-1] + spans / 3 * values[:-1, 2], keys[1:] - spans / 3 * values[1:, 0], keys[1:]
        return cast(Callable[[Array], Array], BPoly(np.array(points), times))
    if kind == "rotation":
        slerp = Slerp(times, Rotations.from_quat(keys))
        return lambda time: slerp(time).as_quat()
    return cast(Callable[[Array], Array], make_interp_spline(times, keys, k=1))
