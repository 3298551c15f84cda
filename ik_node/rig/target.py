"""A target that can change its parent, or be snapped to a pose, without a jump."""

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import angle_between, length
from ik_node.geometry.smoothing import smoothstep


class RigTarget:
    """A kept pose holds until the user moves the target. From there it fades to theirs."""

    def __init__(self, fade: float) -> None:
        self._fade = fade
        self._given: Pose | None = None
        self._kept: Pose | None = None
        self._faded = 0.0

    @property
    def pose(self) -> Pose | None:
        """In its parent's frame."""
        if self._kept and self._given:
            return self._kept.toward(self._given, smoothstep(self._faded))
        return self._kept or self._given

    def update(self, given: Pose | None, dt: float) -> None:
        """`given` is the user's pose in the parent's frame, or None if there is none."""
        if given is None and self._given is not None:  # it is released
            self._kept = None
        elif self._kept and given and (self._faded or not _is_same(given, self._given)):
            self._faded += dt / self._fade
            self._kept = self._kept if self._faded < 1 else None
        self._given = given

    def keep(self, pose: Pose) -> None:
        """Hold this pose, in the parent's frame, until the user moves the target."""
        self._kept, self._faded = pose, 0.0


def _is_same(pose: Pose, other: Pose | None) -> bool:
    return (
        other is not None
        and length(pose.position - other.position) + angle_between(pose.rotation, other.rotation) < 1e-7
    )
