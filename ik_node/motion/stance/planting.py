"""Keeps an avatar's foot where it was put down, and carries it clear of the floor while it is lifted."""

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
from ik_node.motion.stance.lock import FootLock

_GRIP_TIME, _RELEASE_TIME = 0.19, 0.16  # seconds
_TRACKED_TIME = 0.075  # seconds for both; a tracked contact is surer
_CLEARANCE_HALF_LIFE = 0.025
_BANDWIDTH = (13.5, 60.0)  # rad/s at which a free foot goes where it is wanted: estimated, and tracked
_TWIST, _TWIST_HALF_LIFE = 2.2, 0.06  # radians that a planted foot can lag behind as it pivots; seconds to catch up
_FLAT_TILT = (0.45, 0.05)  # radians; a planted foot tilted more than the first rolls, and under the second lies flat
_HIGHEST_HEEL = 0.6  # radians
# These are in leg lengths.
_CLEARANCE, _CLEARING_SPEED = 0.026, 0.35  # of a foot that moves this far in a second
_SWINGING = (0.3, 0.8)  # a tracked foot this fast is in the air, though a longer or scaled one would scuff the floor
_SOFTNESS = 0.07  # over which a leg in the air eases straight
_TRACKED_STRAIN = (0.02, 0.05)  # over which a tracked foot starts to slide after its tracker
_NEAR_FLOOR = (0.06, 0.03)  # a tracked foot that rests any higher is on something else


class PlantedFoot:
    """One foot's grip on the floor, its height and its twist. A `FootLock` holds it in place."""

    def __init__(self, sole: Sole, leg: float) -> None:
        self._outline = sole.outline
        self._leg = leg
        self.ball = np.array([sole.outline[:, 0].max(), sole.centre[1], -sole.depth])
        self.ahead = float(sole.centre[0])  # metres from the ankle to the sole's centre
        self.ankle = 0j  # on the floor, as x + iy
        self.centre = 0j  # of the sole
        self.lift = 0.0  # metres that the sole keeps from the floor while it moves
        self.twist = 0.0  # radians from the heading that is wanted to its own
        self.grip = 0.0  # from 0, free, to 1
        self._lock = FootLock(leg)
        self._last_heading = math.nan
        self._clearance = 0.0

    @property
    def is_started(self) -> bool:
        """Whether it has a place yet."""
        return not math.isnan(self._last_heading)

    @property
    def is_planted(self) -> bool:
        """Whether the foot is locked to the floor."""
        return self.grip > 0.9

    @property
    def stray(self) -> float:
        """Metres from where it is wanted."""
        return abs(self._lock.offset)

    @property
    def velocity(self) -> complex:
        """In m/s over the floor."""
        return self._lock.velocity

    def update(self, wanted: Pose, is_down: bool, tracked: float, dt: float) -> Pose:
        """Gives the ankle in the world. `tracked` is from 0 to 1."""
        seconds = _GRIP_TIME if is_down else _RELEASE_TIME
        self.grip = move_toward(self.grip, is_down, dt / (seconds + tracked * (_TRACKED_TIME - seconds)))
        if not self.is_started:
            self.grip = float(is_down)
            self._last_heading = heading(wanted.rotation)
        grip = smoothstep(self.grip)
        rotation = self._held_rotation(wanted.rotation, grip * (1 - tracked), dt)
        ankle_x, ankle_y, ankle_z = wanted.position.tolist()
        corners = [(ankle_x + x, ankle_y + y, ankle_z + z) for x, y, z in self._outline.dot(rotation.T).tolist()]
        freedom = 1 - grip * (1 - tracked * smoothstep(abs(self._lock.offset) / self._leg, *_TRACKED_STRAIN))
        self._lock.update(corners, freedom, _BANDWIDTH[0] + tracked * (_BANDWIDTH[1] - _BANDWIDTH[0]), dt)
        offset, lowest = self._lock.offset, min([z for _, _, z in corners])
        rise = lowest / self._leg
        self.ankle = complex(ankle_x, ankle_y) + offset
        self.centre = sum([complex(x, y) for x, y, _ in corners]) / len(corners) + offset

        speed = abs(self._lock.velocity) / self._leg
        clearance = _CLEARANCE * (
            math.tanh(speed / _CLEARING_SPEED) * (1 - tracked) + smoothstep(speed, *_SWINGING) * tracked
        )
        self._clearance = clearance + (self._clearance - clearance) * decay_factor(_CLEARANCE_HALF_LIFE, dt)
        grounded = grip * (1 - tracked + tracked * smoothstep(rise, *_NEAR_FLOOR))
        self.lift = self._clearance * self._leg
        height = math.hypot(max(rise, 0.0) * (1 - grounded) * self._leg, self.lift)
        return Pose(np.array((self.ankle.real, self.ankle.imag, ankle_z + height - lowest)), rotation)

    def within_reach(self, ankle: Pose, hip: Vector, planted_softness: float) -> Pose:
        """Keeps the knee from snapping straight: the heel rises first, and then the whole foot."""
        distance = length(hip - ankle.position)
        softness = _SOFTNESS + smoothstep(self.grip) * (planted_softness - _SOFTNESS)
        reach = soft_reach(distance, self._leg, softness)
        if reach == distance:
            return ankle
        pitch = _HIGHEST_HEEL * math.tanh((distance - reach) / (_HIGHEST_HEEL * max(float(self.ball[0]), 0.01)))
        rotation = ankle.rotation.dot(from_rotation_vector(LEFT * pitch))
        position = ankle.position + (ankle.rotation - rotation).dot(self.ball)
        return Pose(hip + clamp_length(position - hip, reach + 0.3 * (self._leg - reach)), rotation)

    def _held_rotation(self, wanted: Rotation, grip: float, dt: float) -> Rotation:
        facing = heading(wanted)
        turned, self._last_heading = wrap_angle(facing - self._last_heading), facing
        stiffness = 1 - (self.twist / _TWIST) ** 4 if turned * self.twist < 0 else 1
        twist = self.twist * decay_factor(_TWIST_HALF_LIFE, dt * (1 - grip)) - grip * stiffness * turned
        self.twist = clamp(twist, -_TWIST, _TWIST)
        x, y, z = wanted[:, 2].tolist()
        tilt = math.acos(clamp(z, -1, 1))
        if flat := grip * smoothstep(tilt, *_FLAT_TILT):  # about a level axis, so the heading stays as it is
            share = flat * tilt / (math.hypot(x, y) or 1)
            wanted = from_rotation_vector(np.array((y * share, -x * share, 0.0))).dot(wanted)
        return np.asarray(from_heading(self.twist).dot(wanted))
