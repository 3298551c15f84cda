"""One tick of dynamic walking: estimate, plan, and work out what the servos are told."""

import numpy as np

from ik_node.command.reference import Reference
from ik_node.command.servos import Servos
from ik_node.command.walking.estimator import State, StateEstimator
from ik_node.command.walking.gait import Gait, MovingGoal, Stage
from ik_node.command.walking.intent import GoalFilter, posture_of
from ik_node.command.walking.inverse_dynamics import InverseDynamics
from ik_node.command.walking.lifting import LiftDetector
from ik_node.command.walking.pelvis import PelvisMotion
from ik_node.command.walking.swing import Swing
from ik_node.command.watchdog import Measured
from ik_node.geometry.place import Place
from ik_node.geometry.rotations import Array
from ik_node.geometry.smoothing import clip, decay_factor
from ik_node.motion.feet.biped import Biped
from ik_node.outcome import GaitState

_LEFT_BEHIND = 0.8  # leg lengths from its goal, at which a robot gives up a crouch in order to follow
_LARGEST_ERROR = 0.3  # radians of a leg joint that a servo is asked to make up at once
_POSTURE_PERIOD = 0.025  # seconds between looks at the reference's legs, whose motion is smooth
_JERK_HALF_LIFE = 0.012  # seconds, of the accelerations of the joints above the legs
_LONGEST_STOP = 3.0  # seconds of steps without the IMU. By then it stands, or has fallen and cannot tell.
_AT_STOP = 0.002  # radians
_STILLING_SPEED = 1.0  # rad/s, at which legs that have nothing to stand on go to their standing pose


class Walker:
    """Balances from the first tick, whatever it is asked. The joints above the legs move as they are told."""

    def __init__(self, biped: Biped, servos: Servos, reference: Reference) -> None:
        """Its odometry begins where this `reference` stands."""
        self._biped = biped
        self._servos = servos
        self._reference = reference
        self._kinematics = biped.model.kinematics(reference.configuration)
        self._posture = self._wanted = posture_of(biped, reference, self._kinematics)
        self._estimator = StateEstimator(biped, self._posture.place)
        self._gait = Gait(biped)
        self._dynamics = InverseDynamics(biped)
        self._goal: GoalFilter | None = None
        self._pelvis: PelvisMotion | None = None
        self._swing: Swing | None = None
        self._state: State | None = None
        self._others = np.zeros((6 + len(biped.model.joint_names), 3))
        self._is_leg = biped.is_leg
        self._is_other = 1.0 * ~biped.is_leg
        self._ankles = [joint for leg in biped.anatomy.legs for joint in leg.end_joints if joint in biped.joints]
        self._lift = LiftDetector(biped, servos)
        self._blind_for = 0.0  # seconds
        self.pose = reference.positions  # where the joints should be, at the last step

    def step(
        self, measured: Measured, reference: Reference | None, planned: Array, velocities: Array, sent: Array, dt: float
    ) -> Array:
        """The servos' targets, which last were `sent`. Without a `reference` it comes to a stand.

        Arrays are over all joints.
        """
        gait = self._gait
        is_settled = gait.stage is Stage.STAND and gait.progress > 1
        self._state = state = self._estimator.update(measured, gait.loading.shares, is_settled, dt)
        self._lift.update(state, sent, measured.accelerometer, dt)
        self._blind_for = 0.0 if state.has_imu else self._blind_for + dt * (gait.stage is not Stage.STAND)
        if self._lift.is_lifted or self._blind_for > _LONGEST_STOP:
            return self._keep_still(state, planned, dt)
        pelvis = self._pelvis = self._pelvis or PelvisMotion(self._biped, state)
        goal = self._follow(reference, dt)
        _, height, lean, centre = self._wanted if reference else self._posture
        # Near by, a crouch is worth more than a step. Further off it gives way.
        lead = abs(goal.place.point - state.feet[0].midway(state.feet[1]).point) if goal else 0.0
        is_left_behind = lead > _LEFT_BEHIND * self._biped.leg
        may_set_off = is_settled and (is_left_behind or pelvis.has_room(height, lean)) and pelvis.is_ready(state)
        gait.update(state, goal, centre, may_set_off, self._presses(sent), dt)

        swing, feet, landings = {}, list(state.feet), [ankle.position for ankle in state.ankles]
        self._swing = self._swing or Swing(self._biped, gait.side, state) if gait.stage is Stage.SWING else None
        if self._swing:
            swing[gait.side] = self._swing.task(state, gait.footsteps[0], gait.progress, gait.duration, dt)
            feet = [self._swing.place, Place(0j, gait.stance_heading)]
            landings[gait.side] = self._swing.landing
            if self._swing.has_landed:
                gait.land()
        is_walking, facing = is_left_behind or gait.stage is not Stage.STAND, feet[0].midway(feet[1]).heading
        trunk = pelvis.task(state, height, lean, facing, landings if is_walking else None, dt)

        motion = self._dynamics.solve(state, swing, trunk, self._other_joints(velocities, dt), gait.loading)
        legs = state.positions + clip(motion.errors, -_LARGEST_ERROR, _LARGEST_ERROR)
        positions = np.where(self._is_leg, legs, planned)
        self.pose = np.where(self._is_leg, state.positions + motion.errors, planned)
        return self._servos.targets(positions, motion.velocities * self._is_leg, motion.torques)

    def _presses(self, sent: Array) -> bool:
        """An ankle whose target is at the end of its range gives too little torque, which would pass for a load."""
        lower, upper = self._biped.model.limits.stated
        return bool(((lower + _AT_STOP < sent) & (sent < upper - _AT_STOP))[self._ankles].all())

    def _keep_still(self, state: State, planned: Array, dt: float) -> Array:
        """The legs go to the reference's standing pose. Balancing starts afresh when they bear weight again."""
        if self._pelvis:
            self._gait = Gait(self._biped)
            self.pose = state.positions
            self._pelvis = self._swing = self._goal = None
        most = _STILLING_SPEED * dt
        self.pose = np.where(self._is_leg, self.pose + clip(planned - self.pose, -most, most), planned)
        return self.pose

    @property
    def twist(self) -> Array:
        """The base's linear and angular velocity in its own frame, at the last step."""
        return self._state.velocity[:6] if self._state else np.zeros(6)

    def report(self) -> GaitState | None:
        """Of the last step, if there has been one."""
        if (state := self._state) is None:
            return None
        gait = self._gait
        sides = [side for side in (0, 1) if gait.stage is not Stage.SWING or side != gait.side]
        steps = tuple(((gait.side + index) % 2, step) for index, step in enumerate(gait.footsteps))
        balance = gait.capture_point, state.floor, gait.is_stumbling, self._lift.is_lifted, tuple(self.twist.tolist())
        return GaitState(state.base, tuple(state.ankles), tuple(sides), steps, *balance)

    def _follow(self, reference: Reference | None, dt: float) -> MovingGoal | None:
        """Takes the reference's posture, and gives the goal, if there is one."""
        since = reference.time - self._reference.time if reference else 0.0
        if reference and abs(since) > _POSTURE_PERIOD and len(reference.planted) == 2:
            posture = posture_of(self._biped, reference, self._kinematics)
            goes_on = since > 0 and reference.engagement == self._reference.engagement
            self._wanted = posture.ahead(self._posture, since, self._biped.time_constant) if goes_on else posture
            self._reference = reference
            self._posture = posture
        if not (reference and reference.destination):
            self._goal = None
            return None
        self._goal = self._goal or GoalFilter(self._biped, reference.destination)
        return self._goal.update(reference.destination, reference.leeway, dt)

    def _other_joints(self, velocities: Array, dt: float) -> Array:
        """Their velocities, and their accelerations as a smoothed difference of those."""
        others, velocities = self._others[6:], velocities * self._is_other
        kept = decay_factor(_JERK_HALF_LIFE, dt)
        others[:, 1], others[:, 2] = velocities, others.dot((0, (kept - 1) / dt, kept)) + velocities * ((1 - kept) / dt)
        return self._others
