"""How a robot gets its hands down to the floor, when its operator's go there."""

import math
from typing import NamedTuple

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import UP, Vector
from ik_node.geometry.smoothing import decay_factor, smoothstep
from ik_node.geometry.units import GRAVITY
from ik_node.model.model import Model
from ik_node.model.proportions import Proportions
from ik_node.model.roles import CHEST, HANDS
from ik_node.model.tree import body_moved_by
from ik_node.operator.body import Body

_LOW_HANDS = 0.55, 0.85  # leg lengths above the floor, between which a hand's own height takes over from the gesture
_FURTHEST = 1.3  # arm lengths below the chest. A controller that is any lower has been dropped.
_FULL_STOOP = 0.3  # leg lengths by which a crouch leaves the hands short, at which the trunk has bent all the way
_DEEPEST_BOW = 1.85  # radians. With the chest on the thighs, only the hips' rising takes the shoulders any lower.
_HASTY = 0.65, 0.8  # m/s of the chest, up or down, about the speed at which a robot crouches
_SPEED_LAG, _HASTE_HALF_LIFE = 0.1, 1.5  # seconds
_HOLDING_SHARE = 1 / 3  # of the hips' torque, to hold a level trunk. The rest is for braking it, and for balance.


def can_bow(model: Model, shape: Proportions) -> bool:
    """Whether the hips are strong enough for a bow that is deeper than the operator's."""
    assert model.anatomy
    leg, tree = model.anatomy.legs[0], model.tree
    leg_mass = sum(tree.pinocchio.inertias[body].mass for body in tree.pinocchio.subtrees[body_moved_by(leg.joints[0])])
    effort = max(tree.joints[joint].effort or np.inf for joint in leg.joints[: leg.joints.index(leg.hinge)])
    return bool((tree.mass - 2 * leg_mass) * GRAVITY * shape.trunk / 2 < _HOLDING_SHARE * 2 * effort)


class Haste:
    """A dip that is quicker than the robot is over before it gets there, and a bow would only make it later still."""

    def __init__(self) -> None:
        self._lagging: float | None = None
        self._speed = 0.0

    def calm(self, body: Body, dt: float) -> float:
        """From 0, just after a quick dip, to 1."""
        height = float(body.poses[CHEST].position[2])
        lag = 0.0 if self._lagging is None else (self._lagging - height) * math.exp(-dt / _SPEED_LAG)
        self._lagging = height + lag
        self._speed = max(abs(lag) / _SPEED_LAG, self._speed * decay_factor(_HASTE_HALF_LIFE, dt))
        return 1 - smoothstep(self._speed, *_HASTY)


class Stoop(NamedTuple):
    """A robot's arms are shorter than a person's, and it cannot fold as far. So it bows further than they do."""

    heights: list[float]  # at which the wrists are wanted
    shares: list[float]  # by side, from 0 to 1: how far that height counts
    chest: float  # the height from which the arms reach both
    depth: float  # from 0 to 1: how far a crouch alone falls short of that

    @staticmethod
    def of(body: Body, shape: Proportions, crouched: float, calm: float) -> "Stoop":
        """`crouched` is the chest's height in the deepest crouch. Hands count if they are tracked, and not steered."""
        if body.grasps or not body.in_room:
            return Stoop([0.0, 0.0], [0.0, 0.0], crouched, 0.0)
        lowest = body.poses[CHEST].position[2] - _FURTHEST * shape.arm
        heights = [float(max(body.in_room[role][2], lowest)) for role in HANDS]
        lows = [1 - smoothstep(height / shape.leg, *_LOW_HANDS) for height in heights]
        shares = [calm * low * body.tracked[role] for low, role in zip(lows, HANDS, strict=True)]
        short = max(
            share * max(crouched - height - shape.arm, 0) for share, height in zip(shares, heights, strict=True)
        )
        # Where a crouch is enough, the arms keep their gesture.
        shares = [share * smoothstep(short / shape.leg, 0, _FULL_STOOP / 3) for share in shares]
        return Stoop(heights, shares, crouched - short, smoothstep(short / shape.leg, 0, _FULL_STOOP))

    def trunk(self, height: float, lean: Vector) -> tuple[float, Vector]:
        """The chest's height, and its roll, pitch and twist, in place of the operator's."""
        further = self.depth * max(_DEEPEST_BOW - lean[1], 0)
        return height + self.depth * min(self.chest - height, 0), lean + np.array((0, further, 0))

    def reaching(self, body: Body, chest: float) -> Body:
        """With the arms making up for the robot's chest, which is at that height."""
        if not any(self.shares):
            return body
        poses = list(body.poses)
        for role, height, share in zip(HANDS, self.heights, self.shares, strict=True):
            position, rotation = poses[role]
            above = chest + position[2] - poses[CHEST].position[2] - height
            poses[role] = Pose(position - UP * (share * max(above, 0)), rotation)
        return body._replace(poses=poses)
