"""Streams a humanoid's solved pose, for another program that shows an avatar."""

from collections.abc import Mapping

import numpy as np

from ik_node.devices.vmc import protocol
from ik_node.devices.vmc.sender import VmcSender
from ik_node.geometry.pose import Pose
from ik_node.model.human.of_model import human_skeleton
from ik_node.model.human.skeleton import capitalised
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model

_SHORTEST_STEP = 1 / 120  # seconds


class AvatarSender:
    """Sends VMC bones with Unity's names, whose rotations are the identity in a T-pose, in the file's own lengths."""

    def __init__(self, model: Model, destination: str) -> None:
        self._skeleton = human_skeleton(model, "output.vmc")
        self._names = [_unity_name(bone.part) for bone in self._skeleton.bones]
        self._offsets = self._skeleton.offsets()
        self._sender = VmcSender(destination)
        self._sent = -np.inf
        self.face: Mapping[str, float] = {}  # the blend shapes that go out with each frame

    def send(self, kinematics: Kinematics, time: float) -> None:
        """Sends the bones, relative to their parents, and the face in one bundle. It skips calls over 120 Hz."""
        if 0 <= time - self._sent < _SHORTEST_STEP:
            return
        self._sent = time
        hips, rotations = self._skeleton.posed(kinematics)
        messages = [("/VMC/Ext/OK", [1]), protocol.pose_message(protocol.ROOT, "root", Pose())]
        for name, position, rotation in zip(self._names, [hips, *self._offsets[1:]], rotations, strict=True):
            messages.append(protocol.pose_message(protocol.BONE, name, Pose(position / self._skeleton.scale, rotation)))
        self._sender.send(messages + protocol.face_messages(self.face))


def _unity_name(part: str) -> str:
    """Unity counts a thumb's bones as it does a finger's."""
    return capitalised(part).replace("ThumbProximal", "ThumbIntermediate").replace("Metacarpal", "Proximal")
