"""Reads a character's meshes, with their weights, morphs and materials."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from ik_node.errors import ModelError
from ik_node.geometry.rotations import Array
from ik_node.model.gltf.armature import Armature, node_trs, trs_matrices
from ik_node.model.gltf.gltf import Gltf

MOST_VERTICES = 2_000_000
_MOST_MORPHED = 50_000_000
_LIMITS = {"meshes": 2000, "vertices": MOST_VERTICES, "triangles": 2 * MOST_VERTICES, "morphed vertices": _MOST_MORPHED}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6


@dataclass(frozen=True)
class Material:
    """A surface's base colour and base colour texture."""

    colour: tuple[float, ...] = (0.6, 0.6, 0.62, 1.0)  # linear red, green, blue and alpha
    image: bytes = b""  # PNG or JPEG
    is_cut_out: bool = False  # whether alpha counts


@dataclass(frozen=True)
class Surface:
    """One skinned triangle mesh with one material: a glTF primitive."""

    vertices: Array  # (n, 3), as they were bound
    faces: Array  # (m, 3)
    bones: Array  # (k,), of the armature
    binds: Array  # (k, 4, 4): what each bone does to the vertices when it is at rest. Mostly nothing.
    influences: Array  # (n, 4 or more), places in `bones`
    weights: Array  # the same shape; each row sums to one
    uvs: Array  # (n, 2)
    morphs: dict[str, tuple[float, Array]]  # by name, its usual weight and its (n, 3) offsets
    material: Material

    def moved(self, space: Array) -> "Surface":
        """The same, in the frame that this 4x4 matrix leads to."""
        linear = space[:3, :3].T
        morphs = {name: (usual, (shift @ linear).astype(np.float32)) for name, (usual, shift) in self.morphs.items()}
        faces = self.faces if np.linalg.det(linear) > 0 else self.faces[:, ::-1]
        binds = space @ self.binds @ np.linalg.inv(space)
        return replace(self, vertices=self.vertices @ linear + space[:3, 3], faces=faces, binds=binds, morphs=morphs)


def read_surfaces(gltf: Gltf, armature: Armature) -> list[Surface]:
    """Every primitive that the armature moves, in the frame of the file's scene."""
    reader, surfaces, totals = _Reader(gltf, armature), [], np.zeros(4)
    for index, node in enumerate(gltf.json["nodes"]):
        if "mesh" not in node or not (binding := reader.binding(index)):
            continue
        mesh = gltf.entry("meshes", node["mesh"])
        for primitive in mesh["primitives"]:
            if surface := reader.surface(mesh | node, primitive, *binding):
                surfaces.append(surface)
                totals[1:] += len(surface.vertices), len(surface.faces), len(surface.vertices) * len(surface.morphs)
            totals[0] += 1
            for total, (what, most) in zip(totals, _LIMITS.items(), strict=True):
                gltf.check_limit(total, most, what)
    if not surfaces:
        raise ModelError(f"{gltf.path} has no skin: none of its meshes is bound to its bones")
    return surfaces


class _Reader:
    def __init__(self, gltf: Gltf, armature: Armature) -> None:
        self._gltf = gltf
        self._armature = armature
        self._numbers = cache(gltf.numbers)  # primitives often share their vertices
        self._image = cache(lambda index: bytes(gltf.view(gltf.entry("images", index)["bufferView"])))

    def binding(self, index: int) -> tuple[Array, Array] | None:
        """The bones of a node's mesh, and what each does to it at rest. None for scenery, which no bone carries."""
        armature, node = self._armature, self._gltf.entry("nodes", index)
        if "skin" in node:
            skin = self._gltf.entry("skins", node["skin"])
            bones = np.array([armature.bone_of[joint] for joint in skin["joints"]])
            binds: Array = np.eye(4)
            if "inverseBindMatrices" in skin:
                binds = self._numbers(skin["inverseBindMatrices"])[: len(bones)].reshape(-1, 4, 4).swapaxes(1, 2)
            return bones, armature.rest[bones] @ binds
        path = armature.path_to_bone(index)
        carrier = armature.node_parents[path[-1]] if path else index
        is_joint = any(carrier in skin["joints"] for skin in self._gltf.json.get("skins", []))
        if not (is_joint or armature.bone_of[carrier] in armature.vrm_bones.values()):
            return None
        place = armature.rest[armature.bone_of[carrier]]
        for each in reversed(path):
            place = place @ trs_matrices(**node_trs(self._gltf.entry("nodes", each)))
        return np.array([armature.bone_of[carrier]]), place[None]

    def surface(self, owner: dict[str, Any], primitive: dict[str, Any], bones: Array, binds: Array) -> Surface | None:
        attributes = primitive["attributes"]
        if "POSITION" not in attributes or primitive.get("mode", _TRIANGLES) not in (_TRIANGLES, _STRIP, _FAN):
            return None
        count = self._gltf.entry("accessors", attributes["POSITION"])["count"]
        self._gltf.check_limit(count, MOST_VERTICES, "vertices")
        points = self._numbers(attributes["POSITION"])
        corners = self._numbers(primitive["indices"])[:, 0] if "indices" in primitive else np.arange(len(points))
        used, faces = np.unique(_triangles(corners, primitive.get("mode", _TRIANGLES)), return_inverse=True)
        if not len(used):
            return None
        influences, weights = self._weights(attributes if "skin" in owner else {}, used)
        if influences.max() >= len(bones) or len(binds) != len(bones):
            raise ValueError("a vertex is bound to a bone that its skin does not have")
        material, uvs = self._material(primitive, used)
        main = binds[np.bincount(influences.ravel(), weights.ravel()).argmax()]
        morphs, binds = self._morphs(owner, primitive, used), np.linalg.solve(main, binds)
        surface = Surface(points[used], faces.reshape(-1, 3), bones, binds, influences, weights, uvs, morphs, material)
        return surface.moved(main)

    def _weights(self, attributes: dict[str, int], used: Array) -> tuple[Array, Array]:
        sets = [number for number in range(4) if f"JOINTS_{number}" in attributes]
        if not sets:
            return np.zeros((len(used), 1), int), np.ones((len(used), 1))
        influences = np.hstack([self._numbers(attributes[f"JOINTS_{number}"])[used] for number in sets]).astype(int)
        weights = np.hstack([self._numbers(attributes[f"WEIGHTS_{number}"])[used] for number in sets]).astype(float)
        if weights.min() < 0 or influences.min() < 0:
            raise ValueError("a skin weight is negative")
        weights[weights.sum(1) == 0, 0] = 1
        return np.where(weights > 0, influences, 0), weights / weights.sum(1, keepdims=True)

    def _morphs(self, owner: dict[str, Any], primitive: dict[str, Any], used: Array) -> dict[str, tuple[float, Array]]:
        targets = primitive.get("targets", [])
        self._gltf.check_limit(len(targets) * len(used), _MOST_MORPHED, "morphed vertices")
        notes = [self._gltf.entry("meshes", owner["mesh"]).get("extras"), primitive.get("extras")]
        listed = [each["targetNames"] for each in notes if isinstance(each, dict) and "targetNames" in each]
        names, usual = dict(enumerate(listed[0] if listed else ())), dict(enumerate(owner.get("weights", [])))
        offsets = {i: self._numbers(each["POSITION"])[used] for i, each in enumerate(targets) if "POSITION" in each}
        return {str(names.get(index, index)): (float(usual.get(index, 0)), offsets[index]) for index in offsets}

    def _material(self, primitive: dict[str, Any], used: Array) -> tuple[Material, Array]:
        uvs = np.zeros((len(used), 2))
        if "material" not in primitive:
            return Material(), uvs
        material, image = self._gltf.entry("materials", primitive["material"]), b""
        surface = material.get("pbrMetallicRoughness", {})
        if texture := surface.get("baseColorTexture"):
            source = self._gltf.entry("textures", texture["index"]).get("source")
            channel = primitive["attributes"].get(f"TEXCOORD_{texture.get('texCoord', 0)}")
            if source is not None and channel is not None:
                change = texture.get("extensions", {}).get("KHR_texture_transform", {})
                across, down = (self._numbers(channel)[used] * change.get("scale", [1, 1])).T
                rotated = (across + 1j * down) * np.exp(-1j * change.get("rotation", 0))
                uvs = np.column_stack([rotated.real, rotated.imag]) + change.get("offset", 0)
                image = self._image(source)
        colour = np.clip(np.array(surface.get("baseColorFactor", [1] * 4), float).reshape(4), 0, 1)
        return Material(tuple(colour.tolist()), image, material.get("alphaMode", "OPAQUE") != "OPAQUE"), uvs


def _triangles(corners: Array, mode: int) -> Array:
    if mode == _TRIANGLES:
        return corners[: len(corners) // 3 * 3]
    faces = np.column_stack([corners[:-2], corners[1:-1], corners[2:]])
    if mode == _FAN:
        faces[:, 0] = corners[0]
    else:
        faces[1::2] = faces[1::2, ::-1]
    return faces.ravel()
