"""What the tracking stage gives."""

from dataclasses import dataclass, field

from ik_node.geometry.pose import Pose
from ik_node.model.roles import ROLES
from ik_node.operator.tracking.calibration import Calibration


@dataclass(frozen=True)
class Tracked:
    """Lists are by role. A pose means nothing where its weight is zero."""

    calibration: Calibration
    poses: list[Pose] = field(default_factory=lambda: [Pose()] * len(ROLES))
    weights: list[float] = field(default_factory=lambda: [0.0] * len(ROLES))
    is_worn: bool = True  # False while the headset is put down
