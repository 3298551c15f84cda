"""One control that rolls a foot over its heel, its ball and its toe."""

from dataclasses import dataclass

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import LEFT, Vector, from_rotation_vector


@dataclass(frozen=True)
class Foot:
    """Points of the sole, in the ankle's frame: x forward and z up."""

    heel: Vector
    ball: Vector
    toe: Vector
    toe_break: float = 0.6  # the roll at which the toes leave the ground


def roll_foot(flat: Pose, foot: Foot, roll: float) -> tuple[Pose, float]:
    """The ankle, and the radians by which the toes are bent up, for a foot that would stand at `flat`.

    Below zero it rocks back on the heel. Above, the heel rises about the ball, and past `toe_break` about the toe.
    """
    if roll <= 0:
        return flat @ _about(foot.heel, roll), 0.0
    bend = min(roll, foot.toe_break)
    return flat @ _about(foot.toe, roll - bend) @ _about(foot.ball, bend), bend


def _about(pivot: Vector, pitch: float) -> Pose:
    rotation = from_rotation_vector(LEFT * pitch)
    return Pose(pivot - rotation.dot(pivot), rotation)
