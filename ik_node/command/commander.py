"""From the solver's reference to what the motors are told. It reads no clock: time is passed in."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ik_node.command.imitation import Imitation
from ik_node.command.limiter import HandRates, JointLimiter
from ik_node.command.reference import Reference
from ik_node.command.servos import Servos
from ik_node.command.stabiliser import Stabiliser
from ik_node.command.walking.walker import Walker
from ik_node.command.watchdog import Measured
from ik_node.config.profile import Legs, Profile
from ik_node.control import Control, Engagement, Phase
from ik_node.errors import ModelError, SettingsError
from ik_node.geometry.rotations import Array
from ik_node.geometry.smoothing import finite, smoothstep
from ik_node.model.commanded import commanded_joints, commands_legs
from ik_node.model.hands import hand_sites, palm_sites
from ik_node.motion.feet.biped import Biped
from ik_node.outcome import GaitState

LONGEST_TICK = 0.25  # seconds; a longer one means that the clock has jumped, or that we were not running
_NO_LEAP = 0.02  # seconds' worth of motion that one command may hold, at any rate
_LONGEST_GUESS = 0.035  # seconds for which a reference's motion is extrapolated while the next is awaited
_BLEND_SPEED = 0.5  # rad/s, on average
_SLOWEST_WALKING = 200  # commands a second
_CAREFUL_WALK = 0.4  # m/s, at which a robot still keeps its feet on a floor with a friction of 0.4
_JOLT = 0.5  # m/s that footfalls and lagging servos add to a walking robot's hands, beyond what is commanded
_WALK_SHARE = 0.65  # of the hands' speed that the walk's mean may use up. A stride's sway and surge take the rest.


@dataclass(frozen=True)
class Command:
    """Arrays are in the order of `joint_names`, in radians or metres."""

    joint_names: Sequence[str]
    positions: Array
    velocities: Array
    planned: Array  # the reference, within the limits. A loaded servo is told more, as it sags.
    expected: Array  # where the joints should be now: as planned, or for legs that walk, where the gait wants them
    engagement: int  # the number of the one that it belongs to
    has_blended: bool  # the offset from the pose in which it was engaged is gone
    gait: GaitState | None = None  # of a robot that walks
    is_braking: bool = False  # in a hold
    channels: Mapping[str, float] = field(default_factory=dict)  # for a learned controller: the pelvis and the neck

    def by_name(self) -> dict[str, float]:
        """The joints' positions, and then the channels."""
        return {**dict(zip(self.joint_names, self.positions.tolist(), strict=True)), **self.channels}


class Commander:
    """Follows the reference within every limit while the phase is an engaged one, and brakes when it is not."""

    def __init__(self, profile: Profile) -> None:
        model, settings = profile.model, profile.settings
        if settings.profile == "avatar":
            raise SettingsError(
                "commands need `profile: robot` or `policy`: an avatar keeps neither balance nor speed limits"
            )
        if model.assumed_speed:
            raise SettingsError("an MJCF states no joint speeds, and a guess must not drive motors: set model.speed")
        if (has_legs := commands_legs(model, settings.command)) != model.floating:
            needs = "the legs needs a floating" if has_legs else "no legs needs a fixed"
            raise SettingsError(f"commanding {needs} base")
        if (missing := model.tree.description.missing_collision_meshes) and not settings.command.simulated:
            raise ModelError(
                f"the collision mesh {missing[0]} was not found, so commands could not keep the robot clear of itself:"
                " install it, or put a plain shape in its place"
            )
        if profile.legs is Legs.STEPPING:
            raise SettingsError("balance.steps are the solver's, and would topple a real robot: set command.steps")
        walks = profile.legs is Legs.WALKING
        self._model = model
        self._settings = settings.command
        limits = model.limits
        self.joints = joints = commanded_joints(model, settings.command)
        self.joint_names = [model.joint_names[joint] for joint in joints]
        self._servos = Servos(model, joints, settings.command, walks) if profile.legs.balances else None
        self._stabiliser = Stabiliser(model, self._servos) if self._servos else None
        hand_speed = settings.hand_speed - min(_JOLT, settings.hand_speed / 2) * walks
        usual_speed = math.inf if settings.command.simulated else _CAREFUL_WALK
        walk_speed = min(settings.command.walk_speed or usual_speed, _WALK_SHARE * hand_speed)
        self._biped = Biped(model, walk_speed) if walks else None
        if self._biped and (settings.command.message == "trajectory" or settings.command.period > 1 / _SLOWEST_WALKING):
            raise SettingsError(f"walking needs a command.rate of {_SLOWEST_WALKING} or more, and no trajectories")
        self._walker: Walker | None = None
        self._is_leg = self._biped.is_leg[joints] if self._biped else np.zeros(len(joints), bool)
        self._indices = np.array(joints)
        sites = hand_sites(model) + (palm_sites(model) if self._biped else [])
        self._hands = HandRates(model, sites, joints, hand_speed)
        self._planned = JointLimiter(limits, (limits.lower, limits.upper), joints, self._hands)
        # The stabiliser's offset may pass a range that the settings narrow, but not the URDF's.
        self._output = JointLimiter(limits, limits.stated, joints) if self._servos else self._planned
        self._imitation = Imitation(model, profile.envelope, joints) if profile.envelope else None
        if self._imitation:
            self._planned.is_spared = self._imitation.is_leg
        self._engagement: Engagement | None = None
        self._gap: Array | None = None  # from the reference to the pose in which it was engaged
        self._now = -math.inf
        self._catch_up = 0.0
        self._blend_left = 0.0
        self._blend_time = 1.0

    def step(
        self, now: float, reference: Reference | None, control: Control, measured: Measured | None
    ) -> Command | None:
        """Call it on a steady tick, whether or not frames come. None means: send nothing.

        `measured` is the state of a robot whose legs are commanded, without the sensors that cannot be trusted.
        """
        dt, self._now = now - self._now, now
        if control.engagement is None:  # it may have been engaged before a simulator began again
            self._engagement = None
        if self._walker and (control.has_fallen or control.engagement is None):
            self._walk_with(None)
        if control.phase is Phase.IDLE or control.engagement is None or control.has_fallen:
            return None
        if control.engagement.number != (self._engagement and self._engagement.number):
            self._start(control.engagement)
        if not (reference and control.phase.is_engaged and reference.engagement == control.engagement.number):
            reference = None
        dt = dt if 0 <= dt <= LONGEST_TICK else self._settings.period
        # After a delay of d seconds the command catches up over 2 d, so that the joints do not jerk.
        self._catch_up = max(self._catch_up - dt / 2, 2 * max(dt, now - reference.time if reference else 0))
        if self._imitation and dt:
            self._imitate(self._imitation, reference, control.phase, dt)
        if dt := min(dt, max(2 * self._settings.period, _NO_LEAP)):
            if reference:
                self._follow(reference, dt)
            elif self._imitation:
                self._planned.follow(self._imitation.goal(self._planned.positions, self._planned.velocities)[0], dt)
            else:
                self._planned.brake(dt)
            if self._stabiliser:
                self._balance(reference, measured, dt)
        has_blended = self._gap is not None and self._blend_left <= 0
        planned, gait = self._planned.positions, self._walker.report() if self._walker else None
        expected = self._walker.pose[self._indices] if self._walker and gait else planned
        sent = self._output.positions.copy(), self._output.velocities.copy()  # a driver may convert them in place
        number, is_braking = control.engagement.number, not control.phase.is_engaged
        channels = self._imitation.channels if self._imitation else {}
        return Command(
            tuple(self.joint_names), *sent, planned, expected, number, has_blended, gait, is_braking, channels
        )

    def _start(self, engagement: Engagement) -> None:
        self._engagement = engagement
        self._gap = None
        start = np.array(engagement.positions)[self.joints]
        if not np.array_equal(start, self._planned.positions):  # or else it goes on from its own last command
            self._planned.start_at(start)
            self._output.start_at(np.where(self._is_leg, self._output.positions, start) if self._walker else start)
            if self._imitation:
                self._imitation.start_at(np.array(engagement.positions))

    def _walk_with(self, walker: Walker | None) -> None:
        """A walking leg's command carries its torque, which must change at once."""
        self._walker = walker
        self._hands.twist = np.zeros(6)
        self._output.leave_free(self._is_leg & bool(walker))

    def _balance(self, reference: Reference | None, measured: Measured | None, dt: float) -> None:
        assert self._stabiliser
        planned, output, joints = self._planned, self._output, self._indices
        if not self._walker:
            offsets = self._stabiliser.offsets(reference, measured.gyroscope if measured else None)[joints]
            output.follow(planned.positions + offsets, dt, planned.velocities)
        elif not measured:  # it cannot balance blind
            output.brake(dt)
        else:
            positions, velocities, sent = np.zeros((3, len(measured.positions)))
            positions[joints], velocities[joints], sent[joints] = (
                planned.positions,
                planned.velocities,
                output.positions,
            )
            targets = self._walker.step(measured, reference, positions, velocities, sent, dt)[joints]
            output.follow(targets, dt, np.where(self._is_leg, (targets - output.positions) / dt, planned.velocities))
            self._hands.fixed_body = 0
            self._hands.twist = self._walker.twist
            assert measured.velocities is not None
            self._hands.allow_for(finite(measured.velocities[joints]) - planned.velocities, dt)

    def _imitate(self, imitation: Imitation, reference: Reference | None, phase: Phase, dt: float) -> None:
        """Only a fresh reference moves the legs. On the way home, as in a hold, they stand."""
        if reference and phase is Phase.FOLLOWING and self._now - reference.time < LONGEST_TICK:
            imitation.follow(reference, self._settings.blend if self._gap is None else self._blend_left, dt)
        else:
            imitation.stand(self._planned.positions, dt)

    def _follow(self, reference: Reference, dt: float) -> None:
        self._hands.others = reference.positions
        if reference.planted and self._model.anatomy and self._stabiliser and not self._walker:
            self._hands.fixed_body = self._model.anatomy.legs[min(reference.planted)].end.body
        age, velocities = max(self._now - reference.time, 0), reference.velocities[self._indices]
        goal = reference.positions[self._indices] + velocities * min(age, _LONGEST_GUESS)
        if self._gap is None:
            has_own_feet = len(reference.planted) == 2 and not reference.has_foot_target
            if self._biped and self._servos and has_own_feet and not self._walker:
                self._walk_with(Walker(self._biped, self._servos, reference))
            self._gap = self._planned.positions - goal
            self._blend_left = self._blend_time = max(self._settings.blend, np.abs(self._gap).max() / _BLEND_SPEED)
        self._blend_left -= dt
        if self._blend_left > 0:
            goal += self._gap * smoothstep(self._blend_left / self._blend_time)
        if self._imitation:
            goal, velocities = self._imitation.goal(goal, velocities)
        self._planned.follow(goal, dt, velocities if age < _LONGEST_GUESS else 0.0, self._catch_up)
