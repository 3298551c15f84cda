"""A walking robot's state, from its encoders and its IMU."""

import math
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from ik_node.command.watchdog import Measured
from ik_node.geometry.place import Place
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import (
    IDENTITY,
    UP,
    Array,
    Rotation,
    Vector,
    from_heading,
    from_rotation_vector,
    heading,
    swing,
    unit,
    wrap_angle,
)
from ik_node.geometry.smoothing import clamp, decay_factor, finite
from ik_node.geometry.units import GRAVITY
from ik_node.model.kinematics import Configuration
from ik_node.motion.feet.biped import Biped

# These are half-lives in seconds.
_NOISE = 0.004  # of the joints' and the gyroscope's speeds
_SLIP = 0.25  # for so long the accelerometer is trusted over a foot, which may be slipping
_SLOPE, _BIAS = 0.4, 20.0  # of the floor's normal, and of what is known of the gyroscope's bias

_LARGEST_BIAS = 0.02  # rad/s
_GRAVITY = -GRAVITY * UP


class State(NamedTuple):
    """In the frame of the odometry. Points on the floor are x + iy."""

    base: Pose
    positions: Array  # of the joints
    velocity: Array  # the base's twist in its own frame, and then the joints' speeds
    ankles: list[Pose]
    pelvis: Pose
    jacobian: Array  # (18, n): the linear and angular velocities of the two ankles and the pelvis
    bias: Array  # (18,): their accelerations while `velocity` stays the same
    inertia: Array  # M, and
    forces: Array  # h, in M a + h = torques + contact forces
    feet: list[Place]  # the middles of the soles
    floor: float  # its height under the feet that bear weight
    normal: Vector  # of the floor
    frequency: float  # of the inverted pendulum, sqrt(g / height)
    capture_point: complex
    has_imu: bool  # or else it takes the feet that bear weight to be flat, and cannot feel itself tip over


class StateEstimator:
    """Odometry from the feet that bear weight, tilt from the IMU, and velocity from both.

    The feet stand in for whatever the IMU does not give, which is enough to come to a stand.
    """

    def __init__(self, biped: Biped, start: Place) -> None:
        """The odometry begins with the middle of the ankles at `start`."""
        self._biped, self._start, model = biped, start, biped.model
        self._sites = [*(leg.end for leg in biped.anatomy.legs), biped.anatomy.pelvis]
        self._kinematics, self._data = model.kinematics(model.neutral()), model.tree.pinocchio.createData()
        self._last: State | None = None
        self._imu_velocity = np.zeros(3)
        self._standing_heading: float | None = None
        self._drifted, self._stood = 0.0, 0.5  # radians in seconds. It starts as if it had seen no drift for a moment.

    def update(self, measured: Measured, shares: list[float], is_standing: bool, dt: float) -> State:
        """`shares` are of the weight, by side."""
        biped, kinematics, last = self._biped, self._kinematics, self._last
        positions = finite(measured.positions)
        attitude = self._tilt_by_feet(positions, shares) if measured.attitude is None else measured.attitude
        rotation = self._orientation(attitude, positions, is_standing, dt)
        kinematics.update(Configuration.of(Pose(rotation=rotation), positions))
        sites = [kinematics.pose(site) for site in self._sites]
        jacobian = np.concatenate([kinematics.jacobian(site) for site in self._sites])
        velocity = self._velocity(measured, rotation, jacobian, shares, dt)
        inertia, forces, bias = self._dynamics(velocity)

        loaded = shares[0] * sites[0].position + shares[1] * sites[1].position
        anchors = last.ankles if last else [self._start.pose(biped.sole_depth)] * 2
        origin = shares[0] * anchors[0].position + shares[1] * anchors[1].position - loaded
        *ankles, pelvis = (Pose(site.position + origin, site.rotation) for site in sites)
        feet = [Place.below(ankle).moved(centre) for ankle, centre in zip(ankles, biped.sole_centres, strict=True)]
        normal = shares[0] * sites[0].rotation[:, 2] + shares[1] * sites[1].rotation[:, 2]
        if last:
            normal += (last.normal - normal) * decay_factor(_SLOPE, dt)

        # The capture point goes by the angular momentum about the floor, which no swing of a limb can change.
        (x, y, z), floor = kinematics.centre_of_mass().tolist(), float(loaded[2]) - biped.sole_depth
        below, height = complex(x, y), max(z - floor, biped.leg / 4)
        (forward, leftward, upward), (about_x, about_y, _) = (
            inertia[:6].dot(velocity).reshape(2, 3).dot(rotation.T).tolist()
        )
        momentum = complex(about_y, -about_x) + below * upward - floor * complex(forward, leftward)
        frequency = math.sqrt(GRAVITY / height)
        capture_point = below + complex(*origin.tolist()[:2]) + momentum / (biped.model.tree.mass * height * frequency)

        moving = Pose(origin, rotation), positions, velocity, ankles, pelvis, jacobian, bias, inertia, forces
        has_imu = measured.attitude is not None
        self._last = State(*moving, feet, floor + float(origin[2]), normal, frequency, capture_point, has_imu)
        return self._last

    def _tilt_by_feet(self, positions: Array, shares: list[float]) -> Rotation:
        """The base's orientation, but for its heading, if the soles that bear weight lie on the floor."""
        last = self._last
        rotation = last.base.rotation if last else IDENTITY
        self._kinematics.update(Configuration.of(Pose(rotation=rotation), positions))
        left, right = (self._kinematics.pose(site).rotation[:, 2] for site in self._sites[:2])
        return np.asarray(
            swing(unit(shares[0] * left + shares[1] * right), unit(last.normal) if last else UP) @ rotation
        )

    def _orientation(self, attitude: Rotation, positions: Array, is_standing: bool, dt: float) -> Rotation:
        """The IMU's tilt. The heading is the gyroscope's while it walks, and the feet's while it stands."""
        if (last := self._last) is None:
            self._kinematics.update(Configuration.of(Pose(rotation=attitude), positions))
            middle = Place.between(*map(self._kinematics.pose, self._sites[:2]))
            return np.asarray(from_heading(self._start.heading - middle.heading).dot(attitude))
        turned = last.base.rotation.dot(from_rotation_vector(last.velocity[3:6] * dt))
        bias, facing = self._drifted / self._stood, last.feet[0].midway(last.feet[1]).heading
        turn = heading(turned.dot(attitude.T)) - bias * dt
        if self._standing_heading is None or not is_standing:
            self._standing_heading = facing
        else:  # feet that stand do not turn, so whatever they seem to is the gyroscope's bias
            error, kept = wrap_angle(facing - self._standing_heading), decay_factor(_BIAS, dt)
            drift = clamp(
                kept * self._drifted + bias * dt + error, -_LARGEST_BIAS * self._stood, _LARGEST_BIAS * self._stood
            )
            turn, self._drifted, self._stood = turn - error, drift, kept * self._stood + dt
        return np.asarray(from_heading(turn).dot(attitude))

    def _velocity(
        self, measured: Measured, rotation: Rotation, jacobian: Array, shares: list[float], dt: float
    ) -> Array:
        """A complementary filter on the IMU's own velocity: its acceleration, against feet that stand still."""
        assert measured.velocities is not None
        model = self._biped.model
        imu = self._kinematics.jacobian(model.site(measured.imu_link or model.tree.base_link))
        speeds = finite(measured.velocities)
        if measured.gyroscope is None:
            turning = -(shares[0] * jacobian[3:6, 6:] + shares[1] * jacobian[9:12, 6:]).dot(speeds).dot(rotation)
        else:
            turning = measured.gyroscope - imu[3:, 6:].dot(speeds).dot(rotation)
        velocity = np.concatenate((np.zeros(3), turning, speeds))
        if self._last:
            velocity[3:] += (self._last.velocity[3:] - velocity[3:]) * decay_factor(_NOISE, dt)
        from_base = imu[:3].dot(velocity)
        by_feet = from_base - np.dot(shares, jacobian.dot(velocity).reshape(3, 6)[:2, :3])
        if measured.accelerometer is None:
            self._imu_velocity = by_feet
        else:
            by_imu = self._imu_velocity + (rotation.dot(measured.accelerometer) + _GRAVITY) * dt
            self._imu_velocity = by_feet + (by_imu - by_feet) * decay_factor(_SLIP, dt)
        velocity[:3] = (self._imu_velocity - from_base).dot(rotation)
        return velocity

    def _dynamics(self, velocity: Array) -> tuple[Array, Array, Array]:
        model, data, q = self._biped.model.tree.pinocchio, self._data, self._kinematics.configuration.q
        inertia, forces = pin.crba(model, data, q).copy(), pin.nonLinearEffects(model, data, q, velocity).copy()
        pin.forwardKinematics(model, data, q, velocity, 0 * velocity)
        bias = [
            pin.getFrameClassicalAcceleration(model, data, site.body, site.placement, pin.LOCAL_WORLD_ALIGNED).vector
            for site in self._sites
        ]
        return inertia, forces, np.concatenate(bias)
