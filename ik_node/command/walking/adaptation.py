"""Meets an error in the capture point: by the ankle first, then by the step's place, and then by its time."""

import cmath
import math

import numpy as np

from ik_node.command.walking.estimator import State
from ik_node.command.walking.pendulum import within
from ik_node.geometry.place import Place
from ik_node.geometry.units import GRAVITY
from ik_node.model.roles import OUTWARD
from ik_node.motion.feet.biped import Biped

_PACES = np.linspace(1, 0.42, 10).tolist()  # the times that a swing may take, as shares of the usual
# Of a swinging foot, in m/s2. Forward is the least, because that spins the body.
_FORWARD, _SIDEWAYS, _BRAKING = 2.35 * GRAVITY, 4 * GRAVITY, 3 * GRAVITY
_NEAR_ENOUGH = 0.03  # leg lengths
# Against moving a step by a leg's length: falling short by as much, doubling its time, and landing before it can stop.
_SHORT_COST, _HASTE_COST, _SKID_COST = 10.0, 0.1, 100.0


class StepAdaptation:
    """With G = exp(w t) up to the middle of the next transfer, the centre of pressure p minimises

        |p|^2 + |p + (capture point - p) G - wanted|^2

    within the sole. What that misses by moves the step, as far as the leg can reach without crossing the other.
    """

    def __init__(
        self, biped: Biped, state: State, side: int, stance: Place, now: complex, wanted: complex, planned: complex
    ) -> None:
        """The foot on `side` is to land at `planned`, as the capture point has gone from `now` to `wanted`."""
        self._biped, self._state, self._side, self._stance = biped, state, side, stance
        self._now, self._wanted, self._planned = map(self._stance.offset_to, (now, wanted, planned))

    def landing_in(self, seconds: float) -> tuple[complex, complex]:
        """The centre of pressure from the middle of the stance sole, and the landing in the world."""
        pressure, _, landing = self._step(seconds)
        return pressure, self._stance.moved(landing).point

    def best_duration(self, progress: float) -> float:
        """Of the whole swing, of which that share is done. It is the usual one, or less for as long as that helps."""
        biped, state, stance = self._biped, self._state, self._stance
        speed = complex(*state.jacobian[6 * self._side :][:2].dot(state.velocity).tolist()) * cmath.rect(
            1, -stance.heading
        )
        foot = stance.offset_to(state.feet[self._side].point)

        def cost(pace: float) -> float:
            seconds = pace * biped.swing_time * (1 - progress)
            _, needed, landing = self._step(seconds)
            # A cubic that ends at rest gets a t^2 / 6 from where the foot would coast to.
            coasted, farthest = foot + speed * seconds / 2, _SIDEWAYS * seconds**2 / 6 + _NEAR_ENOUGH * biped.leg
            way = landing - coasted
            landing = coasted + way * farthest / max(math.hypot(way.real * _SIDEWAYS / _FORWARD, way.imag), farthest)
            moved, short = abs(landing - self._planned) / biped.leg, abs(needed - landing) / biped.leg
            haste, skid = (
                (1 - progress) * (1 - pace),
                max(abs(speed.real) / _BRAKING - seconds, 0) / biped.time_constant,
            )
            return moved**2 + _SHORT_COST * short**2 + _HASTE_COST * haste**2 + _SKID_COST * skid**2

        best, least = 1.0, math.inf
        for pace in _PACES:
            if (each := cost(pace)) >= least:
                break
            best, least = pace, each
        return best * biped.swing_time

    def _step(self, seconds: float) -> tuple[complex, complex, complex]:
        """For this time until the landing: the centre of pressure, the step needed, and the nearest in reach."""
        biped, outward = self._biped, OUTWARD[self._side]
        growth = math.expm1(self._state.frequency * (seconds + biped.transfer_time / 2))
        unaided = self._now * (growth + 1) - self._wanted
        pressure = within(unaided * (growth / (growth * growth + 1)), biped.half_sole)
        needed = self._planned + unaided - pressure * growth
        landing = complex(needed.real, outward * max(outward * needed.imag, biped.narrowest))
        return pressure, needed, landing * (biped.reach / max(abs(landing), biped.reach))
