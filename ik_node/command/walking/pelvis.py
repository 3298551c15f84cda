"""The height and the lean of a walking robot's pelvis: the operator's, as far as the legs have room."""

import math

import numpy as np

from ik_node.command.walking.estimator import State
from ik_node.geometry.rotations import (
    Array,
    Vector,
    from_heading,
    from_rotation_vector,
    heading,
    length,
    to_rotation_vector,
    wrap_angle,
)
from ik_node.geometry.smoothing import clamp, spring
from ik_node.model.roles import OUTWARD
from ik_node.motion.feet.biped import Biped

# These are in leg lengths.
_DROPS = 0.1, 0.2  # below its height at rest while it walks: the least and the most
_SOFT_KNEES, _STRIDE_MARGIN = (0.01, 0.02), 0.05  # the first is for standing and for walking

_MOST_LEAN = 0.25  # radians, while it walks
_NEARLY = 1.3  # times those limits, within which it may set off
_HALF_LIFE = 0.15  # seconds. A quicker drop would take the weight off the feet.
# Of its heading. A stiff one would swing back just as the next step needs it to go on.
_TURNING_STIFFNESS, _TURNING_DAMPING = (80.0, 30.0), 18.0  # per second squared, standing and walking; per second
_TURNING_DRAG = 0.3  # the share of the servos' own damping that is left to act on it


class PelvisMotion:
    """Its height, roll, pitch and heading follow what is wanted as a critically damped spring does."""

    def __init__(self, biped: Biped, state: State) -> None:
        self._biped, (position, rotation) = biped, state.pelvis
        roll, pitch, _ = to_rotation_vector(from_heading(-heading(rotation)).dot(rotation))
        self._values, self._rates = np.array([position[2], roll, pitch, heading(rotation)]), np.zeros(4)

    def has_room(self, height: float, lean: Vector) -> bool:
        """Whether a robot that holds its pelvis so, above the floor, is near enough to upright to walk."""
        drop = (self._biped.hip_height - height) / self._biped.leg
        return bool(max(drop / _DROPS[1], length(lean[:2]) / _MOST_LEAN) < _NEARLY)

    def is_ready(self, state: State) -> bool:
        """Whether it has room now."""
        return self.has_room(float(self._values[0]) - state.floor, self._values[1:])

    def task(
        self, state: State, height: float, lean: Vector, facing: float, landings: list[Vector] | None, dt: float
    ) -> Array:
        """(4, 3): the error, velocity and acceleration upward, and about the world's axes.

        `lean` is a rotation vector from `facing`. `landings` are where the ankles will be, or None while it stands.
        """
        biped, values, (position, rotation) = self._biped, self._values, state.pelvis
        (roll, pitch, twist), share, last = lean.tolist(), 1.0, float(values[3])
        if landings:
            height = clamp(height, *(biped.hip_height - drop * biped.leg for drop in _DROPS[::-1]))
            share, twist = _MOST_LEAN / max(length(lean[:2]), _MOST_LEAN), clamp(twist, -_MOST_LEAN, _MOST_LEAN)
        height = min(state.floor + height, self._highest(state, landings))
        wanted = np.array([height, share * roll, share * pitch, last + wrap_angle(facing + twist - last)])
        offsets, rates = spring(values - wanted, self._rates, _HALF_LIFE, dt)
        task = np.array([wanted + offsets, rates, (rates - self._rates) / dt]).T
        self._values, self._rates = (values := wanted + offsets), rates

        _, roll, pitch, facing = values.tolist()
        turn, now = from_heading(faces := heading(rotation)), float(state.jacobian[17].dot(state.velocity))
        task[0, 0] -= position[2]
        task[1:, 0] = to_rotation_vector(turn.dot(from_rotation_vector(np.array([roll, pitch, 0.0]))).dot(rotation.T))
        task[1:, 1:] = turn.dot(task[1:, 1:])
        # Its heading is held by torque alone, so that the trunk can turn against a leg's swing and spare the sole.
        error = wrap_angle(facing - faces)
        stiffness = _TURNING_STIFFNESS[bool(landings)]
        task[3] = 0, now + _TURNING_DRAG * (rates[3] - now), stiffness * error + _TURNING_DAMPING * (rates[3] - now)
        return task

    def _highest(self, state: State, landings: list[Vector] | None) -> float:
        """At which both legs still reach their feet, now and in the middle of the coming stride."""
        biped, (position, rotation) = self._biped, state.pelvis
        ankles = [complex(*ankle.position.tolist()[:2]) for ankle in state.ankles]
        ends = [each.tolist() for each in landings or [ankle.position for ankle in state.ankles]]
        middle, across = complex(*position.tolist()[:2]), complex(*rotation[:2, 1].tolist()) * biped.width
        stride = abs(complex(*ends[0][:2]) - complex(*ends[1][:2]) - across)
        spread = stride / 2 + _STRIDE_MARGIN * biped.leg if landings else 0.0
        straight, heights = biped.hip_height - biped.sole_depth - _SOFT_KNEES[bool(landings)] * biped.leg, []
        for ankle, end, outward in zip(ankles, ends, OUTWARD, strict=True):
            away = max(spread, abs(ankle - middle - outward * across / 2))
            heights.append(end[2] + math.sqrt(max(straight**2 - away**2, straight**2 / 4)))
        return float(min(heights))
