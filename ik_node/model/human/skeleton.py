"""A person's bones, under VRM 1.0's names. In the T-pose each has the world's axes, and the soles are at z = 0."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from ik_node.geometry.rotations import Array, Vector
from ik_node.model.kinematics import Kinematics

TRUNK, NECK = ("hips", "spine", "chest", "upperChest"), ("neck", "head")
ARM, LEG = ("Shoulder", "UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot", "Toes")  # after the side


class Bone(NamedTuple):
    """It turns about its own joint, and keeps its length."""

    part: str  # VRM's name, such as leftUpperArm
    name: str  # the model's own, if it has bones
    parent: int
    point: Vector  # of its joint in the T-pose, in metres


def capitalised(part: str) -> str:
    """A part's name as Unity spells it, such as LeftUpperArm."""
    return part[0].upper() + part[1:]


class HumanSkeleton(ABC):
    """`bones` has the hips first, and every bone after its parent."""

    bones: list[Bone]
    scale = 1.0  # metres for each unit of the file in which another program has the same skeleton

    @abstractmethod
    def in_world(self, kinematics: Kinematics) -> tuple[Vector, Array]:
        """The hips' position, and each bone's rotation from the T-pose, as (bones, 3, 3)."""

    def posed(self, kinematics: Kinematics) -> tuple[Vector, Array]:
        """As `in_world`, but with each rotation relative to the parent's."""
        position, rotations = self.in_world(kinematics)
        parents = np.concatenate((rotations, [np.eye(3)]))[[bone.parent for bone in self.bones]]
        return position, parents.swapaxes(1, 2) @ rotations

    def offsets(self) -> Array:
        """(bones, 3): each joint from its parent's in the T-pose, and the hips from the origin."""
        return np.array(
            [bone.point - (self.bones[bone.parent].point if bone.parent >= 0 else 0) for bone in self.bones]
        )
