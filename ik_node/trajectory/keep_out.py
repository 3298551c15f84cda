"""What a motion was solved to keep out of. Whatever is done to it afterward must keep out too."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Configuration
from ik_node.solver.constraints.constraint import Constraint
from ik_node.trajectory import measures
from ik_node.trajectory.trajectory import Trajectory


class KeepOut(NamedTuple):
    """The solver's constraints. Those against the model itself are empty for a body that may touch itself."""

    itself: Sequence[Constraint] = ()
    obstacles: Sequence[Constraint] = ()

    @property
    def constraints(self) -> list[Constraint]:
        """All of them."""
        return [*self.itself, *self.obstacles]

    def depths(self, motion: Trajectory) -> Array:
        """For each frame, the most metres by which a link is in another, or in an obstacle's margin."""
        depths = measures.overlap(motion).values if self.itself else np.zeros(len(motion))
        for obstacles in self.obstacles:
            kinematics = motion.model.kinematics(motion.model.neutral())
            clearances = [obstacles.linearise(kinematics.at(Configuration(q)))[0].min(initial=0) for q in motion.q]
            depths = np.maximum(depths, np.negative(clearances))
        return depths


NOTHING = KeepOut()
