"""One room for all of a headset's origins."""

from ik_node.devices.source import Reading
from ik_node.geometry.place import Place
from ik_node.geometry.pose import Pose


class Room:
    """A headset takes a new origin when it is recentred and when a session starts. The operator has not moved.

    So each new origin is put where the head goes on from its last place and heading. The floor stays at z = 0.
    """

    def __init__(self) -> None:
        self._origin: object = None
        self._room_from_origin, self._head = Pose(), Pose()

    def placed(self, reading: Reading, origin: object) -> Reading:
        """`origin` stands for the frame of the poses. They are dropped until the head has shown where that is."""
        head = reading.poses.get("head")
        if origin != self._origin:
            if head is None:
                return reading._replace(poses={})
            if self._origin is not None:
                self._room_from_origin = Place.below(self._head).pose() @ Place.below(head).pose().inverse()
            self._origin = origin
        poses = {name: self._room_from_origin @ pose for name, pose in reading.poses.items()}
        self._head = poses.get("head", self._head)
        return reading._replace(poses=poses)
