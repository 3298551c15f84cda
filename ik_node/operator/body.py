"""A whole pose."""

from typing import NamedTuple

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, Vector
from ik_node.model.proportions import Proportions
from ik_node.model.roles import CHEST, OUTWARD, PELVIS


class Body(NamedTuple):
    """An operator's pose, or the same pose at a model's size. Lists are by role."""

    poses: list[Pose]  # the chest's is between the shoulders; an elbow's or a knee's is only there if tracked
    bend_axes: Array  # (4, 3): about which the elbows and then the knees bend
    tracked: list[float]  # from 0, estimated, to 1
    contacts: tuple[bool, ...]  # whether each foot bears weight
    exact: bool  # tracked poses are to be met as they are
    grasps: tuple[Array, ...] = ()  # if any, the hands' poses are of these points from the wrists, in the model's world
    in_room: tuple[Array, ...] = ()  # if any, by role: the head's and hands' own positions, at the arms' scale
    has_jumped: bool = False  # a tracker is being blended across a jump, so this motion is not the operator's
    contact_odds: tuple[float, ...] = (0.0, 0.0)  # the estimate's log odds that each foot bears weight


def limb_roots(poses: list[Pose], size: Proportions) -> list[Vector]:
    """The shoulders and then the hips, of a body with these poses by role."""
    trunk = (poses[CHEST], size.shoulder), (poses[PELVIS], size.hip)
    return [pose.position + pose.rotation[:, 1] * (outward * half) for pose, half in trunk for outward in OUTWARD]
