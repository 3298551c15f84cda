"""What the tracking stage gives."""

from typing import NamedTuple

from ik_node.geometry.pose import Pose
from ik_node.operator.tracking.calibration import Calibration


class Tracked(NamedTuple):
    """Lists are by role. A pose means nothing where its weight is zero."""

    calibration: Calibration
    poses: list[Pose]
    weights: list[float]
    is_worn: bool = True  # False while the headset is put down
