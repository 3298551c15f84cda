"""Poses a character's bones and surface from its model's joints."""

import math
from collections.abc import Mapping

import numpy as np

from ik_node.errors import InputError, unknown
from ik_node.geometry.rotations import LEFT, Array, from_rotation_vector, to_quaternion, wrap_angle
from ik_node.model.avatar.character import Character
from ik_node.model.avatar.toes import toes_of
from ik_node.model.gltf.skinning import skinned
from ik_node.model.kinematics import Kinematics
from ik_node.model.skeleton import TWIST_WORDS
from ik_node.model.tree import Tree

_LONE_FOREARM = 0.5  # of the wrist's roll, for a forearm without twist bones


class Skin:
    """Skins a character from its model's link poses, and spreads each arm's roll over its twist bones.

    Toes have no joints. They bend by as much as keeps them out of the floor.
    """

    def __init__(self, character: Character, tree: Tree) -> None:
        self.character = character
        carriers = character.carriers
        self._bodies = [tree.site(character.links[bone]).body for bone in carriers]
        self._into_body = np.tile(np.eye(4), (len(carriers), 1, 1))
        self._into_body[:, :3, :3] = character.to_t_pose[carriers]
        self._into_body[:, :3, 3] = [character.in_link(bone, np.zeros(3)) for bone in carriers]
        # Each is the bodies between which a roll happens, and the share of it that some bones add to their own.
        self._rolls: list[tuple[int, int, dict[int, float]]] = []
        for shoulder, elbow, wrist in character.body.arms if character.body else ():
            collar = self._bodies[character.armature.parents[shoulder]]
            rolled = tree.parent(tree.parent(self._bodies[wrist]))  # by the first of the wrist's three hinges
            upper = {bone: share - 1 for bone, share in self._twist_bones(shoulder, elbow).items()}
            lone = {bone: _LONE_FOREARM for bone, carrier in enumerate(carriers) if carrier == elbow}
            self._rolls.append((collar, self._bodies[shoulder], upper))
            self._rolls.append((self._bodies[elbow], rolled, self._twist_bones(elbow, wrist) or lone))
        self._toes = (
            [toes for leg in character.body.legs if (toes := toes_of(character, leg[2]))] if character.body else []
        )

    def motions(self, kinematics: Kinematics) -> Array:
        """(bones, 4, 4): the rigid change of each bone from its rest pose, in the world."""
        bodies, into_body = kinematics.body_poses(), self._into_body.copy()
        for before, after, shares in self._rolls:
            _, along, _, cosine = to_quaternion(bodies[before, :3, :3].T @ bodies[after, :3, :3])
            roll = wrap_angle(2 * math.atan2(along, cosine))
            for bone, share in shares.items():  # an arm lies along its link's y axis
                into_body[bone, :3] = from_rotation_vector(share * roll * LEFT) @ into_body[bone, :3]
        for toes in self._toes:
            into_body[toes.bones] = toes.bend(bodies[self._bodies[toes.bones[0]]]) @ into_body[toes.bones]
        return np.asarray(bodies[self._bodies] @ into_body)

    def vertices(
        self,
        kinematics: Kinematics,
        method: str = "dual",
        stretch: Mapping[str, tuple[float, float]] | None = None,
        morphs: Mapping[str, float] | None = None,
    ) -> list[Array]:
        """Each surface's (n, 3) vertices in the world. `stretch` has a length and a girth factor, by link."""
        surfaces, motions = self.character.surfaces, self.motions(kinematics)
        known = {name for surface in surfaces for name in surface.morphs}
        for name in set(morphs or ()) - known:
            raise InputError(unknown("morph", name, known))
        stretches = self._stretch(motions, stretch) if stretch else None
        return [skinned(surface, motions, method, stretches, morphs) for surface in surfaces]

    def _stretch(self, motions: Array, factors: Mapping[str, tuple[float, float]]) -> Array:
        """Each bone's scaling about its own joint. What hangs from it is carried along, in `motions`."""
        character, stretches = self.character, np.tile(np.eye(4), (len(motions), 1, 1))
        for name, (longer, thicker) in factors.items():
            if name not in character.links:
                raise InputError(unknown("bone", name, character.links))
            bone = character.links.index(name)
            axis = character.direction(bone)
            growth = (thicker - 1) * np.eye(3) + (longer - thicker) * np.outer(axis, axis)
            stretches[bone, :3] += np.column_stack([growth, -growth @ character.points[bone]])
            for child in character.skeleton.children[bone]:
                shift = motions[bone, :3, :3] @ growth @ (character.points[child] - character.points[bone])
                motions[[child, *character.skeleton.below(child)], :3, 3] += shift
        return stretches

    def _twist_bones(self, start: int, end: int) -> dict[int, float]:
        """How far along the limb's segment each twist bone is, with whatever hangs from it."""
        character, shares = self.character, dict[int, float]()
        axis, on_path = character.points[end] - character.points[start], character.skeleton.ancestry(end)
        for bone in character.skeleton.below(start):
            if character.carriers[bone] != start:
                continue
            if bone in on_path or TWIST_WORDS.search(character.armature.names[bone]):
                along = (character.points[bone] - character.points[start]) @ axis / (axis @ axis)
                shares[bone] = float(np.clip(along, 0.25, 0.85))
            elif character.armature.parents[bone] in shares:
                shares[bone] = shares[character.armature.parents[bone]]
        return shares
