"""Finds why trackers cannot be a person's: other axes, w-first quaternions, swapped sides or a misplaced floor.

An odd pose proves nothing, as people lie down, hang and cross their arms. So a cause is named only where the poses
are wrong as they are, and undoing that cause makes them a person's.
"""

from itertools import pairwise

import numpy as np

from ik_node.geometry.axes import AXES, from_ros, to_ros
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import LEFT, LEVEL, UP, W_LAST, Array, from_quaternion, length, to_quaternion, unit
from ik_node.model.roles import HAND_ROLES, OUTWARD, SIDES
from ik_node.operator.tracking.auto import OVER_THE_FLOOR, UPRIGHT_HEAD
from ik_node.operator.tracking.calibration import AT_JOINT, Calibration, Setup, standard_mounts

Poses = dict[str, Pose]

_LOWER_BODY = ("pelvis", "left_foot", "right_foot")
_STANDING = (0.9, 2.2)  # metres, of the head
_CONVINCING = 0.9  # of the summed posture scores, by which other axes must do better
_TILTED, _GAZING_UP = 0.08, 0.2  # of the head: more than chance, and the sine of a gaze that is seldom held
_BEHIND = -0.5  # the score of hands that are 8 cm behind the head
_APART, _CROSSABLE = 0.1, 0.9  # metres from hand to hand: whose sides can be told, and the most that arms cross by
_MOSTLY = 0.8  # a share of the samples
_OVERREACH = 0.05  # metres by which crossed arms would have to be longer than uncrossed ones
_WALK = 0.8  # metres; further than a head sways over feet or a seat that stay in place
_UNDERGROUND = 0.1  # metres below the floor, which no error of its height explains
_LOW_HEAD, _LOW_WALKING_HEAD = 1.0, 1.2  # metres; below an adult's on a chair, and on foot
_CROUCHED = 0.75  # of a standing head's height
_HELD = 1.5  # seconds; a shorter take may be the bottom of a squat


def person_problem(samples: list[Poses], axes: str, calibration: Calibration, setup: Setup) -> str:
    """The cause and its remedy, or nothing. `samples` are device poses in `axes`, spread over the recording."""
    if not (bodies := _bodies(samples, axes, calibration)):
        return ""
    if not setup.unoriented.isdisjoint(("head", *HAND_ROLES)):  # the other checks judge by their orientations
        return _up_problem(samples, axes, calibration, setup)
    problem = quaternion_problem(samples, axes, calibration) or _axes_problem(samples, axes, calibration)
    return problem or _hands_problem(samples, axes, calibration) or _feet_problem(bodies)


def quaternion_problem(samples: list[Poses], axes: str, calibration: Calibration) -> str:
    """A message if the quaternions look w-first, which turns a level head over, on its side or backward. Or empty."""
    if not (bodies := _bodies(samples, axes, calibration)):
        return ""
    upright, left, *_ = _posture_scores(bodies, calibration.floor)
    reordered = [{name: _w_first(pose) for name, pose in sample.items()} for sample in samples]
    corrected = _bodies(reordered, axes, calibration)
    then_upright, then_left, high, low, _ = _posture_scores(corrected, calibration.floor)
    if not (then_upright > UPRIGHT_HEAD and then_left > 0.3 and high > _MOSTLY and low >= 0):
        return ""
    cause = "its quaternions look as if w came first. The columns qx, qy, qz, qw must hold x, y, z, w"
    if upright < min(then_upright - 0.3, UPRIGHT_HEAD):
        return cause
    others = min(_overreach(bodies, calibration), _overreach(bodies, calibration, swapped=True))
    is_straighter = then_upright > upright + _TILTED
    is_easier = then_upright > upright - 0.01 and _overreach(corrected, calibration) + _OVERREACH / 2 < others
    return f"{cause}. If they do, its hands are swapped" if left < 0 and (is_straighter or is_easier) else ""


def floor_problem(samples: list[Poses], seconds: float, axes: str, calibration: Calibration, is_auto: bool) -> str:
    """A message if the floor is not where the calibration has it, or else empty. The samples span `seconds`."""
    if not (bodies := _bodies(samples, axes, calibration)):
        return ""
    top = max(body["head"].position[2] for body in bodies) - calibration.floor
    if is_auto and not OVER_THE_FLOOR[0] < top < OVER_THE_FLOOR[1]:
        return ""
    advice = "z = 0 must be the floor: shift every z, or open with a T-pose and set calibration to t-pose"
    lowest = [min(pose.position[2] for pose in body.values()) - calibration.floor for body in bodies]
    is_low = top < _CROUCHED * calibration.operator.head_height
    # Someone who once stands at full height may have gone down a slope since.
    if (depth := -np.percentile(lowest, 5 if is_low else 100)) > _UNDERGROUND:
        return f"its trackers are {depth:.2f} m below the floor. {advice}"
    is_upright = np.mean(list(map(_is_upright, bodies))) > _MOSTLY
    if is_auto and is_upright and all(body.keys().isdisjoint(_LOWER_BODY) for body in bodies):
        if top < _LOW_HEAD and _travel(bodies) > _WALK:
            return f"it walks with the head only {top:.2f} m above the floor. {advice}"
        if top < _STANDING[0] and seconds > _HELD:
            seated = "If the operator sits, set seated to true"
            return f"its head is never more than {top:.2f} m above the floor. {seated}. If not, {advice}"
    return ""


def low_head_warning(samples: list[Poses], axes: str, calibration: Calibration) -> str:
    """A warning for a head that is low, but not so low or for so long that the floor must be wrong. Or empty."""
    bodies = list(filter(_is_upright, _bodies(samples, axes, calibration)))
    top = max((body["head"].position[2] for body in bodies), default=0.0)
    if not OVER_THE_FLOOR[0] < top < (_LOW_WALKING_HEAD if _travel(bodies) > _WALK else _LOW_HEAD):
        return ""
    return f"the head stays below {top:.2f} m, so the operator is taken to crouch. If not, z = 0 is not the floor"


def usual_devices(samples: list[Poses], axes: str, setup: Setup) -> list[Poses]:
    """The samples, still in `axes`, with an upright device in place of each role that has only a position."""
    in_ros = ({name: to_ros(pose, axes) for name, pose in sample.items()} for sample in samples)
    return [{name: from_ros(pose, axes) for name, pose in setup.as_usual_devices(each).items()} for each in in_ros]


def _up_problem(samples: list[Poses], given: str, calibration: Calibration, setup: Setup) -> str:
    """Positions alone show which way is up. They do not show a mirror, as a mirrored person is a person too."""
    bodies = {axes: _bodies(usual_devices(samples, axes, setup), axes, calibration) for axes in AXES}
    scores = {axes: _posture_scores(bodies[axes], calibration.floor)[2:4] for axes in AXES}
    better = [
        axes for axes, each in scores.items() if each[0] > _MOSTLY and each.sum() > scores[given].sum() + _CONVINCING
    ]
    return f"it does not look like a person in {given} axes. Set axes to {' or '.join(better)}" if better else ""


def _bodies(samples: list[Poses], axes: str, calibration: Calibration) -> list[Poses]:
    """The joint centres by role, in ROS axes, for each sample that has a head."""
    mounts = calibration.mounts.items()
    bodies = [
        {mount.role: to_ros(sample[name], axes) @ mount.joint for name, mount in mounts if name in sample}
        for sample in samples
    ]
    return [body for body in bodies if "head" in body]


def _w_first(pose: Pose) -> Pose:
    return Pose(pose.position, from_quaternion(to_quaternion(pose.rotation)[W_LAST]))


def _is_upright(body: Poses) -> bool:
    return bool(body["head"].rotation[2, 2] > UPRIGHT_HEAD)


def _axes_problem(samples: list[Poses], given: str, calibration: Calibration) -> str:
    bodies = {axes: _bodies(samples, axes, calibration) for axes in AXES}
    scores = {axes: _posture_scores(bodies[axes], calibration.floor) for axes in AXES}
    enough = scores[given].sum() + _CONVINCING
    better = [axes for axes, each in scores.items() if each[:2].min() > 0.4 and each.sum() > enough]
    if not better:
        return ""
    best = max(better, key=lambda axes: float(scores[axes].sum()))
    if (AXES[best][2] == AXES[given][2]).all() and not _is_back_to_front(bodies[given], bodies[best], calibration):
        return ""
    return f"it does not look like a person in {given} axes. Set axes to {best}"


def _is_back_to_front(bodies: list[Poses], mirrored: list[Poses], calibration: Calibration) -> bool:
    """Hands may well hang behind the head. But people also walk forward, and look down more than up."""
    heads = [body["head"] for body in bodies]
    walked = sum((after.position - head.position) * LEVEL @ head.rotation[:, 0] for head, after in pairwise(heads))
    gaze = np.mean([head.rotation[2, 0] for head in heads])
    if walked > _WALK / 2 or gaze < -_TILTED:
        return False
    gain = _overreach(bodies, calibration) - _overreach(mirrored, calibration)
    is_behind = _posture_scores(bodies, 0)[4] < _BEHIND
    return bool(walked < -_WALK or gaze > _GAZING_UP or gain > _OVERREACH / 2 or is_behind)


def _posture_scores(bodies: list[Poses], floor: float) -> Array:
    """Each is at most 1: the head is upright, the left hand is left, the head is high, the hands are low, and ahead."""
    rows = []
    for body in bodies:
        position, rotation = body["head"]
        scores = [rotation[2, 2], 1.0, float(_STANDING[0] < position[2] - floor < _STANDING[1]), 0.0, 0.0]
        if (left := body.get("left_hand")) and (right := body.get("right_hand")):
            reach = (left.position + right.position) / 2 - position
            scores[1] = unit(left.position - right.position) @ rotation[:, 1]
            ahead = (reach * LEVEL) @ unit(np.cross(left.position - right.position, [0, 0, 1]))
            scores[3:] = -unit(reach)[2], float(np.clip(ahead / 0.15, -1, 1))
        rows.append(scores)
    return np.asarray(np.mean(rows, 0))


def _gaps(bodies: list[Poses], part: str) -> Array:
    """Metres by which the left one is to the right of the other, wherever the head is upright."""
    left, right = (f"{side}_{part}" for side in SIDES)
    both = [body for body in bodies if left in body and right in body and _is_upright(body)]
    return np.array([(body[right].position - body[left].position) @ body["head"].rotation[:, 1] for body in both])


def _hands_problem(samples: list[Poses], axes: str, calibration: Calibration) -> str:
    """Arms may stay crossed. But then each forearm leads back toward its own shoulder, and not to the other."""
    gaps = _gaps(bodies := _bodies(samples, axes, calibration), "hand")
    apart = gaps[np.abs(gaps) > _APART]
    if len(apart) <= len(bodies) / 4 or (apart > 0).mean() < _MOSTLY:
        return ""
    gain = _overreach(bodies, calibration) - _overreach(bodies, calibration, swapped=True)
    if np.percentile(apart, 95) > _CROSSABLE or gain > _OVERREACH:
        return "its left hand is on the right. Swap left_hand and right_hand; if they are right, an axis is mirrored"
    return ""


def _overreach(bodies: list[Poses], calibration: Calibration, swapped: bool = False) -> float:
    """Metres by which the upper arms fall short of the elbows, if the wrists are straight.

    How the devices sit in the hands may not be known yet, so it is the least over the usual ways.
    """
    if not (bodies := [body for body in bodies if body.keys() >= set(HAND_ROLES)]):
        return 0.0
    size, given = calibration.operator, {mount.role: mount.joint for mount in calibration.mounts.values()}
    usual = ({role: mount.joint for role, mount in standard_mounts(kind).items()} for kind in (0, 1))
    medians = []
    for grip in (given, dict.fromkeys(HAND_ROLES, AT_JOINT), *usual):
        misses = np.zeros(len(bodies))
        for role, source, outward in zip(HAND_ROLES, HAND_ROLES[::-1] if swapped else HAND_ROLES, OUTWARD, strict=True):
            elbow = (given[source].inverse() @ grip[role]).apply(-outward * size.forearm * LEFT)
            for index, body in enumerate(bodies):
                head = body["head"]
                shoulder = head.position - size.neck * UP + outward * size.shoulder * unit(head.rotation[:, 1] * LEVEL)
                misses[index] += max(length(body[source].apply(elbow) - shoulder) - size.upper_arm, 0) / 2
        medians.append(float(np.median(misses)))
    return min(medians)


def _feet_problem(bodies: list[Poses]) -> str:
    """One can stand, sit or dance with crossed feet, but not walk with them always so."""
    gaps = _gaps(bodies, "foot")
    if len(gaps) > _MOSTLY * len(bodies) and np.percentile(gaps, 10) > 0 and _travel(bodies) > _WALK:
        return "its left foot is on the right. Swap left_foot and right_foot"
    return ""


def _travel(bodies: list[Poses]) -> float:
    """Metres across the floor that the upright head covers."""
    places = [body["head"].position[:2] for body in bodies if _is_upright(body)]
    return float(np.hypot(*np.ptp(places, axis=0))) if places else 0.0
