"""Where the head is when it is not tracked. The rest of the estimate hangs from it."""

import math

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import UP, from_heading, heading, length, wrap_angle
from ik_node.geometry.smoothing import clamp, decay_factor
from ik_node.model.roles import CHEST, FEET, HANDS, HEAD, OUTWARD, PELVIS
from ik_node.operator.tracking.tracked import Tracked

_HALF_LIFE = 0.05
# Where the hands' midpoint can be before the person steps or turns, in arm lengths and radians.
_AHEAD, _ASIDE, _TWIST = (0.0, 0.8), 0.4, 0.6


def guess_head(tracked: Tracked, last: Pose | None, dt: float) -> Pose:
    """The head in the world while its tracker is lost or fading. It eases to where the other trackers imply."""
    goal = _goal(tracked, last)
    guess = goal if last is None else goal.toward(last, decay_factor(_HALF_LIFE, dt))
    return guess.toward(tracked.poses[HEAD], tracked.weights[HEAD])


def _goal(tracked: Tracked, last: Pose | None) -> Pose:
    operator, poses = tracked.calibration.operator, tracked.poses
    if last and not tracked.is_worn:  # the body stands where it was
        return Pose(np.array([*last.position[:2], operator.head_height]), from_heading(heading(last.rotation)))
    hands, feet = ([role for role in roles if tracked.weights[role] == 1] for roles in (HANDS, FEET))
    if tracked.weights[PELVIS] == 1:
        trunk = poses[CHEST if tracked.weights[CHEST] == 1 else PELVIS].rotation
        spine = poses[PELVIS].rotation[:, 2] * 0.4 * operator.trunk + trunk[:, 2] * (
            0.6 * operator.trunk + operator.neck
        )
        return Pose(poses[PELVIS].position + spine, trunk)
    if tracked.weights[CHEST] == 1:
        position, rotation = poses[CHEST] @ Pose(UP * (0.25 * operator.trunk + operator.neck))
        return Pose(np.minimum(position, [np.inf, np.inf, operator.head_height]), rotation)
    if feet:
        ankles = np.mean([poses[role].position for role in feet], 0)
        facing = heading(np.sum([poses[role].rotation for role in feet], 0))
        return Pose(np.array([*ankles[:2], operator.head_height]), from_heading(facing))
    if hands:
        return _behind_hands(tracked, hands, last)
    return last or Pose(UP * operator.head_height)


def _behind_hands(tracked: Tracked, hands: list[int], last: Pose | None) -> Pose:
    """Stand still, unless the hands get out of comfortable reach."""
    operator, poses = tracked.calibration.operator, [tracked.poses[role] for role in hands]
    middle = np.mean([pose.position for pose in poses], 0)
    # Both the fingers and the thumbs of working hands point more ahead than behind.
    ahead = sum(
        p.rotation[:, 0] + OUTWARD[HANDS.index(role)] * p.rotation[:, 1] for role, p in zip(hands, poses, strict=True)
    )
    line = poses[0].position - poses[-1].position
    forward = np.array([line[1], -line[0]]) / operator.shoulder + 0.5 * np.asarray(ahead)[:2]
    facing = math.atan2(forward[1], forward[0])
    if last is not None:
        was = heading(last.rotation)
        facing = facing + clamp(wrap_angle(was - facing), -_TWIST, _TWIST) if length(forward) > 0.5 else was
    turn = from_heading(facing)
    reach = np.array([0.45, 0, 0]) if last is None else (middle - last.position) @ turn / operator.arm
    position = middle - turn @ [clamp(reach[0], *_AHEAD), clamp(reach[1], -_ASIDE, _ASIDE), 0] * operator.arm
    lowest = min(float(pose.position[2]) for pose in poses)
    position[2] = clamp(lowest + operator.arm + operator.neck, 0.45 * operator.head_height, operator.head_height)
    return Pose(position, turn)
