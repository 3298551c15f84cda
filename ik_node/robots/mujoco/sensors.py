"""A simulated robot's encoders and IMU, with errors of the size that a humanoid's own have."""

import numpy as np

from ik_node.command.watchdog import Measured
from ik_node.geometry.rotations import from_rotation_vector
from ik_node.robots.mujoco.robot import SimulatedRobot

# The standard deviation of each reading.
_POSITION, _VELOCITY = 2e-4, 0.03  # of a joint: rad, and rad/s
_GYROSCOPE, _ACCELEROMETER = 0.005, 0.05  # rad/s, and m/s2
# Errors that stay.
_GYROSCOPE_BIAS, _ACCELEROMETER_BIAS = np.array([0.003, -0.003, 0.003]), np.array([0.03, 0.03, -0.03])
_TILT = np.array([0.004, -0.004, 0.0])  # radians, of the IMU's orientation, whose heading also drifts
_SLIDING = 0.02  # metres that an error of a radian stands for, in a joint that slides


class Sensors:
    """Its noise is seeded, so that a run can be repeated."""

    def __init__(self, robot: SimulatedRobot, noise: float) -> None:
        """`noise` scales every error."""
        slides = [joint.kind == "prismatic" for joint in robot.model.tree.joints]
        self._robot, self._random, self._noise = robot, np.random.default_rng(0), noise
        self._joint_errors = np.outer([_POSITION, _VELOCITY], np.where(slides, _SLIDING, 1)) * noise
        self._last = robot.time, robot.true_twist()[:3]

    def read(self, now: float) -> Measured:
        """Call it once in each tick: the accelerometer gives the mean since the last."""
        robot, noise = self._robot, self._noise
        rotation, twist = robot.true_base().rotation, robot.true_twist()
        (then, before), self._last = self._last, (robot.time, twist[:3])
        force = ((twist[:3] - before) / max(robot.time - then, 1e-9) - robot.gravity).dot(rotation)
        positions, velocities = robot.joints() + self._joint_errors * self._random.normal(size=self._joint_errors.shape)
        turning, shaking = self._random.normal(size=(2, 3))
        gyroscope = twist[3:] + noise * (_GYROSCOPE_BIAS + _GYROSCOPE * turning)
        accelerometer = force + noise * (_ACCELEROMETER_BIAS + _ACCELEROMETER * shaking)
        drift = from_rotation_vector(np.array([0, 0, noise * _GYROSCOPE_BIAS[2] * robot.time]))
        attitude = drift.dot(rotation).dot(from_rotation_vector(noise * _TILT))
        return Measured(now, positions, gyroscope, now, attitude, velocities, accelerometer)
