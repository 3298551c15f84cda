"""Feels whether a robot's feet bear its weight, with no force sensor."""

import numpy as np
from scipy.linalg.lapack import dposv

from ik_node.command.servos import Servos
from ik_node.command.walking.estimator import State
from ik_node.geometry.rotations import Array, Vector
from ik_node.geometry.smoothing import clamp, decay_factor
from ik_node.geometry.units import GRAVITY
from ik_node.motion.feet.biped import Biped

_HALF_LIFE = 0.08  # seconds, which evens out a swinging leg's inertia
_LIFTED, _SET_DOWN = 0.7, 0.4  # shares of the weight. Servo gains that are 25% off pass for a share of 0.25.
_JOLT = 2.0  # the largest share that one tick counts for
_REGULARISATION = 1e-6 * np.eye(12)  # a straight knee feels no load


class LiftDetector:
    """The servos' sag gives their torques t, and those give the floor's wrenches f on the feet: J^T f = h - t.

    The accelerometer says what force holds the robot up in all. What the feet do not give, a gantry does.
    """

    def __init__(self, biped: Biped, servos: Servos) -> None:
        self._servos, self._mass = servos, biped.model.tree.mass
        self._joints, limits = np.array(biped.joints), biped.model.limits
        self._coupling = limits.coupling[:, np.searchsorted(limits.free, biped.joints)]
        self._carried = 0.0  # the share of the weight
        self.is_lifted = False

    def update(self, state: State, targets: Array, accelerometer: Vector | None, dt: float) -> None:
        """`targets` are those that the servos of all joints have now."""
        torques = self._servos.torques(self._joints, targets, state.positions, state.velocity[6:])
        jacobian = state.jacobian[:12, 6:].dot(self._coupling)
        loads = state.forces[6:].dot(self._coupling) - torques
        wrenches = dposv(jacobian.dot(jacobian.T) + _REGULARISATION, jacobian.dot(loads))[1]
        upward = GRAVITY if accelerometer is None else state.base.rotation[2].dot(accelerometer)
        carried = clamp(float(upward - (wrenches[2] + wrenches[8]) / self._mass) / GRAVITY, -_JOLT, _JOLT)
        self._carried = carried + (self._carried - carried) * decay_factor(_HALF_LIFE, dt)
        self.is_lifted = self._carried > (_SET_DOWN if self.is_lifted else _LIFTED)
