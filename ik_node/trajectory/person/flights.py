"""Finds when a person is in the air."""

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.geometry.units import GRAVITY
from ik_node.trajectory.person.contacts import NOISE_TIME, Contacts
from ik_node.trajectory.person.person import Person
from ik_node.trajectory.series import derivative, runs, smoothed

_FALLING = 0.5 * GRAVITY  # m/s2. Someone who hangs, or is lifted or lowered, falls by less.
_CLEAR = 0.01  # metres above the floor
_LEAST_FLIGHT = 0.07  # seconds


def find_flights(person: Person, contacts: Contacts) -> Array:
    """For each frame, whether no part touches anything, and the centre of mass falls.

    Its estimate wavers as the limbs swing. So a flight lasts from the first frame that falls to the last, if it falls
    on average between them.
    """
    heights = smoothed(person.centre_of_mass[:, 2], NOISE_TIME * person.rate)
    accelerations = derivative(derivative(heights, person.rate), person.rate)
    is_flying = np.zeros(len(person), bool)
    for free in runs(~contacts.touches.any(1) & (contacts.gaps.min(1) > _CLEAR)):
        falls = [
            slice(free.start + each.start, free.start + each.stop) for each in runs(accelerations[free] < -_FALLING)
        ]
        whole = slice(falls[0].start, falls[-1].stop) if falls else None
        for flight in [whole] if whole and accelerations[whole].mean() < -_FALLING else falls:
            is_flying[flight] = flight.stop - flight.start >= _LEAST_FLIGHT * person.rate
    return is_flying
