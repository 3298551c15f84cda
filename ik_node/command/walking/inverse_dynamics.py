"""From the motion of the feet and the pelvis, and the loading of the feet, to the joints' motion and torques."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from ik_node.command.walking.estimator import State
from ik_node.command.walking.pendulum import Loading
from ik_node.geometry.rotations import Array
from ik_node.geometry.smoothing import clamp
from ik_node.geometry.units import GRAVITY
from ik_node.motion.feet.biped import Biped

_DAMPING = 15.0  # per second, of a task's error in velocity; the servos give the stiffness
_FRICTION = 0.45  # that a sole is taken to have
# Weights. They count only where a knee is nearly straight, so that not all can be met.
_FOOT, _LOADED_FOOT, _BALANCE, _HEIGHT, _LEAN = 0.3, 3.0, 3.0, 1.0, 0.3
_LEAST_BEND, _KNEE_WEIGHT, _KNEE_RATE = 0.4, 0.3, 10.0  # radians; per radian short of that; per second
_REGULARISATION = 1e-6 * np.eye(18)
_TURN = np.eye(18)[:, 17:]


class JointMotion(NamedTuple):
    """Arrays over all joints."""

    errors: Array  # from where each is to where it should be
    velocities: Array
    torques: Array


class InverseDynamics:
    """The base and twelve leg joints have 18 tasks: both feet, the pelvis's height and orientation, and balance.

    Balance is that the floor has no tipping moment about the centre of pressure. With S taking that moment from the
    base's rows of the dynamics, it is S (M a + h) = 0. The other joints move as they are told, and are part of a.
    """

    def __init__(self, biped: Biped) -> None:
        self._biped, limits = biped, biped.model.limits
        coupling = limits.coupling[:, np.searchsorted(limits.free, biped.joints)]
        self._columns = np.zeros((6 + len(coupling), 18))
        self._columns[:6, :6], self._columns[6:, 6:] = np.eye(6), coupling
        self._joints, self._ankles = np.add(biped.joints, 6), [np.add(leg.end_joints, 6) for leg in biped.anatomy.legs]

    def solve(
        self, state: State, swing: dict[int, Array], pelvis: Array, others: Array, loading: Loading
    ) -> JointMotion:
        """Tasks and `others` have three columns: the error, the velocity and the acceleration.

        `swing` has the task of a foot that is in the air, by side. `others` has a row for each entry of a velocity.
        """
        biped, shares = self._biped, loading.shares
        (x, y, z), pressure = state.base.position.tolist(), loading.centre_of_pressure
        x, y, z = x - pressure.real, y - pressure.imag, z - state.floor
        to_floor = np.zeros((6, 6))  # from a wrench on the base to one about the centre of pressure
        to_floor[:3, :3] = to_floor[3:, 3:] = state.base.rotation
        to_floor[3:, :3] = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]).dot(state.base.rotation)

        tasks, actual = np.zeros((18, 3)), state.jacobian.dot(state.velocity)
        for first, task in (*((6 * side, task) for side, task in swing.items()), (14, pelvis)):
            rows = slice(first, first + len(task))
            tasks[rows] = task
            tasks[rows, 2] += _DAMPING * (task[:, 1] - actual[rows])
        tasks[:, 2] -= state.bias
        jacobian, tipping = state.jacobian.copy(), to_floor[3:5] / (biped.model.tree.mass * biped.leg)
        jacobian[12:14] = tipping.dot(state.inertia[:6])
        tasks[12:14, 1], tasks[12:14, 2] = jacobian[12:14].dot(state.velocity), -tipping.dot(state.forces[:6])
        motion = self._least_squares(state, jacobian, np.concatenate((tasks - jacobian.dot(others), _TURN), 1), shares)
        motion[:, :3] += others

        # A sole twists only so hard before it slips. The trunk's turning takes the rest.
        torques, turning = motion[:, 2:].T.dot(state.inertia)
        torques += state.forces
        twist, per_turn = float(to_floor[5].dot(torques[:6])), float(to_floor[5].dot(turning[:6]))
        lever = biped.half_sole.real + min(shares) * abs(loading.points[0] - loading.points[1])
        most = _FRICTION * GRAVITY * biped.model.tree.mass * lever
        excess = (twist - clamp(twist, -most, most)) / max(per_turn, 0.01 * biped.model.tree.mass * biped.leg**2)
        if excess:
            torques -= excess * turning

        force_x, force_y, force_z, _, _, twist = to_floor.dot(torques[:6]).tolist()
        for side in {0, 1} - swing.keys():
            arm, down = loading.points[side] - complex(*state.ankles[side].position.tolist()[:2]), biped.sole_depth
            tipping_moment = arm.imag * force_z + down * force_y, -arm.real * force_z - down * force_x
            wrench = force_x, force_y, force_z, *tipping_moment, twist + arm.real * force_y - arm.imag * force_x
            torques -= np.dot([shares[side] * each for each in wrench], state.jacobian[6 * side : 6 * side + 6])
            motion[self._ankles[side], 0] = 0  # an ankle on the floor gives its torque, and takes any slope
        torques[self._joints] = torques.dot(self._columns[:, 6:])
        return JointMotion(motion[6:, 0], motion[6:, 1], torques[6:])

    def _least_squares(self, state: State, jacobian: Array, wanted: Array, shares: list[float]) -> Array:
        """For each column of `wanted`. A knee that nears straight is bent again, and a foot without load gives way."""
        left, right = (_FOOT + _LOADED_FOOT * share for share in shares)
        weights = np.array([left] * 6 + [right] * 6 + [_BALANCE] * 2 + [_HEIGHT] + [_LEAN] * 3)
        own = jacobian.dot(self._columns)
        weighted = own.T * weights**2
        hessian, gradient = weighted.dot(own) + _REGULARISATION, weighted.dot(wanted)
        for leg in self._biped.anatomy.legs:
            if (short := _LEAST_BEND - (state.positions[leg.hinge] - leg.straight) * leg.flexion) > 0:
                knee, weight = self._columns[6 + leg.hinge], (_KNEE_WEIGHT * leg.length * short) ** 2
                hessian += weight * np.outer(knee, knee)
                gradient[:, :2] += np.outer(knee, [1, _KNEE_RATE]) * (weight * short * leg.flexion)
        return np.asarray(self._columns.dot(dposv(hessian, gradient)[1]))
