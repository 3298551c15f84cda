"""A robot's hands have a top speed in the room, whichever joints move them."""

import math

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import FORWARD, Array, from_x_and_z, length
from ik_node.geometry.smoothing import clamp
from ik_node.model.kinematics import Kinematics
from ik_node.model.tree import Site
from ik_node.solver.bounds import APPROACH
from ik_node.solver.constraints.box import Box
from ik_node.solver.constraints.constraint import Constraint

# These are shares of the top speed.
_CUBE, _LONGEST = 1 / math.sqrt(3), 0.93  # the box's half length: at rest, and at most
_HEADROOM = 0.3  # by which it is longer than the last step
_DIAGONAL = 0.98  # the rest is for the curve of a hand's path, which a linear step does not see


class HandSpeedLimit:
    """Bounds each hand's step by |p' - p| <= speed * dt.

    A quadratic program takes only flat faces, so the hand is kept in a box inside that ball. The box is a cube at rest,
    and stretches along the hand's motion as that gets faster.
    """

    def __init__(self, sites: list[Site], speed: float) -> None:
        """`speed` is in m/s."""
        self._sites, self._speed = sites, speed
        self._last: tuple[list[Array], float] | None = None  # the hands' positions, and the step that followed

    def constraints(self, kinematics: Kinematics, dt: float) -> list[Constraint]:
        """For the step of `dt` seconds that starts at `kinematics`."""
        positions = [kinematics.placement(site).translation.copy() for site in self._sites]
        (before, last_dt), self._last = self._last or (positions, dt), (positions, dt)
        boxes: list[Constraint] = []
        for site, now, was in zip(self._sites, positions, before, strict=True):
            along = clamp(length(now - was) / (self._speed * last_dt) + _HEADROOM, _CUBE, _LONGEST)
            across = math.sqrt((_DIAGONAL**2 - along**2) / 2)
            # The solver covers only a share of any clearance in a step.
            half_sides = np.array((across, across, along)) * (self._speed * dt / APPROACH)
            boxes.append(Box(site, Pose(now, from_x_and_z(FORWARD.tolist(), (now - was).tolist())), half_sides))
        return boxes
