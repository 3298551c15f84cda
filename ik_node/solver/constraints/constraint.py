"""What every constraint has in common."""

from typing import Protocol

from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Kinematics


class Constraint(Protocol):
    """An inequality on the configuration, clearance(q) >= 0, that outranks every task."""

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """Clearances (m,) in metres, which must not fall below zero, and their Jacobian (m, 6 + joints).

        One that is already negative is asked to return to zero, as quickly as the solver's limits allow.
        """
