"""Keeps a limb from staying wound against its limits.

The hinges of a shoulder, a hip or a wrist give most orientations in more than one way. The solver is local, so it stays
with the way that the motion led it into, however bad that becomes. Here every way is found in closed form, and has

    cost = |q - rest|^2 + (angle from the goal / _TOLERATED)^2.

When one that is far from the present pose costs clearly less, the joints swing straight across to it. A person's
avatar has no motors, and both ways look alike on it, so it is put there at once and its hand never leaves its goal.
"""

import math
from collections.abc import Iterable
from operator import add

import numpy as np

from ik_node.chains.hinges import hinge_angles
from ik_node.geometry.rotations import Array, Rotation, angle_between, length, to_rotation_vector
from ik_node.geometry.smoothing import clamp
from ik_node.goals import Goal, Goals, Owner
from ik_node.model.kinematics import Kinematics
from ik_node.model.limb import Limb
from ik_node.model.model import Model
from ik_node.model.tree import Site, body_moved_by, joint_moving
from ik_node.solver.tasks.posture import PostureTask
from ik_node.solver.tasks.task import Level

_TOLERATED = 0.08  # radians from the goal that cost as much as a joint that is one radian from rest
_BETTER = 0.5  # the share of the present cost that another way must get under; the rest is hysteresis
_FAR, _ARRIVED = 1.5, 0.5  # radians of a joint, at which a swing starts and ends. The solver goes the rest of the way.
# The same for a shoulder or hip that is pressed against a limit, and twists to gain its hand a centimetre.
_FAR_AT_LIMIT = 0.9
_AT_LIMIT = 0.02  # radians
_PATIENCE = 1.0  # seconds that a swing may be held up for, and that the limb then follows its goals again
# Swings for one goal. If the solver pulls the limb back each time, the hand needs that pose or the way is blocked, and
# a robot must not swing to and fro before an operator who is still.
_TRIES = 2


class _BallJoint:
    """Up to three hinges in a row that turn a site."""

    def __init__(self, model: Model, limb: Limb, joints: list[int], site: Site, rest: Array) -> None:
        self.limb = limb
        self.joints = joints
        self.site = site
        self._ranges = list(zip(model.limits.lower[joints].tolist(), model.limits.upper[joints].tolist(), strict=True))
        self._rest = rest[joints].tolist()
        self.is_swinging = False
        self.time_left = 0.0  # of the swing, or of the pause after one that was held up
        self.swung_for: list[Rotation] = []  # the goal of each swing, since the goal last moved away

    def best_way(self, goal: Goal, kinematics: Kinematics, far: float) -> tuple[Array, bool]:
        """The change that is cheapest with its own length counted, and whether it is `far` and clearly better."""
        wanted = kinematics.pose(goal.root).rotation.dot(goal.target.rotation) if goal.root else goal.target.rotation
        turn = wanted.dot(kinematics.placement(self.site).rotation.T)
        now = kinematics.configuration.positions[self.joints].tolist()
        axes = [kinematics.axis(body_moved_by(joint)) for joint in self.joints]
        ways = hinge_angles(axes, turn, lambda index, angle: self._allowed(index, now[index] + angle) - now[index])
        costs = [(self._cost(map(add, now, way), error), way) for way, error in ways]
        cost, way = min(costs, key=lambda each: each[0] + (_BETTER * math.hypot(*each[1])) ** 2)
        # A joint that could turn to its goal from here is not wound: the solver has put something else first.
        nearby = [each for each, way in costs if max(map(abs, way)) < far]
        present = min([self._cost(now, length(to_rotation_vector(turn))), *nearby])
        return np.array(way), max(map(abs, way)) > far and cost < _BETTER * present

    def _allowed(self, index: int, position: float) -> float:
        """Of the positions that are whole turns from this one, the cheapest, brought into the joint's range."""
        (lower, upper), rest = self._ranges[index], self._rest[index]
        near = math.remainder(position - rest, math.tau)
        ways = [(clamp(way, lower, upper), way) for way in (rest + near, rest + near - math.copysign(math.tau, near))]
        return float(min(ways, key=lambda way: math.hypot(way[0] - rest, (way[0] - way[1]) / _TOLERATED))[0])

    def _cost(self, positions: Iterable[float], error: float) -> float:
        return math.dist(list(positions), self._rest) ** 2 + (error / _TOLERATED) ** 2


class LocalMinimumRecovery:
    """Watches the ball joints of every limb that follows the operator, and swings those that are wound."""

    def __init__(self, model: Model, rest: Array, speeds: Array | None) -> None:
        """Each joint swings at its own of these `speeds`, in rad/s. Without them, it is only named in `unwound`."""
        self._speeds = speeds
        self._lower, self._upper = model.limits.lower + _AT_LIMIT, model.limits.upper - _AT_LIMIT
        limbs = model.anatomy.arms + model.anatomy.legs if model.anatomy else ()
        self._balls = [ball for limb in limbs for ball in _ball_joints(model, limb, rest)]
        lower, upper = np.maximum(self._lower, rest - _FAR).tolist(), np.minimum(self._upper, rest + _FAR).tolist()
        self._easy_ranges = [(ball, joint, lower[joint], upper[joint]) for ball in self._balls for joint in ball.joints]

    def add_goals(self, goals: Goals, kinematics: Kinematics, dt: float) -> None:
        """It must be the last to add any."""
        now = kinematics.configuration.positions
        angles = now.tolist()
        suspects = [ball for ball, joint, lower, upper in self._easy_ranges if not lower <= angles[joint] <= upper]
        changes: dict[int, float] = {}
        for ball in self._balls:
            ball.time_left -= dt
            is_due = ball.is_swinging or (ball.time_left <= 0 and ball in suspects)
            goal = _operators_goal(goals, ball) if is_due or ball.swung_for else None
            if ball.swung_for and not (goal and angle_between(ball.swung_for[-1], goal.target.rotation) < _ARRIVED):
                ball.swung_for = []
            if not (goal and is_due):
                ball.is_swinging = False
            elif (way := self._swing(ball, goal, kinematics)) is not None:
                goals.unwound.update(zip(ball.joints, now[ball.joints] + way, strict=True))
                if self._speeds is None:
                    continue
                if ball.site is ball.limb.middle and not goal.root:  # or the trunk would be dragged after the limb
                    goals.claims += [(body_moved_by(joint), Owner.RECOVERY) for joint in ball.limb.joints]
                    changes |= dict.fromkeys(ball.limb.joints, 0.0)
                changes.update(zip(ball.joints, way / max(self._seconds(ball, way) / dt, 1), strict=True))
        if changes:
            target, weights = now.copy(), tuple(float(joint in changes) for joint in range(len(now)))
            target[list(changes)] += list(changes.values())
            goals.tasks.append(PostureTask(target, weights, level=Level.CONTACT, half_life=0))

    def _swing(self, ball: _BallJoint, goal: Goal, kinematics: Kinematics) -> Array | None:
        """Starts or ends the swing, and gives what is left of it."""
        now = kinematics.configuration.positions
        is_pressed = ball.site is ball.limb.middle and any(
            self._lower[j] > now[j] or now[j] > self._upper[j] for j in ball.joints
        )
        way, is_better = ball.best_way(goal, kinematics, _FAR_AT_LIMIT if is_pressed and not ball.swung_for else _FAR)
        if is_better and not ball.is_swinging and len(ball.swung_for) < _TRIES:
            ball.is_swinging, ball.time_left = True, self._seconds(ball, way) + _PATIENCE
            ball.swung_for.append(goal.target.rotation)
        elif ball.is_swinging and (ball.time_left < 0 or np.abs(way).max() < _ARRIVED):
            ball.is_swinging, ball.time_left = False, _PATIENCE * (ball.time_left < 0)
        return way if ball.is_swinging else None

    def _seconds(self, ball: _BallJoint, way: Array) -> float:
        return 0.0 if self._speeds is None else float((np.abs(way) / self._speeds[ball.joints]).max())


def _ball_joints(model: Model, limb: Limb, rest: Array) -> list[_BallJoint]:
    turning = {joint for joint in model.limits.free.tolist() if model.tree.joints[joint].kind != "prismatic"}
    return [
        _BallJoint(model, limb, hinges[-3:], site, rest)
        for joints, site, far in ((limb.root_joints, limb.middle, _FAR_AT_LIMIT), (limb.end_joints, limb.end, _FAR))
        if (hinges := [joint for joint in joints if joint in turning])
        and (model.limits.upper - model.limits.lower)[hinges].max() > far  # an ankle has no other way
    ]


def _operators_goal(goals: Goals, ball: _BallJoint) -> Goal | None:
    """The goal that orients the ball's site, unless any part of the limb has another owner."""
    if any(owner < Owner.RECOVERY and joint_moving(body) in ball.limb.joints for body, owner in goals.owners().items()):
        return None
    turning = [goal for goal in goals.poses if goal.priority.position is None or not goal.root]
    return next((goal for goal in turning if goal.site.body == ball.site.body), None)
