"""Keeps a robot that does not walk on its feet. It knows the reference, the servos' stiffness and the gyroscope."""

import numpy as np
import pinocchio as pin

from ik_node.command.reference import Reference
from ik_node.command.servos import Servos
from ik_node.geometry.rotations import LEVEL, UP, Array, Vector, clamp_length, cross
from ik_node.geometry.smoothing import clamp, decay_factor
from ik_node.geometry.units import GRAVITY
from ik_node.model.model import Model

_ANKLE_DAMPING = 0.1  # radians at a loaded ankle, per rad/s that the body turns other than it should
_MOST_SWAY, _SWAY_HALF_LIFE = 0.6, 0.03  # m/s2, and seconds
_MOST_DAMPING = 0.1  # radians


class Stabiliser:
    """Servos sag under load and then ring. So each is offset by its load, and the ankles damp the sway."""

    def __init__(self, model: Model, servos: Servos) -> None:
        assert model.anatomy
        self._model = model
        self._anatomy = model.anatomy
        self._stiffness = stiffness = servos.stiffness
        self._reference: Reference | None = None
        self._kinematics = model.kinematics(model.neutral())
        self._dynamics = model.tree.pinocchio.createData()
        self._sag = np.zeros(len(stiffness))
        self._ankles = np.zeros((len(stiffness), 3))  # from the error in angular velocity to each joint's offset
        self._angular_velocity = self._acceleration = np.zeros(3)
        self._last: tuple[int, float, Vector] | None = None  # the last reference's engagement, time and velocity

    def _set_reference(self, reference: Reference) -> None:
        kinematics = self._kinematics.at(reference.configuration)
        legs = self._anatomy.legs
        centre, mass = kinematics.centre_of_mass(), self._model.tree.mass
        acceleration = self._sway(reference)
        support = mass * (acceleration + UP * GRAVITY)
        centre = centre - acceleration * (centre[2] / GRAVITY)  # where the floor must push, to give that force
        middles = {side: ankle.apply(self._anatomy.soles[side].centre) for side, ankle in reference.planted.items()}
        shares = _load_shares(middles, centre)
        # Each foot presses at the same offset from its middle, so that together they press there.
        offset = (centre - sum(shares[side] * middle for side, middle in middles.items())) * LEVEL
        torques = np.array(
            pin.computeGeneralizedGravity(self._model.tree.pinocchio, self._dynamics, reference.configuration.q)
        )
        torques += mass * acceleration @ kinematics.centre_of_mass_jacobian()
        self._ankles[:] = 0
        for side, ankle in reference.planted.items():
            jacobian, force = kinematics.jacobian(legs[side].end), support * shares[side]
            torques -= force @ jacobian[:3] + cross(middles[side] + offset - ankle.position, force) @ jacobian[3:]
            joints = np.array(legs[side].end_joints, int)
            level_axes = jacobian[3:, joints + 6].T * LEVEL
            self._ankles[joints] = (
                _ANKLE_DAMPING * min(2 * shares[side], 1) * level_axes @ reference.configuration.base.rotation
            )
        self._sag = torques[6:] / self._stiffness
        self._angular_velocity = reference.velocity[3:6]

    def _sway(self, reference: Reference) -> Vector:
        """The level acceleration of the reference's centre of mass."""
        velocity = self._kinematics.centre_of_mass_jacobian() @ reference.velocity * LEVEL
        if self._last and self._last[0] == reference.engagement and (dt := reference.time - self._last[1]) > 0:
            now = clamp_length((velocity - self._last[2]) / dt, _MOST_SWAY)
            self._acceleration = now + (self._acceleration - now) * decay_factor(_SWAY_HALF_LIFE, dt)
        self._last = reference.engagement, reference.time, velocity
        return self._acceleration

    def offsets(self, reference: Reference | None, gyroscope: Vector | None) -> Array:
        """For all joints, in radians: torque / stiffness, plus the ankles' gain times the error in angular velocity.

        Without a `reference` the robot is holding the last one. `gyroscope` is in the base's frame, if it is known.
        """
        if reference and reference is not self._reference:
            self._set_reference(reference)
        self._reference, wanted = reference, self._angular_velocity if reference else 0.0
        damping = 0.0 if gyroscope is None else self._ankles @ (gyroscope - wanted)
        return np.asarray(self._sag + np.clip(damping, -_MOST_DAMPING, _MOST_DAMPING))


def _load_shares(middles: dict[int, Vector], centre: Vector) -> dict[int, float]:
    if len(middles) < 2:
        return dict.fromkeys(middles, 1.0)
    line = (middles[0] - middles[1])[:2]
    left = clamp(float((centre - middles[1])[:2] @ line / (line @ line + 1e-9)), 0, 1)
    return {0: left, 1: 1 - left}
