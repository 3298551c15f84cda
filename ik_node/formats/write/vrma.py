"""Writes a humanoid's motion as VRM Animation 1.0, which plays on any VRM character."""

from pathlib import Path
from typing import Any

from ik_node.formats.write.gltf_animation import Track, keyed, write_animation
from ik_node.geometry.rotations import Array
from ik_node.model.avatar.t_pose import FROM_GLTF
from ik_node.model.gltf.armature import VRM_ANIMATION
from ik_node.model.gltf.gltf import document_of
from ik_node.model.human.of_model import human_skeleton
from ik_node.model.kinematics import Kinematics
from ik_node.trajectory.trajectory import Trajectory

_GENERATOR = "ik_node"


def write_vrma(path: Path, motion: Trajectory) -> None:
    """Writes the skeleton in its T-pose, a rotation track for every bone, and the hips' translation."""
    skeleton = human_skeleton(motion.model, "a .vrma")
    nodes: list[dict[str, Any]] = []
    for bone, offset in zip(skeleton.bones, skeleton.offsets(), strict=True):
        if bone.parent >= 0:
            nodes[bone.parent].setdefault("children", []).append(len(nodes))
        nodes.append({"name": bone.part, "translation": (offset @ FROM_GLTF).tolist()})
    mapped = {bone.part: {"node": node} for node, bone in enumerate(skeleton.bones)}
    document = {
        "asset": {"version": "2.0", "generator": _GENERATOR},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": nodes,
        "extensionsUsed": [VRM_ANIMATION],
        "extensions": {VRM_ANIMATION: {"specVersion": "1.0", "humanoid": {"humanBones": mapped}}},
    }

    def local(kinematics: Kinematics) -> tuple[Array, Array]:
        position, rotations = skeleton.posed(kinematics)
        return position @ FROM_GLTF, FROM_GLTF.T @ rotations @ FROM_GLTF

    times, hips, quaternions = keyed(motion, local, path.parent)
    tracks = [Track(node, "rotation", quaternions[:, node]) for node in range(len(nodes))]
    write_animation(path, document, b"", times, [Track(0, "translation", hips), *tracks])


def is_our_vrma(path: Path) -> bool:
    """Whether it names ik_node as its generator."""
    return bool(document_of(path)["asset"]["generator"] == _GENERATOR)
