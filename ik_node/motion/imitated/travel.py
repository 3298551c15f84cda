"""Where on the floor a body that is imitated has its weight, as it goes after the operator and the sticks."""

import cmath

from ik_node.geometry.place import Place
from ik_node.geometry.rotations import wrap_angle
from ik_node.geometry.smoothing import clamp, decay_factor
from ik_node.model.envelope import Envelope

_ACCELERATIONS = 4.0, 12.0  # m/s2 and rad/s2, of a person who sets off briskly
_CATCH_UP = 0.1  # seconds in which a lag is made up
_FEED_FORWARD = 0.5  # of the operator's velocity. All of it would pass on the estimate's noise.
_LEASH = 0.3, 0.6  # leg lengths and radians of lag, beyond which the operator's lead is forgotten
_SLACK = 0.15, 0.6  # leg lengths and radians by which a person sways and twists without a step
_SLACK_HALF_LIFE = 1.5  # seconds, as one who stays there has moved after all
_BACKWARD, _SIDEWAYS, _PIVOTING = 0.5, 0.22, 0.5  # of the top speeds, for a plain walk, whose feet never cross
_PAST_FEET = 0.45, 0.6  # leg lengths and radians from between them, by which it may get ahead of its steps


class Travel:
    """Only the operator's motion counts, and not their place, so that whatever it cannot follow is simply left out."""

    def __init__(self, envelope: Envelope, leg: float, place: Place) -> None:
        self._envelope = envelope
        self._leg = leg
        self.place = place
        self.wanted = place
        self.velocity = 0j  # m/s in the world
        self.twist = 0.0  # radians by which the operator has turned further than `wanted`
        self._turning = 0.0
        self._sway = 0j  # metres by which they have moved further, in their world
        self._seen: Place | None = None
        self._before = place

    def ahead(self, seconds: float) -> Place:
        """Where it will be, if it goes on like this."""
        return Place(self.place.point + self.velocity * seconds, self.place.heading + self._turning * seconds)

    def lead(self, seen: Place | None, guessed: float, drive: tuple[float, ...], dt: float) -> None:
        """Moves `wanted` as the operator has moved, if they are `seen`, and by a velocity in its own frame.

        As far as their feet are `guessed`, from 0 to 1, a sway or a twist is taken for no more than that.
        """
        last, self._seen, self._before = self._seen, seen, self.wanted
        kept = decay_factor(_SLACK_HALF_LIFE, dt)
        if seen and last:
            sway = self._sway + seen.point - last.point
            twist = self.twist + wrap_angle(seen.heading - last.heading)
            self._sway = _capped(sway * kept, guessed * _SLACK[0] * self._leg)
            self.twist = _capped(twist * kept, guessed * _SLACK[1]).real
            shift = (sway - self._sway) * cmath.rect(1, self.twist - seen.heading)
            self.wanted = self.wanted.moved(shift, twist - self.twist)
        else:
            self._sway = 0j
            self.twist *= kept**4
        if drive:
            self.wanted = self.wanted.moved(complex(*drive[:2]) * dt, drive[2] * dt)

    def advance(self, share: float, feet: Place | None, dt: float) -> bool:
        """Goes after `wanted`, within that `share` of the envelope's speeds. Gives whether it has kept up.

        `feet` is the place between those that walk by themselves, which it must not leave behind.
        """
        place, wanted, before = self.place, self.wanted, self._before
        top, facing = share * self._envelope.speed, cmath.rect(1, place.heading)
        velocity = _FEED_FORWARD * (wanted.point - before.point) / dt + (before.point - place.point) / _CATCH_UP
        turning = _FEED_FORWARD * (wanted.heading - before.heading) / dt + (before.heading - place.heading) / _CATCH_UP
        velocity = _capped(velocity, top) / facing
        turning = _capped(turning, share * self._envelope.turning * (_PIVOTING if feet else 1)).real
        if feet:
            lead, reach = -place.offset_to(feet.point), _PAST_FEET[0] * self._leg
            forward = _within(max(velocity.real, -_BACKWARD * top), lead.real, reach)
            velocity = complex(forward, _within(_capped(velocity.imag, _SIDEWAYS * top).real, lead.imag, reach / 3))
            turning = _within(turning, wrap_angle(place.heading - feet.heading), _PAST_FEET[1])
        self.velocity += _capped(velocity * facing - self.velocity, _ACCELERATIONS[0] * dt)
        self._turning += _capped(turning - self._turning, _ACCELERATIONS[1] * dt).real
        self.place = place = self.ahead(dt)

        lead, turn, leash = wanted.point - place.point, wanted.heading - place.heading, _LEASH[0] * self._leg
        self.wanted = Place(place.point + _capped(lead, leash), place.heading + _capped(turn, _LEASH[1]).real)
        return abs(lead) <= leash and abs(turn) <= _LEASH[1]


def _within(speed: float, lead: float, most: float) -> float:
    """Slowed, so that a `lead` does not grow beyond `most` either way."""
    return clamp(speed, min(-most - lead, 0) / _CATCH_UP, max(most - lead, 0) / _CATCH_UP)


def _capped(value: complex, most: float) -> complex:
    return value if abs(value) <= most else value * (most / abs(value))
