"""Saves measuring a model against itself at every step, which costs as much as the rest of the step does."""

from collections.abc import Sequence

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Kinematics
from ik_node.solver.constraints.constraint import Constraint


class Extrapolated:
    """Constraints that depend on the joints alone, extrapolated to first order within a trust region."""

    def __init__(self, constraints: Sequence[Constraint], radii: Array) -> None:
        """`radii` has how far each joint may move, if it alone does."""
        self._constraints, self._radii = constraints, radii
        self._measured: tuple[Array, Array, Array] | None = None  # the positions, clearances and Jacobian

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """clearance = c(q0) + J(q0) (q - q0). It is measured again, at q0 = q, once |(q - q0) / radii| reaches 1."""
        positions = kinematics.configuration.positions
        if self._measured:
            moved, jacobian = positions - self._measured[0], self._measured[2]
            if (shares := moved / self._radii).dot(shares) < 1:
                return self._measured[1] + jacobian[:, 6:].dot(moved), jacobian
        parts = [each.linearise(kinematics) for each in self._constraints]
        clearances, jacobian = map(np.concatenate, zip(*parts, strict=True))
        self._measured = positions, clearances, jacobian
        return clearances, jacobian
