"""Keeps an avatar's feet where they were put down, and steps when the body has left them behind."""

import math

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, between, from_heading, heading, length, wrapped
from ik_node.geometry.smoothing import approach, clamp, ease, remaining
from ik_node.model.soles import Sole

import os
T = lambda n, d: float(os.environ.get(n, d))
_GRIP_TIME, _RELEASE_TIME = T("GT", 0.08), T("RT", 0.12)  # seconds
_RETURN_HALF_LIFE = T("FH", 0.05)  # of a lifted foot's distance from where it is wanted
_STEP_TIME = 0.35
_TWIST = 0.5  # radians that a planted foot lags behind before it pivots
_FLAT_TILT = (0.1, 0.35)  # radians; a planted foot tilted less than this lies flat, and more than this rolls
# These are in leg lengths.
_STEP_HEIGHT = 0.05
_STRAIN, _BREAKING_STRAIN = T("ST", 0.16), T("SB", 0.3)  # from where it is wanted: it steps in its turn, or at once
_TRACKED_STRAIN = 0.04
_NEAR_FLOOR = (0.06, 0.03)  # a tracked foot that rests any higher is on something else


class PlantedFoot:
    def __init__(self, sole: Sole, leg: float) -> None:
        self._outline, self._leg = sole.outline, leg
        self._last: Array | None = None  # the outline in the world
        self._last_heading = 0.0
        self._lag, self._twist = np.zeros(2), 0.0  # from the wanted pose to the held one
        self._grip = 0.0
        self._step = 1.0  # how much of a corrective step is done

    @property
    def is_planted(self) -> bool:
        return self._grip > 0.5

    def update(self, wanted: Pose, contact: bool, tracked: float, may_step: bool, dt: float) -> Pose:
        self._step = min(1.0, self._step + dt / _STEP_TIME)
        strain = length(self._lag) / self._leg
        if contact and self._step == 1 and not tracked and strain > (_STRAIN if may_step else _BREAKING_STRAIN):
            self._step = 0.0
        holds = contact and self._step > 0.8
        self._grip = approach(self._grip, holds, dt / (_GRIP_TIME if holds else _RELEASE_TIME))
        if self._last is None:
            self._grip, self._last_heading = float(holds), heading(wanted.rotation)
        grip = ease(self._grip)
        slack = remaining(_RETURN_HALF_LIFE, dt * (1 - grip))

        rotation = self._held_rotation(wanted, grip * (1 - tracked), slack)
        outline = self._outline.dot(rotation.T) + wanted.position
        heights = outline[:, 2]
        lowest = min(heights.tolist())
        self._lag = self._lag * slack
        if self._last is not None and grip:
            # The part of the sole that is lowest stays put, so the foot rolls over its heel and its ball.
            pressure = np.exp((lowest - heights) * (100 / self._leg))
            self._lag = self._lag + grip * (pressure.dot(self._last - outline)[:2] / pressure.sum() - self._lag)
            if tracked and (strain := length(self._lag) / self._leg) > _TRACKED_STRAIN:
                self._lag *= max(_TRACKED_STRAIN / strain, remaining(_RETURN_HALF_LIFE, dt * tracked))

        grounded = grip * (1 - tracked + tracked * ease(lowest / self._leg, *_NEAR_FLOOR))
        height = max(lowest, 0.0) * (1 - grounded) + _STEP_HEIGHT * self._leg * math.sin(math.pi * self._step) ** 2
        shift = np.array([*self._lag.tolist(), height - lowest])
        self._last = outline + shift
        return Pose(wanted.position + shift, rotation)

    def _held_rotation(self, wanted: Pose, grip: float, slack: float) -> Array:
        facing = heading(wanted.rotation)
        self._twist = clamp(self._twist * slack - grip * wrapped(facing - self._last_heading), -_TWIST, _TWIST)
        self._last_heading = facing
        tilt = math.acos(clamp(float(wanted.rotation[2, 2]), -1, 1))
        flat = grip * ease(tilt, *_FLAT_TILT[::-1])
        rotation = between(wanted.rotation, from_heading(facing), flat) if flat else wanted.rotation
        return np.asarray(from_heading(self._twist).dot(rotation))
