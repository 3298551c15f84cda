"""One tracker's life: filtered while it is good, coasting when it is not, and handed over to the estimate."""

import math
from enum import Enum
from typing import NamedTuple

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import (
    ORIGIN,
    Vector,
    clamp_length,
    distance,
    from_rotation_vector,
    length,
    to_rotation_vector,
)
from ik_node.geometry.smoothing import decay_factor, move_toward, smoothstep, spring
from ik_node.operator.tracking.filter import AdaptiveFilter

COAST = 0.3  # seconds for which a lost tracker still counts in full
_LATE = 0.06  # seconds without a sample that are only uneven timing
_ABSENT = 0.15  # seconds without a sample that no working source takes
_COAST_HALF_LIFE = 0.1  # of a lost tracker's velocity
_RETURN_HALF_LIFE = 0.1  # of the gap between where a tracker was thought to be and where it turns up
JUMP, _FASTEST = 0.2, 6.0  # metres, and m/s of the time unseen, that a tracker can be from its last good sample
_DEAD_STOP = 0.08  # m/s; nothing this fast comes to exactly the same pose twice
_CALM_BANDWIDTH = 13.7  # rad/s
_CALM_SHIFT, _CALM_TURN = 0.0016, 0.012  # metres and radians of error, beyond which the filter opens


class Handover(NamedTuple):
    """How a tracker gives way to the estimate, and takes over from it."""

    coast: float  # seconds for which a lost tracker still counts in full
    fade_out: float  # seconds
    fade_in: float
    return_speeds: tuple[float, float]  # m/s and rad/s at which the way to a tracker that was absent is covered


QUICK = Handover(COAST, 0.8, 0.5, (math.inf, math.inf))
# For motors. Commands hold when the coasting ends, so they never follow an estimated head or hand.
GENTLE = Handover(0.5, 3.0, 3.0, (0.3, 1.0))


class TrackerState(Enum):
    """Whether a tracker is being followed, or why not."""

    TRACKED = "tracked"
    LOST = "lost"
    FROZEN = "frozen"
    JUMPED = "jumped"
    PUT_DOWN = "put down"  # the headset is not being worn, so no tracker is followed
    UNCALIBRATED = "uncalibrated"  # it was not there in the T-pose, so it is ignored


class Tracker:
    """One device's pose in the world. A `trusted` one is passed on unfiltered."""

    def __init__(self, first: Pose, *, trusted: bool, fade_in: bool, handover: Handover = QUICK) -> None:
        self.pose = self._filtered = self._last_sample = first
        self.state = TrackerState.TRACKED
        self.unseen = 0.0  # seconds since the last good sample
        self._trusted = trusted
        self._handover = handover
        self._return_speeds = QUICK.return_speeds
        self._presence = 1e-6 if fade_in else 1.0
        self._linear = AdaptiveFilter(_CALM_BANDWIDTH, _CALM_SHIFT)
        self._angular = AdaptiveFilter(_CALM_BANDWIDTH, _CALM_TURN)
        self._gap: list[Vector] = []  # position, its rate, rotation and its rate, while blending back
        self._gap_is_jump = False
        self._last_good = first.position
        self._was_moving = False

    @property
    def weight(self) -> float:
        """How far the pose overrides the estimate, from 0 to 1."""
        return smoothstep(self._presence) if self._presence < 1 else 1.0

    @property
    def has_jumped(self) -> bool:
        """From a jump, as when a headset is recentred, until its pose has been blended to the new place."""
        return self.state is TrackerState.JUMPED or (self._gap_is_jump and bool(self._gap))

    def put_down(self, dt: float) -> None:
        """In place of `update`, while nobody wears it. It does not coast first."""
        self.unseen = max(self.unseen, self._handover.coast)
        self.update(None, dt)
        self.state = TrackerState.PUT_DOWN

    def catch_up(self) -> None:
        """End every blend, if it is being seen: the pose is the tracker's own from now on."""
        if self.unseen <= self._handover.coast:
            self._presence, self._gap = 1.0, []

    def update(self, sample: Pose | None, dt: float) -> None:
        """`sample` is None while the device gives no pose."""
        self.unseen += dt
        if not self._trusted:
            self._filter(sample, dt)
        elif sample is not None:
            if self._needs_slow_return():
                self._open_gap(self._filtered, sample)
            self._filtered = sample
            self.state = TrackerState.TRACKED
            self.unseen = 0.0
        self.pose = self._blended_back(dt) if self._gap else self._filtered
        if sample is None and self.unseen > _LATE:
            self.state = TrackerState.LOST
        if self.unseen > self._handover.coast:
            self._presence = move_toward(self._presence, 0, dt / self._handover.fade_out)
        elif self._presence < 1:
            self._presence = move_toward(self._presence, 1, dt / self._handover.fade_in)

    def _filter(self, sample: Pose | None, dt: float) -> None:
        linear, angular = self._linear, self._angular
        position = self._filtered.position + linear.travel(dt)
        rotation = from_rotation_vector(angular.travel(dt)).dot(self._filtered.rotation)
        if sample is None or not self._accepts(sample):
            fade = decay_factor(_COAST_HALF_LIFE, dt) if self.unseen > _LATE / 2 else 1.0
            linear.slow_down(fade)
            angular.slow_down(fade)
            self._filtered = Pose(position, rotation)
            return
        if self.state is TrackerState.TRACKED or (self.unseen <= _LATE and not self._needs_slow_return()):
            shift = linear.correction(sample.position - position, self.unseen)
            turn = angular.correction(to_rotation_vector(sample.rotation.dot(rotation.T)), self.unseen)
            self._filtered = Pose(position + shift, from_rotation_vector(turn).dot(rotation))
        else:
            self._open_gap(Pose(position, rotation), sample)
            self._filtered = sample
        self.state = TrackerState.TRACKED
        self.unseen = 0.0
        self._last_good = sample.position

    def _needs_slow_return(self) -> bool:
        was_away = self.state is TrackerState.JUMPED or (
            self.state is not TrackerState.TRACKED and self.unseen > _ABSENT
        )
        return was_away and self._handover is not QUICK

    def _open_gap(self, expected: Pose, sample: Pose) -> None:
        """Keep the pose where it was thought to be, as an offset from the sample that then decays."""
        self._gap_is_jump = self.has_jumped
        if not self._gap:
            self._gap, self._return_speeds = [ORIGIN] * 4, QUICK.return_speeds
        if self._needs_slow_return():
            self._return_speeds = self._handover.return_speeds
        shift, shift_rate, turn, turn_rate = self._gap
        turn = to_rotation_vector(from_rotation_vector(turn).dot(expected.rotation).dot(sample.rotation.T))
        self._gap = [shift + expected.position - sample.position, shift_rate, turn, turn_rate]

    def _accepts(self, sample: Pose) -> bool:
        moved = distance(sample.position, self._last_sample.position)
        self._last_sample = sample
        if moved > 1e-9:
            self._was_moving = self.state is TrackerState.TRACKED and moved > _DEAD_STOP * self.unseen
        elif self._was_moving:
            self.state = TrackerState.FROZEN if self.unseen > _LATE else self.state
            return False
        if distance(sample.position, self._last_good) > JUMP + _FASTEST * self.unseen:
            self.state = TrackerState.JUMPED
            return False
        return True

    def _blended_back(self, dt: float) -> Pose:
        shift, shift_rate = _decayed(self._gap[0], self._gap[1], self._return_speeds[0], dt)
        turn, turn_rate = _decayed(self._gap[2], self._gap[3], self._return_speeds[1], dt)
        self._gap = [shift, shift_rate, turn, turn_rate] if length(shift) + length(turn) > 1e-5 else []
        return Pose(self._filtered.position + shift, from_rotation_vector(turn).dot(self._filtered.rotation))


def _decayed(offset: Vector, rate: Vector, top_speed: float, dt: float) -> tuple[Vector, Vector]:
    sprung, rate = spring(offset, rate, _RETURN_HALF_LIFE, dt)
    return offset + clamp_length(sprung - offset, top_speed * dt), clamp_length(rate, top_speed)
