"""The reverse foot on a model."""

import numpy as np

from ik_node.chains.reverse_foot import Foot, roll_foot
from ik_node.errors import SettingsError
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import LEFT
from ik_node.model.model import Model
from ik_node.model.tree import Site, body_moved_by, from_se3
from ik_node.rig.settings import ChainSettings


class FootRoll:
    """Rolls a foot's target about its heel, its ball and its toe."""

    def __init__(self, model: Model, end: Site, settings: ChainSettings) -> None:
        legs = zip(model.anatomy.legs, model.anatomy.soles, strict=True) if model.anatomy else ()
        known = [(leg.end, sole) for leg, sole in legs if leg.end.body == end.body]
        if settings.sole:
            ankle, (*along, height) = model.site(end.link), settings.sole
        elif known:
            ankle, sole = known[0]
            along, height = [sole.outline[:, 0].min(), *[sole.outline[:, 0].max()] * 2], -sole.depth
        else:
            raise SettingsError(f"to roll {end.link}, its chain needs a `sole`")
        heel, ball, toe = (np.array([x, 0, height]) for x in along)
        self._foot = Foot(heel, ball, toe)
        self._ankle = from_se3(end.placement.inverse() * ankle.placement)
        self._toe: tuple[int, float] | None = None  # the joint, and the way that it turns to lift the toes
        if settings.toe_joint:
            joint, zero = model.joint_index(settings.toe_joint), model.kinematics(model.neutral())
            self._toe = joint, -float(np.sign(zero.axis(body_moved_by(joint)) @ zero.pose(ankle).rotation @ LEFT))

    def rolled(self, target: Pose, roll: float) -> tuple[Pose, dict[int, float]]:
        """The target, and the toe joint's position."""
        ankle, bend = roll_foot(target @ self._ankle, self._foot, roll)
        return ankle @ self._ankle.inverse(), {self._toe[0]: self._toe[1] * bend} if self._toe else {}
