"""Taking up the motion from wherever a real robot is."""

import math

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import UP, Array, length
from ik_node.geometry.smoothing import clamp, ease
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.model import Model
from ik_node.motion.standing import flat_on_floor
from ik_node.solver.solver import Solver

_SLOW_SPEED, _FASTEST_HAND, _FASTEST_JOINT = 0.3, 0.33, 1.5  # m/s, m/s and rad/s
_LEAST_CARE = 0.1
_CATCHING_UP, _CREEP = 1.4, 0.1  # times those speeds; and the share of time that then counts toward full speed
_RETURN_SPEED = 0.3  # rad/s
_START_TIME, _SPEED_UP_TIME = 0.5, 1.5  # seconds


class Approach:
    """Going through the solver, and not straight in joint space, keeps the way there balanced and clear."""

    def __init__(self, seconds: float, followers: Array, positions: Array) -> None:
        """`followers` are the joints that something else moves."""
        self._seconds, self._elapsed = seconds, 0.0
        self._followers, self._measured = followers, positions
        self._last: tuple[Array, list[Array], float] | None = None
        self._care = 1.0  # the share of the pace that is used

    def observe(self, positions: Array) -> None:
        self._measured = np.where(np.isfinite(positions), positions, self._measured)

    def restart(self) -> None:
        """Go slowly again, as there is something new to follow."""
        self._elapsed = 0.0

    def steer(self, solver: Solver, ranges: tuple[Array, Array], idle: list[int], dt: float) -> None:
        """`idle` are the joints that have nothing to follow, and stay where they are."""
        self._elapsed += dt
        # A joint that starts outside its narrowed range is led back, not rushed.
        now = solver.configuration.positions
        lower, upper = np.minimum(ranges[0], now + _RETURN_SPEED * dt), np.maximum(ranges[1], now - _RETURN_SPEED * dt)
        is_placed = (ranges[0] == ranges[1]) & (
            solver.model.limits.lower < solver.model.limits.upper
        )  # as a finger is, which is paced already
        lower[is_placed] = upper[is_placed] = ranges[0][is_placed]
        lower[idle] = upper[idle] = now[idle]
        lower[self._followers] = upper[self._followers] = self._measured[self._followers]
        solver.bounds.narrow(lower, upper)
        # The pace rises smoothly and without bound, but hardly while the robot is still catching up.
        if restraint := 1 - ease((self._elapsed - self._seconds) / _SPEED_UP_TIME):
            # A task's speed counts by its weight, and a slow hand can mean a fast elbow. So all tasks are slowed by
            # what comes of them. Bounding each joint would have the others make up for it.
            haste = self._haste(solver, lower < upper, dt)
            self._care = clamp(self._care / math.sqrt(haste * restraint + 1e-9), _LEAST_CARE, 1)
            if restraint < 1 and haste > _CATCHING_UP:
                self._elapsed -= dt * (1 - _CREEP)
            pace = max(ease(self._elapsed / _START_TIME), 0.01) * self._care / restraint
            solver.task_speed = min(solver.task_speed, _SLOW_SPEED * pace)

    def _haste(self, solver: Solver, is_solved: Array, dt: float) -> float:
        """How many times too fast the last step was, by its fastest joint or hand."""
        arms = solver.model.anatomy.arms if solver.model.anatomy else ()
        joints, hands = solver.configuration.positions, [solver.kinematics.pose(arm.end).position for arm in arms]
        last_joints, last_hands, last_dt = self._last or (joints, hands, dt)
        self._last = joints, hands, dt
        turned = float(np.abs(joints - last_joints).max(initial=0, where=is_solved))
        moved = max((length(now - was) for now, was in zip(hands, last_hands, strict=True)), default=0.0)
        return max(turned / _FASTEST_JOINT, moved / _FASTEST_HAND) / last_dt


def standing_in_place(model: Model, kinematics: Kinematics, positions: Array) -> Configuration:
    """These joint positions, with the base moved so that the lower foot is flat on the floor where it is now."""
    base, anatomy = kinematics.configuration.base, model.anatomy
    if not (model.floating and anatomy and anatomy.legs):
        return Configuration.of(base, positions)
    places = [flat_on_floor(anatomy, side, kinematics.pose(leg.end)) for side, leg in enumerate(anatomy.legs)]
    kinematics.update(Configuration.of(Pose(), positions))
    ankles = [kinematics.pose(leg.end) for leg in anatomy.legs]
    side = int((ankles[0].inverse() @ ankles[1]).position @ UP < 0)
    return Configuration.of(places[side] @ ankles[side].inverse(), positions)
