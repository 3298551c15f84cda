"""Finds the floor, which the app's origin says nothing of."""

from collections.abc import Mapping

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import UP
from ik_node.geometry.smoothing import move_toward
from ik_node.model.proportions import TYPICAL
from ik_node.model.roles import FEET, ROLES
from ik_node.operator.tracking.auto import OVER_THE_FLOOR
from ik_node.operator.tracking.calibration import STANDARD_DEVICES

_EYES = TYPICAL.head_height + float(STANDARD_DEVICES["head"].position[2])
_FLOOR_ORIGIN = 1.2  # metres; a head that starts this far above the origin shows that the origin is on the floor
_ON_FLOOR = 0.03  # metres within which the lower foot comes down in every step
_PATIENCE = 2.0  # seconds; longer than any jump
_GLIDE = 0.2  # m/s, so that a correction jerks nothing


class Floor:
    """It is under the body's lower foot. Without a body, a person of typical height is taken to stand."""

    def __init__(self) -> None:
        self._height: float | None = None
        self._touched = 0.0  # when a foot was last on it
        self._time = 0.0

    def reconsider(self, roles: Mapping[str, Pose]) -> None:
        """For a new connection, which may have a new origin: forgets a floor that the head cannot be over."""
        if self._height is not None and "head" in roles:
            is_plausible = OVER_THE_FLOOR[0] < roles["head"].position[2] - self._height < OVER_THE_FLOOR[1]
            self._height = self._height if is_plausible else None

    def origin(self, roles: Mapping[str, Pose], now: float) -> Pose | None:
        """The app's origin over a floor at z = 0, given one more message. None until a head or a foot has been seen."""
        soles = [float(roles[ROLES[foot]].position[2]) - TYPICAL.ankle for foot in FEET if ROLES[foot] in roles]
        if self._height is None:
            if not (soles or "head" in roles):
                return None
            eyes = float(roles["head"].position[2]) if "head" in roles else 0.0
            self._height = min(soles, default=0.0 if eyes > _FLOOR_ORIGIN else eyes - _EYES)
        if not soles or abs(min(soles) - self._height) < _ON_FLOOR:
            self._touched = now
        elif now - self._touched > _PATIENCE:
            self._height = move_toward(self._height, min(soles), _GLIDE * min(now - self._time, _ON_FLOOR / _GLIDE))
        self._time = now
        return Pose(-self._height * UP)
