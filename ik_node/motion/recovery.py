"""Keeps a limb from staying wound against its limits.

The hinges of a shoulder, a hip or a wrist give most orientations in more than one way. The solver is local, so it stays
with the way that the motion led it into, however bad that becomes. Here every way is found in closed form, and has

    cost = |q - rest|^2 + (angle from the goal / _TOLERATED)^2.

When one that is far from the present pose costs clearly less, the joints swing straight across to it.
"""

import math

import numpy as np

from ik_node.chains.hinges import hinge_angles
from ik_node.geometry.rotations import Array, Rotation, length, to_rotation_vector
from ik_node.geometry.smoothing import clamp
from ik_node.goals import Goals, Owner
from ik_node.model.kinematics import Kinematics
from ik_node.model.limb import Limb
from ik_node.model.model import Model
from ik_node.model.tree import Site
from ik_node.solver.tasks.posture import PostureTask
from ik_node.solver.tasks.task import Level

_TOLERATED = 0.08  # radians from the goal that cost as much as a joint that is one radian from rest
_BETTER = 0.7  # the share of the present cost that another way must get under; the rest is hysteresis
_FAR, _ARRIVED = 1.5, 0.2  # radians of a joint. The solver finds a nearer pose by itself.
_AT_LIMIT = 0.02  # radians
_PATIENCE = 1.0  # seconds that a swing may be held up for, and that the limb then follows its goals again


class _BallJoint:
    """Up to three hinges in a row that turn `site`. The joints in `held` stand still while these swing."""

    def __init__(self, model: Model, joints: list[int], site: Site, held: tuple[int, ...], rest: Array) -> None:
        self.joints, self.site, self.held = joints, site, held
        self._axes = [(joint + 2, model.tree.joints[joint].axis) for joint in joints]
        self._ranges = list(zip(model.limits.lower[joints].tolist(), model.limits.upper[joints].tolist(), strict=True))
        self._rest = rest[joints]
        self.goal: Array | None = None  # of the swing
        self.time_left = 0.0  # of the swing, or of the pause after one that was held up

    def better_pose(self, wanted: Rotation, kinematics: Kinematics) -> Array | None:
        """The cheapest positions of the joints, if they cost clearly less than the present ones."""
        now, turn = kinematics.configuration.positions[self.joints], wanted.dot(kinematics.pose(self.site).rotation.T)
        axes = [kinematics.body_pose(body).rotation.dot(axis) for body, axis in self._axes]
        ways = hinge_angles(axes, turn, lambda index, angle: self._allowed(index, now[index] + angle) - now[index])
        cost, angles = min((self._cost(now + angles, error), angles) for angles, error in ways)
        is_better = cost < _BETTER * self._cost(now, length(to_rotation_vector(turn)))
        return now + angles if is_better or self.goal is not None else None

    def _allowed(self, index: int, position: float) -> float:
        """Of the positions that are whole turns from this one, the cheapest, brought into the joint's range."""
        (lower, upper), rest = self._ranges[index], self._rest[index]
        near = math.remainder(position - rest, math.tau)
        ways = [(clamp(way, lower, upper), way) for way in (rest + near, rest + near - math.copysign(math.tau, near))]
        return float(min(ways, key=lambda way: math.hypot(way[0] - rest, (way[0] - way[1]) / _TOLERATED))[0])

    def _cost(self, positions: Array, error: float) -> float:
        return length(positions - self._rest) ** 2 + (error / _TOLERATED) ** 2


class LocalMinimumRecovery:
    """Watches the ball joints of every limb that follows the operator, and swings those that are wound."""

    def __init__(self, model: Model, rest: Array, speeds: Array) -> None:
        """`speeds` are those at which each joint swings, in rad/s."""
        self._speeds, self._rest = speeds, rest
        self._lower, self._upper = model.limits.lower + _AT_LIMIT, model.limits.upper - _AT_LIMIT
        limbs = model.anatomy.arms + model.anatomy.legs if model.anatomy else ()
        self._balls = [(limb, ball) for limb in limbs for ball in _ball_joints(model, limb, rest)]

    def add_goals(self, goals: Goals, kinematics: Kinematics, dt: float) -> None:
        """It must be the last to add any."""
        now = kinematics.configuration.positions
        is_suspect = ((np.abs(now - self._rest) > _FAR) | (now < self._lower) | (now > self._upper)).tolist()
        for limb, ball in self._balls:
            ball.time_left -= dt
            is_due = ball.time_left <= 0 and any(is_suspect[joint] for joint in ball.joints)
            if is_due or ball.goal is not None:
                self._steer(ball, _operators_goal(goals, limb, ball.site), kinematics)
            if ball.goal is not None:
                self._swing(goals, ball, now, dt)

    def _steer(self, ball: _BallJoint, wanted: Rotation | None, kinematics: Kinematics) -> None:
        """Starts, follows or ends the swing."""
        now = kinematics.configuration.positions[ball.joints]
        best = None if wanted is None else ball.better_pose(wanted, kinematics)
        if ball.goal is None:
            if best is not None and np.abs(best - now).max() > _FAR:
                ball.goal, ball.time_left = best, (np.abs(best - now) / self._speeds[ball.joints]).max() + _PATIENCE
        elif best is None or np.abs(ball.goal - now).max() < _ARRIVED:
            ball.goal, ball.time_left = None, 0.0
        elif ball.time_left < 0:
            ball.goal, ball.time_left = None, _PATIENCE
        elif np.abs(best - ball.goal).max() < _FAR:  # it moves with the operator, but never turns back halfway
            ball.goal = best

    def _swing(self, goals: Goals, ball: _BallJoint, now: Array, dt: float) -> None:
        assert ball.goal is not None
        way, target, weights = ball.goal - now[ball.joints], now.copy(), np.zeros(len(now))
        target[ball.joints] += way / max((np.abs(way) / self._speeds[ball.joints]).max() / dt, 1)
        weights[[*ball.joints, *ball.held]] = 1
        goals.claims += [(joint + 2, Owner.RECOVERY) for joint in ball.held]
        goals.tasks.append(PostureTask(target, tuple(weights.tolist()), level=Level.REACH, half_life=0))
        goals.unwound.update(zip(ball.joints, ball.goal.tolist(), strict=True))


def _ball_joints(model: Model, limb: Limb, rest: Array) -> list[_BallJoint]:
    """While the root swings, the rest of the limb stands still, or the trunk would be dragged after its end."""
    own = limb.joints[len(limb.collar_joints) :]
    turning = {joint for joint in model.limits.free.tolist() if model.tree.joints[joint].kind != "prismatic"}
    places = (own[: own.index(limb.hinge)], limb.middle, own), (limb.end_joints, limb.end, ())
    return [
        _BallJoint(model, hinges[-3:], site, held, rest)
        for joints, site, held in places
        if (hinges := [joint for joint in joints if joint in turning])
    ]


def _operators_goal(goals: Goals, limb: Limb, site: Site) -> Rotation | None:
    """The orientation that the operator wants for the site, unless any part of the limb has another owner."""
    claims = goals.claims + [(goal.site.body, goal.owner) for goal in goals.poses]
    if any(owner < Owner.RECOVERY and body - 2 in limb.joints for body, owner in claims):
        return None
    return next((goal.target.rotation for goal in goals.poses if goal.site.body == site.body and not goal.root), None)
