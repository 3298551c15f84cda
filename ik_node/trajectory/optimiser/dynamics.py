"""The terms on accelerations: smoothness, and gravity in flight.

An acceleration's weight is 1 / w^2 times that of the position which it smooths. So it is a low-pass filter with no lag
and a corner at w, whatever the frame rate.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from ik_node.geometry.rotations import UP, Array
from ik_node.geometry.units import GRAVITY
from ik_node.trajectory.optimiser.least_squares import Differences
from ik_node.trajectory.optimiser.linearised import JOINTS, ROTATION, TRANSLATION, Linearised

_JOINT_CORNER = 2 * np.pi * 5.0  # rad/s. Nearly all of a person's motion is slower than 5 Hz.
_TURN_CORNER = 2 * np.pi * 3.0  # of the base, whose mass cannot turn so quickly
_PATH_CORNER = 2 * np.pi * 1.0  # of the base's departure from the person's path, which contacts would jolt
_FLIGHT = 20.0  # times the path's weight, so that the stances around a flight make up for it


def smoothness(now: Linearised, path: Array, rate: float, leg: float) -> Differences:
    """r = x'' for the joints and the base's rotation, and r = p'' - path'' for its position."""
    turns = Rotation.from_quat(now.motion.q[:, 3:7])
    errors, weights = np.zeros((len(now) - 2, now.coordinates.size)), np.zeros(now.coordinates.size)
    errors[:, TRANSLATION] = np.diff(now.motion.q[:, :3] - path, 2, axis=0)
    errors[:, ROTATION] = np.diff((turns[1:] * turns[:-1].inv()).as_rotvec(), axis=0)
    errors[:, JOINTS] = np.diff(now.joints, 2, axis=0)
    weights[TRANSLATION] = (rate / _PATH_CORNER) ** 2 / leg
    weights[ROTATION] = (rate / _TURN_CORNER) ** 2
    weights[JOINTS] = (rate / _JOINT_CORNER) ** 2
    return Differences(2, errors, weights)


def gravity(now: Linearised, is_flying: Array, rate: float, leg: float) -> Differences:
    """r = c'' + g z in flight, for the centre of mass c. A jump that is only scaled down would fall too slowly.

    The base alone is moved for it, which keeps the band narrow. The next iteration sees what the limbs have changed.
    """
    errors, weights = np.zeros((2, len(now) - 2, now.coordinates.size))
    errors[:, TRANSLATION] = flight_errors(now, rate) / rate**2
    weights[is_flying[1:-1], TRANSLATION] = _FLIGHT * (rate / _PATH_CORNER) ** 2 / leg
    return Differences(2, errors, weights)


def flight_errors(now: Linearised, rate: float) -> Array:
    """(frames - 2, 3): m/s2 by which the centre of mass is not in free fall."""
    return np.asarray(np.diff(now.motion.centre_of_mass, 2, axis=0) * rate**2 + GRAVITY * UP)
