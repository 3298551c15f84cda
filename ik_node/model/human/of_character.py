"""The bones of a glTF or VRM character that are a person's."""

import numpy as np

from ik_node.geometry.rotations import LEVEL, UP, Array, Vector
from ik_node.model.avatar.body_map import BodyMap
from ik_node.model.avatar.character import Character
from ik_node.model.avatar.skin import Skin
from ik_node.model.human.skeleton import ARM, LEG, NECK, TRUNK, Bone, HumanSkeleton
from ik_node.model.kinematics import Kinematics
from ik_node.model.roles import SIDES

_PHALANGES, _THUMB = ("Proximal", "Intermediate", "Distal"), ("Metacarpal", "Proximal", "Distal")


class CharacterSkeleton(HumanSkeleton):
    """A VRM's rest pose counts as its T-pose, as it does for other programs. Any other character is straightened."""

    def __init__(self, skin: Skin, body: BodyMap, ankle_height: float) -> None:
        self._skin, character = skin, skin.character
        parts = _parts(character, body)
        self._own = sorted(parts, key=lambda bone: (parts[bone] != TRUNK[0], bone))  # the character's numbers
        if character.armature.vrm_bones:
            self.scale = character.scale
            self._from_t_pose, points = np.eye(3), character.points
        else:
            self._from_t_pose, points = character.to_t_pose[self._own].swapaxes(1, 2), character.t_pose_points
            points = points - LEVEL * points[body.base] + UP * (ankle_height - points[body.legs[0][2], 2])
        self.bones = []
        for bone in self._own:
            above = [self._own.index(each) for each in character.skeleton.ancestry(bone)[:-1] if each in parts]
            parent = max(above, default=0) if self.bones else -1
            self.bones.append(Bone(parts[bone], character.links[bone], parent, points[bone]))

    def in_world(self, kinematics: Kinematics) -> tuple[Vector, Array]:
        motions = self._skin.motions(kinematics)[self._own]
        hips = motions[0, :3] @ np.append(self._skin.character.points[self._own[0]], 1)
        return hips, motions[:, :3, :3] @ self._from_t_pose


def _parts(character: Character, body: BodyMap) -> dict[int, str]:
    """By bone. A VRM's trunk and toes go by its own map, as its receivers do."""
    skeleton, vrm = character.skeleton, character.armature.vrm_bones
    if vrm:
        parts = {vrm[part]: part for part in (*TRUNK, *NECK, *(side + LEG[-1] for side in SIDES)) if part in vrm}
    else:
        chest = skeleton.common_ancestor([body.neck[0], *(arm[0] for arm in body.arms)])
        parts = dict(zip(sorted({body.base, *body.spine, chest}), TRUNK, strict=False))
        parts |= dict(zip(body.neck[::-1], NECK[::-1], strict=False))
    for side, collar, arm, leg, fingers in zip(SIDES, body.collars, body.arms, body.legs, body.fingers, strict=True):
        toes = [] if vrm else skeleton.children[leg[2]][:1]
        limbs = dict(zip((vrm.get(side + ARM[0]) if vrm else collar, *arm, *leg, *toes), ARM + LEG, strict=False))
        for finger, bones in fingers.items():
            phalanges = _THUMB if finger == "thumb" else _PHALANGES
            limbs |= {bone: finger.title() + phalanx for bone, phalanx in zip(bones, phalanges, strict=False)}
        parts |= {bone: side + part for bone, part in limbs.items() if bone is not None}
    return parts
