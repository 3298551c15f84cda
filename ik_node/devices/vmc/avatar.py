"""Streams a character's solved pose, for another program that shows the same avatar."""

import numpy as np

from ik_node.devices.vmc import protocol
from ik_node.devices.vmc.bones import ARM, LEG, NECK, TRUNK
from ik_node.devices.vmc.sender import VmcSender
from ik_node.errors import SettingsError
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import IDENTITY
from ik_node.model.avatar.body_map import BodyMap
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model
from ik_node.model.roles import SIDES

_PHALANGES = ("Proximal", "Intermediate", "Distal")
_SHORTEST_STEP = 1 / 120  # seconds


class AvatarSender:
    """Sends VMC bones with Unity's names, whose rotations are the identity in a T-pose, in the file's own lengths."""

    def __init__(self, model: Model, destination: str) -> None:
        if model.skin is None or model.skin.character.body is None:
            raise SettingsError(f"output.vmc needs a glTF or VRM humanoid, and {model.name} is none")
        self._skin, self._sender, self._sent = model.skin, VmcSender(destination), -np.inf
        character = model.skin.character
        vrm = character.armature.vrm_bones
        self._names = _unity_names(model.skin.character.body)
        if vrm:  # receivers go by the file's own map, and need every bone of it that carries another
            limbs = {bone: name for bone, name in self._names.items() if name not in TRUNK + NECK}
            trunk = {vrm[key]: name for name in TRUNK + NECK if (key := name[0].lower() + name[1:]) in vrm}
            self._names = limbs | trunk
        ancestry = character.skeleton.ancestry
        self._parents = {bone: max(self._names.keys() & ancestry(bone)[:-1], default=-1) for bone in self._names}
        self._from_t_pose = {bone: IDENTITY if vrm else character.to_t_pose[bone].T for bone in self._names}
        self._scale = character.scale if vrm else 1.0

    def send(self, kinematics: Kinematics, time: float) -> None:
        """Sends each bone's pose relative to its parent. A call within 1/120 s of the last is skipped."""
        if 0 <= time - self._sent < _SHORTEST_STEP:
            return
        motions, points, self._sent = self._skin.motions(kinematics), self._skin.character.points, time
        world = {-1: Pose()}
        for bone, rotation in self._from_t_pose.items():
            motion = Pose(motions[bone, :3, 3], motions[bone, :3, :3])
            world[bone] = Pose(motion.apply(points[bone]) / self._scale, motion.rotation @ rotation)
        messages = [("/VMC/Ext/OK", [1]), protocol.pose_message(protocol.ROOT, "root", Pose())]
        for bone, name in self._names.items():
            local = world[self._parents[bone]].inverse() @ world[bone]
            messages.append(protocol.pose_message(protocol.BONE, name, local))
        self._sender.send(messages)


def _unity_names(body: BodyMap) -> dict[int, str]:
    names = dict(zip([body.base, *body.spine], TRUNK, strict=False))
    names |= dict(zip(body.neck[::-1], NECK[::-1], strict=False))
    for side, collar, arm, leg, fingers in zip(SIDES, body.collars, body.arms, body.legs, body.fingers, strict=True):
        parts = dict(zip((collar, *arm, *leg), ARM + LEG, strict=True))
        for finger, bones in fingers.items():
            parts |= {bone: finger.title() + part for bone, part in zip(bones, _PHALANGES, strict=False)}
        names |= {bone: side.title() + part for bone, part in parts.items() if bone is not None}
    return names
