"""The hips give way where the feet could not push the body as hard as the headset moves."""

import math

from ik_node.geometry.smoothing import SmoothedRate, spring
from ik_node.motion.stance.places import beyond

_HEIGHT_OVER_GRAVITY = 0.1  # s2, of a standing adult's centre of mass
_RATE_HALF_LIFE, _HALF_LIFE = 0.022, 0.57  # seconds: of the noise in each derivative, and of the hips' spring
_SOLE, _FARTHEST = 0.08, 0.4  # leg lengths from the line between the feet


class HipThrust:
    """To move its centre of mass c at a height h, a body needs its centre of pressure at p = c - c'' h / g.

    Where that is off the soles by e, the hips are thrown toward it on a slow spring, x'' = w^2 (e - x) - 2 w x'.
    That takes acceleration off the centre of mass, as a person's hips do on a narrow beam.
    """

    def __init__(self, leg: float) -> None:
        self._leg = leg
        self._velocity = SmoothedRate(_RATE_HALF_LIFE, 0j)
        self._acceleration = SmoothedRate(_RATE_HALF_LIFE, 0j)
        self._offset = 0j
        self._offset_rate = 0j

    def update(self, centre: complex, soles: list[complex], dt: float) -> complex:
        """Gives x, from c and the centres of the two soles."""
        acceleration = self._acceleration.update(self._velocity.update(centre, dt), dt)
        way = beyond(soles[0], soles[1], centre - acceleration * _HEIGHT_OVER_GRAVITY)
        legs = abs(way) / self._leg
        off = way * (1 - _SOLE / max(legs, _SOLE)) / math.hypot(1, legs / _FARTHEST)
        lag, self._offset_rate = spring(self._offset - off, self._offset_rate, _HALF_LIFE, dt)
        self._offset = off + lag
        return self._offset
