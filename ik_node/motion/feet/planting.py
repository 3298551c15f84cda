"""Keeps an avatar's feet where they were put down, and steps when the body has left them behind."""

import math

import numpy as np

from ik_node.chains.two_bone import soft_reach
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import (
    LEFT,
    Rotation,
    Vector,
    clamp_length,
    from_heading,
    from_rotation_vector,
    heading,
    length,
    wrap_angle,
)
from ik_node.geometry.smoothing import clamp, decay_factor, move_toward, smoothstep
from ik_node.model.soles import Sole
from ik_node.motion.feet.lock import FootLock

_GRIP_TIME, _RELEASE_TIME = 0.18, 0.2  # seconds
_TRACKED_HASTE = 1.5  # a tracked contact is surer, so it grips and lets go this much sooner
_CLEARANCE_HALF_LIFE = 0.025
_PATIENCE = 1.5  # seconds for which an awkward stance is put up with
_STEP_TIME = 0.35
_BANDWIDTH = (15, 60.0)  # rad/s at which a free foot goes where it is wanted: estimated, and tracked
_TWIST, _TWIST_HALF_LIFE = 0.7, 0.06  # radians that a planted foot lags behind before it pivots
_STEP_TWIST = 0.4  # and before it steps
_FLAT_TILT = (
    0.45,
    0.05,
)  # radians; a planted foot tilted more than the first rolls, and less than the second lies flat
_HIGHEST_HEEL = 0.6  # radians
# These are in leg lengths.
_CLEARANCE, _CLEARING_SPEED = 0.026, 0.35  # of a foot that moves this far in a second
_SWINGING = (0.3, 0.8)  # a tracked foot this fast is in the air, though a longer or scaled one would scuff the floor
_STEP_HEIGHT = 0.02
_SOFTNESS = 0.07  # over which a leg in the air eases straight
_IDLE = 0.12  # an estimate nearer than this is no reason to lift a foot
_STRAIN, _BREAKING_STRAIN = 0.2, 0.35  # from where it is wanted: it steps in its turn, or at once
_AWKWARD = 0.11
_TRACKED_STRAIN = (0.02, 0.05)  # over which a tracked foot starts to slide after its tracker
_NEAR_FLOOR = (0.06, 0.03)  # a tracked foot that rests any higher is on something else


class PlantedFoot:
    """Decides when one foot grips the floor, and gives it its height and its twist. A `FootLock` holds it in place."""

    def __init__(self, sole: Sole, leg: float) -> None:
        self._outline = sole.outline
        self._leg = leg
        self.ball = np.array([sole.outline[:, 0].max(), sole.centre[1], -sole.depth])
        self.centre = 0j  # of the sole
        self.lift = 0.0  # metres that the sole keeps from the floor while it moves
        self._lock = FootLock(leg)
        self._last_heading = math.nan
        self._twist = self._grip = self._rise = self._clearance = self._awkward_for = 0.0
        self._holds = False
        self._step = 1.0  # how much of a corrective step is done

    @property
    def is_planted(self) -> bool:
        """Whether the foot is locked to the floor."""
        return self._grip > 0.9

    def update(self, wanted: Pose, contact: bool, tracked: float, may_step: bool, dt: float) -> Pose:
        """Gives the ankle in the world. `tracked` is from 0 to 1, and `may_step` says that the other foot stands."""
        self._decide(contact, tracked, may_step, dt)
        if math.isnan(self._last_heading):
            self._grip, self._last_heading = float(self._holds), heading(wanted.rotation)
        grip = smoothstep(self._grip)
        rotation = self._held_rotation(wanted.rotation, grip * (1 - tracked), dt)
        ankle_x, ankle_y, ankle_z = wanted.position.tolist()
        corners = [(ankle_x + x, ankle_y + y, ankle_z + z) for x, y, z in self._outline.dot(rotation.T).tolist()]
        freedom = 1 - grip * (1 - tracked * smoothstep(abs(self._lock.offset) / self._leg, *_TRACKED_STRAIN))
        self._lock.update(corners, freedom, _BANDWIDTH[0] + tracked * (_BANDWIDTH[1] - _BANDWIDTH[0]), dt)
        offset, lowest = self._lock.offset, min([z for _, _, z in corners])
        self._rise = lowest / self._leg
        self.centre = sum([complex(x, y) for x, y, _ in corners]) / len(corners) + offset

        speed = abs(self._lock.velocity) / self._leg
        clearance = _CLEARANCE * (
            math.tanh(speed / _CLEARING_SPEED) * (1 - tracked) + smoothstep(speed, *_SWINGING) * tracked
        )
        self._clearance = clearance + (self._clearance - clearance) * decay_factor(_CLEARANCE_HALF_LIFE, dt)
        grounded = grip * (1 - tracked + tracked * smoothstep(self._rise, *_NEAR_FLOOR))
        self.lift = (self._clearance + _STEP_HEIGHT * math.sin(math.pi * self._step) ** 2) * self._leg
        height = math.hypot(max(self._rise, 0.0) * (1 - grounded) * self._leg, self.lift)
        return Pose(np.array((ankle_x + offset.real, ankle_y + offset.imag, ankle_z + height - lowest)), rotation)

    def within_reach(self, ankle: Pose, hip: Vector, planted_softness: float) -> Pose:
        """Keeps the knee from snapping straight: the heel rises first, and then the whole foot."""
        distance = length(hip - ankle.position)
        softness = _SOFTNESS + smoothstep(self._grip) * (planted_softness - _SOFTNESS)
        reach = soft_reach(distance, self._leg, softness)
        if reach == distance:
            return ankle
        pitch = _HIGHEST_HEEL * math.tanh((distance - reach) / (_HIGHEST_HEEL * max(float(self.ball[0]), 0.01)))
        rotation = ankle.rotation.dot(from_rotation_vector(LEFT * pitch))
        position = ankle.position + (ankle.rotation - rotation).dot(self.ball)
        return Pose(hip + clamp_length(position - hip, reach + 0.3 * (self._leg - reach)), rotation)

    def _decide(self, contact: bool, tracked: float, may_step: bool, dt: float) -> None:
        strain = max(abs(self._lock.offset) / self._leg, _STRAIN * abs(self._twist) / _STEP_TWIST)
        self._step = min(1.0, self._step + dt / _STEP_TIME)
        if not tracked:
            contact = contact or (self._holds and strain + 2 * max(self._rise, 0) < _IDLE)
            self._awkward_for = self._awkward_for + dt if strain > _AWKWARD else 0.0
            bearable = _AWKWARD if self._awkward_for > _PATIENCE else _STRAIN
            if contact and self._step == 1 and strain > (bearable if may_step else _BREAKING_STRAIN):
                self._step = 0.0
        self._holds = contact and self._step > 0.65
        self._grip = move_toward(
            self._grip,
            self._holds,
            (1 + tracked * _TRACKED_HASTE) * dt / (_GRIP_TIME if self._holds else _RELEASE_TIME),
        )

    def _held_rotation(self, wanted: Rotation, grip: float, dt: float) -> Rotation:
        facing = heading(wanted)
        turned, self._last_heading = wrap_angle(facing - self._last_heading), facing
        stiffness = 1 - (self._twist / _TWIST) ** 2 if turned * self._twist < 0 else 1
        twist = self._twist * decay_factor(_TWIST_HALF_LIFE, dt * (1 - grip)) - grip * stiffness * turned
        self._twist = clamp(twist, -_TWIST, _TWIST)
        x, y, z = wanted[:, 2].tolist()
        tilt = math.acos(clamp(z, -1, 1))
        if flat := grip * smoothstep(tilt, *_FLAT_TILT):  # about a level axis, so the heading stays as it is
            share = flat * tilt / (math.hypot(x, y) or 1)
            wanted = from_rotation_vector(np.array((y * share, -x * share, 0.0))).dot(wanted)
        return np.asarray(from_heading(self._twist).dot(wanted))
