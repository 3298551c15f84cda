"""Writes a motion into a copy of the character's own file, as its first animation."""

from copy import deepcopy
from pathlib import Path

import numpy as np

from ik_node.errors import InputError
from ik_node.formats.write.gltf_animation import Track, keyed, write_animation
from ik_node.geometry.rotations import Array, nearest_rotation
from ik_node.model.avatar.skin import Skin
from ik_node.model.gltf.gltf import document_of
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model
from ik_node.trajectory.trajectory import Trajectory

_STILL = 1e-6  # of a quaternion, or of the character's size


def skin_of(model: Model) -> Skin:
    """Raises unless the model is a character."""
    if model.skin is None:
        remedy = "give --robot a glTF or VRM, or write a .bvh or .vrma"
        raise InputError(f"a .glb holds a skinned character, and {model.name} is a URDF: {remedy}")
    return model.skin


def write_glb(path: Path, motion: Trajectory) -> None:
    """Writes a translation and a rotation track for each bone that moves, in the file's own units and axes."""
    skin = skin_of(motion.model)
    character, armature = skin.character, skin.character.armature
    above = character.skeleton.ancestry(character.base)[:-1]
    back, rest = np.linalg.inv(character.space), character.space @ armature.rest

    def local(kinematics: Kinematics) -> tuple[Array, Array]:
        placed = back @ skin.motions(kinematics) @ rest
        placed[above] = armature.rest[above]
        matrices = np.linalg.solve(placed[armature.parents], placed)
        matrices[0] = np.eye(4)
        return matrices[:, :3, 3], nearest_rotation(matrices[:, :3, :3] / armature.parts["scale"][:, None])

    times, translations, quaternions = keyed(motion, local, path.parent)
    document, tracks = deepcopy(character.gltf.json), []
    for bone, node in enumerate(armature.nodes[1:], 1):
        for kind, values in (("translation", translations[:, bone]), ("rotation", quaternions[:, bone])):
            usual = armature.parts[kind][bone]
            if kind == "rotation" and values[0] @ usual < 0:  # the same rotation
                usual = -usual
            if np.abs(values - usual).max() > _STILL * max(np.abs(usual).max(), 1) or bone == character.base:
                tracks.append(Track(node, kind, values))
                if document["nodes"][node].pop("matrix", None):  # glTF animates no node that has one
                    document["nodes"][node] |= {key: parts[bone].tolist() for key, parts in armature.parts.items()}
    write_animation(path, document, character.gltf.binary, times, tracks)


def is_our_glb(path: Path) -> bool:
    """Whether its first animation is laid out as `write_glb` does it: on the last accessors, in order."""
    document = document_of(path)
    samplers, count = document["animations"][0]["samplers"], len(document["accessors"])
    first = count - len(samplers) - 1
    return bool(samplers == [{"input": first, "output": output} for output in range(first + 1, count)])
