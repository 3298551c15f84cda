"""The linear inverted pendulum. Its capture point runs away from the centre of pressure p on the floor:

    capture(t) = p + (capture(0) - p) exp(w t),    w = sqrt(g / height)

Points on the floor are x + iy.
"""

import cmath
import math
from typing import NamedTuple

from ik_node.geometry.place import Place
from ik_node.geometry.smoothing import clamp, decay_factor

_LEAST_SHARE = 0.03  # of the weight, which keeps a standing foot on the floor
_NOISE_HALF_LIFE, _OFFSET_HALF_LIFE = 0.01, 1.0  # seconds


class Loading(NamedTuple):
    """By side, each foot's share of the weight, and the point at which it presses."""

    shares: list[float]
    points: list[complex]

    @property
    def centre_of_pressure(self) -> complex:
        """Of both together."""
        return self.shares[0] * self.points[0] + self.shares[1] * self.points[1]


def on_both_feet(feet: list[Place], half_sole: complex, wanted: complex) -> Loading:
    """The loading whose centre of pressure is as near to `wanted` as two soles allow."""
    middle = feet[0].midway(feet[1])
    left, aim = (middle.offset_to(point) for point in (feet[0].point, wanted))
    left, aim = (complex(point.real / half_sole.real, point.imag / half_sole.imag) for point in (left, aim))
    share = clamp(0.5 + 0.5 * (aim / (left or 1j)).real, _LEAST_SHARE, 1 - _LEAST_SHARE)
    rest = wanted - share * feet[0].point - (1 - share) * feet[1].point
    points = [foot.moved(within(foot.offset_to(foot.point + rest), half_sole)).point for foot in feet]
    return Loading([share, 1 - share], points)


def within(point: complex, half: complex) -> complex:
    """The nearest point of the rectangle that has a corner at `half`, and its middle at zero."""
    return complex(clamp(point.real, -half.real, half.real), clamp(point.imag, -half.imag, half.imag))


def capture_point_for(steps: list[Place], frequency: float, period: float) -> complex:
    """Where it must be as the first of these steps lands, to end up marking time on the last two."""
    decay = math.exp(-frequency * period)
    point = steps[-1].point + (steps[-2].point - steps[-1].point) * decay / (1 + decay)
    for step in steps[-2::-1]:
        point = step.point + (point - step.point) * decay
    return point


class CapturePointObserver:
    """Smooths the capture point by the pendulum's motion, and learns the offset of a load or a tilted IMU."""

    def __init__(self, largest_offset: float) -> None:
        self._largest, self._offset = largest_offset * (1 + 1j), 0j  # forward + i leftward
        self._expected: complex | None = None

    def corrected(self, measured: complex, facing: float, frequency: float, learns: bool, dt: float) -> complex:
        """Call `predict` before the next. It `learns` only while standing: a step's losses would pass for a load."""
        turn = cmath.rect(1, facing)
        if self._expected is None:
            return measured
        surprise = (measured + self._offset * turn - self._expected) * (1 - decay_factor(_NOISE_HALF_LIFE, dt))
        # An offset d makes it run away faster by w d. A push surprises by far more, and must not pass for a load.
        error = within(surprise / (turn * frequency * dt), self._largest)
        self._offset = within(self._offset + error * (1 - decay_factor(_OFFSET_HALF_LIFE, dt * learns)), self._largest)
        return self._expected + surprise

    def predict(self, capture_point: complex, loading: Loading, frequency: float, dt: float) -> None:
        """Where it will be after `dt` seconds of this loading."""
        self._expected = capture_point + (capture_point - loading.centre_of_pressure) * math.expm1(frequency * dt)
