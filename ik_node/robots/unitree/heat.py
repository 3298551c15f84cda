"""Whether a motor is too hot to go on working."""

from collections.abc import Sequence

from ik_node.robots.unitree.motors import Layout

_HOTTEST = (85, 120)  # degrees Celsius, of the casing and of the winding, as in unitree_sdk2's terminations.hpp
_COOLING = 10  # degrees by which a motor must cool again, or it would hold after every few moves


class HeatWatch:
    """`fault` names a motor that is too hot, until it has cooled. Legs count too, as the sticks may walk them."""

    def __init__(self, layout: Layout) -> None:
        self._motors = layout.motors
        self._hot: list[str] = []

    @property
    def fault(self) -> str:
        """For the operator. It is empty if all is well."""
        return f"the {self._hot[0]} motor is too hot" if self._hot else ""

    def observe(self, temperatures: Sequence[Sequence[int]]) -> None:
        """By motor, the casing's and the winding's."""
        self._hot = [
            motor.part
            for motor in self._motors
            if any(
                degrees > hottest - _COOLING * (motor.part in self._hot)
                for degrees, hottest in zip(temperatures[motor.index], _HOTTEST, strict=True)
            )
        ]
