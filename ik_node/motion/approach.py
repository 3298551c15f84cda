"""The slow start with which a real robot takes up something new to follow."""

import math
from collections.abc import Hashable

import numpy as np

from ik_node.geometry.rotations import Array, length
from ik_node.geometry.smoothing import clamp, smoothstep
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model

_SLOW_SPEED, _FASTEST_HAND, _FASTEST_JOINT = 0.3, 0.33, 1.5  # m/s, m/s and rad/s
_CATCHING_UP, _CREEP = 1.4, 0.1  # times those speeds; and the share of time that then counts toward full speed
_START_TIME, SPEED_UP_TIME = 0.5, 1.5  # seconds
_GAIN_TIME, _LEAST_GAIN = 0.02, 0.1  # the time constant in seconds of the feedback on the pace, and its lower bound


class Approach:
    """Slows the solver's tasks. Unlike a straight line in joint space, their way stays balanced and clear.

    A task's speed counts by its weight, and a slow hand can mean a fast elbow. So the pace is lowered by feedback from
    how fast the hands and joints really move. Bounding each joint would only have the others make up for it.
    """

    def __init__(self, model: Model, occasion: Hashable) -> None:
        """`occasion` stands for what is being approached."""
        self.occasion, self._arms = occasion, model.anatomy.arms if model.anatomy else ()
        self._last: tuple[Array, list[Array], float] | None = None
        self._elapsed, self._gain = 0.0, 1.0

    def finish(self) -> None:
        """Go on at full speed from now on."""
        self._elapsed = math.inf

    def task_speed(self, seconds: float, kinematics: Kinematics, is_solved: Array, dt: float) -> float:
        """In m/s. After `seconds` it rises without bound, but hardly while the robot is still catching up."""
        self._elapsed += dt
        if not (restraint := 1 - smoothstep((self._elapsed - seconds) / SPEED_UP_TIME)):
            return math.inf
        excess = self._excess(kinematics, is_solved, dt)
        self._gain = clamp(self._gain / (excess * restraint + 1e-9) ** min(dt / _GAIN_TIME, 0.5), _LEAST_GAIN, 1)
        if restraint < 1 and excess > _CATCHING_UP:
            self._elapsed -= dt * (1 - _CREEP)
        return _SLOW_SPEED * max(smoothstep(self._elapsed / _START_TIME), 0.01) * self._gain / restraint

    def _excess(self, kinematics: Kinematics, is_solved: Array, dt: float) -> float:
        """How many times too fast the last step was, by its fastest joint or hand."""
        joints, hands = kinematics.configuration.positions, [kinematics.pose(arm.end).position for arm in self._arms]
        (last_joints, last_hands, last_dt), self._last = self._last or (joints, hands, dt), (joints, hands, dt)
        turned = float(np.abs(joints - last_joints).max(initial=0, where=is_solved))
        moved = max((length(now - was) for now, was in zip(hands, last_hands, strict=True)), default=0.0)
        return max(turned / _FASTEST_JOINT, moved / _FASTEST_HAND) / last_dt
