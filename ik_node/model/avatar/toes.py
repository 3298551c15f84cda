"""Bends a character's toes where its heel is raised, so that they lie on the floor."""

import math
from dataclasses import dataclass

import numpy as np

from ik_node.geometry.rotations import LEFT, Array, Vector, from_rotation_vector
from ik_node.geometry.smoothing import clamp
from ik_node.model.avatar.character import Character

_MOST_BEND = 1.2  # radians


@dataclass(frozen=True)
class Toes:
    """Points are in the foot's link, which is level at rest."""

    bones: list[int]
    joint: Vector
    tip: Vector  # on the sole

    def bend(self, foot: Array) -> Array:
        """Their 4x4 motion in the foot's link, when that has this pose. They go no further than level."""
        (ahead, _, up), (x, _, z) = foot[2, :3], self.tip - self.joint
        height, reach = foot[2, :3] @ self.joint + foot[2, 3], math.hypot(x, z) * math.hypot(ahead, up)
        pitch = math.atan2(-ahead, up)
        needed = pitch - math.atan2(z, x) - math.asin(clamp(height / max(reach, 1e-9), -1, 1))
        motion = np.eye(4)
        if height < reach:
            motion[:3, :3] = from_rotation_vector(-LEFT * max(min(needed, pitch, _MOST_BEND), 0))
            motion[:3, 3] = self.joint - motion[:3, :3] @ self.joint
        return motion


def toes_of(character: Character, foot: int) -> Toes | None:
    """Those of this bone, or None if no skin is bound to any bone below it."""
    bones, clouds = character.skeleton.below(foot), []
    for surface in character.surfaces:
        shares = (np.isin(surface.bones, bones)[surface.influences] * surface.weights).sum(1)
        if (shares >= 0.5).any():
            clouds.append(character.in_link(foot, character.at_rest(surface)[shares >= 0.5]))
    if not clouds:
        return None
    points, joint = np.vstack(clouds), character.in_link(foot, character.points[character.skeleton.children[foot][0]])
    return Toes(list(bones), joint, np.array([points[:, 0].max(), joint[1], points[:, 2].min()]))
