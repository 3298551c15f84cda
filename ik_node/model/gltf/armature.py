"""A character's bones, as its file has them."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation as Rotations

from ik_node.errors import ModelError
from ik_node.geometry.rotations import Array, nearest_rotation
from ik_node.model.gltf.gltf import Gltf

MOST_BONES, _MOST_NODES = 1000, 20_000
_LONGEST_NAME = 100
VRM_ANIMATION = "VRMC_vrm_animation"
AT_REST = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}


class Armature:
    """The skins' joints as a tree, parents first. Bone 0 is the scene's origin, and no node of the file."""

    def __init__(self, gltf: Gltf, *, with_animated: bool = False) -> None:
        """`with_animated` takes the animated nodes as the joints of a file that has only a motion."""
        gltf.check_limit(len(gltf.json.get("nodes", [])), _MOST_NODES, "nodes")
        self.node_parents = _node_parents(gltf)
        mapped = _vrm_nodes(gltf.json.get("extensions", {}))
        wanted = [node for skin in gltf.json.get("skins", []) for node in skin["joints"]]
        if with_animated and not (wanted or mapped):
            targets = (channel["target"] for each in gltf.json["animations"] for channel in each["channels"])
            wanted = [target["node"] for target in targets if "node" in target]
        elif not (wanted or mapped):
            raise ModelError(f"{gltf.path} has no skin: export it with its armature and its skin weights")
        self.bone_of = {-1: 0}  # by node
        for node in (*wanted, *mapped.values()):
            gltf.entry("nodes", node)
            for each in reversed(self.path_to_bone(node)):
                self.bone_of[each] = len(self.bone_of)
            gltf.check_limit(len(self.bone_of), MOST_BONES, "bones")
        self.nodes = list(self.bone_of)
        self.parents = [-1, *(self.bone_of[self.node_parents[node]] for node in self.nodes[1:])]
        self.vrm_bones = {name: self.bone_of[node] for name, node in mapped.items()}  # by VRM's own names
        entries = [{"name": "origin"}, *(gltf.entry("nodes", node) for node in self.nodes[1:])]
        roles = {bone: name for name, bone in self.vrm_bones.items()}
        given = [_plain(entry.get("name") or "") for entry in entries]
        self.names = [name or roles.get(bone, f"bone_{self.nodes[bone]}") for bone, name in enumerate(given)]
        parts = [node_trs(entry) for entry in entries]
        self.parts = {key: np.array([each[key] for each in parts]) for key in AT_REST}  # relative to the parent
        self.rest = self.placed(self.parts)

    def placed(self, parts: dict[str, Array]) -> Array:
        """(bones, ..., 4, 4) in the file's scene, from each bone's translations, rotations and scales."""
        matrices = trs_matrices(**parts)
        for bone, parent in enumerate(self.parents[1:], 1):
            matrices[bone] = matrices[parent] @ matrices[bone]
        return matrices

    def path_to_bone(self, node: int) -> list[int]:
        """This node and its ancestors, up to the first that is a bone."""
        path: list[int] = []
        while node not in self.bone_of:
            if len(path) > MOST_BONES:
                raise ValueError("its nodes form a loop")
            path.append(node)
            node = self.node_parents[node]
        return path


def trs_matrices(translation: Array, rotation: Array, scale: Array) -> Array:
    """The (..., 4, 4) matrices T R S, from translations, x, y, z, w quaternions and scales."""
    turns = Rotations.from_quat(rotation.reshape(-1, 4)).as_matrix().reshape(*scale.shape, 3)
    matrices = np.zeros((*translation.shape[:-1], 4, 4))
    matrices[..., :3, :3] = turns * scale[..., None, :]
    matrices[..., :3, 3], matrices[..., 3, 3] = translation, 1
    return matrices


def node_trs(node: dict[str, Any]) -> dict[str, Array]:
    """A node's translation, rotation and scale in its parent, decomposed from its matrix if it has one."""
    if "matrix" in node:
        matrix = np.array(node["matrix"], float).reshape(4, 4).T
        scale = np.linalg.norm(matrix[:3, :3], axis=0) * np.sign(np.linalg.det(matrix[:3, :3]))
        rotation = Rotations.from_matrix(nearest_rotation(matrix[:3, :3] / scale)).as_quat()
        node = {"translation": matrix[:3, 3], "rotation": rotation, "scale": scale}
    parts = {key: np.array(node.get(key, usual), float).reshape(len(usual)) for key, usual in AT_REST.items()}
    if not all(np.isfinite(values).all() for values in parts.values()):
        raise ValueError("a node's place is not finite")
    return parts | {"scale": np.where(parts["scale"] == 0, 1e-6, parts["scale"])}  # a bone is hidden by shrinking it


def _node_parents(gltf: Gltf) -> list[int]:
    parents = [-1] * len(gltf.json.get("nodes", []))
    for index in range(len(parents)):
        for child in gltf.entry("nodes", index).get("children", []):
            gltf.entry("nodes", child)
            if parents[child] >= 0:
                raise ValueError(f"node {child} has two parents")
            parents[child] = index
    return parents


def _vrm_nodes(extensions: dict[str, Any]) -> dict[str, int]:
    for key in filter(extensions.__contains__, ("VRMC_vrm", VRM_ANIMATION)):
        return {name: bone["node"] for name, bone in extensions[key]["humanoid"]["humanBones"].items() if bone}
    bones = extensions.get("VRM", {}).get("humanoid", {}).get("humanBones", [])
    return {bone["bone"]: bone["node"] for bone in bones if bone.get("node", -1) >= 0}


def _plain(name: str) -> str:
    """XML cannot hold control characters, and TF takes no name that starts with a slash."""
    return "".join(filter(str.isprintable, name[:_LONGEST_NAME])).lstrip("/ ").rstrip()
