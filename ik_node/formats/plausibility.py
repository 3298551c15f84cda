"""Refuses a recording that is in other units or axes than it is being read in. Its result would be silently wrong."""

from collections.abc import Iterable, Mapping
from itertools import combinations, islice

import numpy as np

from ik_node.errors import InputError
from ik_node.geometry.axes import AXES, to_ros
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import LEVEL, length, unit
from ik_node.model.roles import HANDS, ROLES
from ik_node.tracking.calibration import Calibration
from ik_node.tracking.frame import TARGET_PREFIXES, Frame

_FRAMES, _SAMPLES = 3000, 100  # from the start
_SLOWEST = 0.9  # seconds between rows
_WIDEST, _HIGHEST, _FASTEST = 4.0, 20.0, 20.0  # metres and m/s, of an operator
_STANDING = (0.9, 2.2)  # metres
_CONVINCING = 0.9  # signs of a person by which other axes must do better
_ASTRAY, _CONVINCING_HEIGHTS = 0.1, 4.0  # model sizes from their usual heights; and times as far as in other axes
_OVERRIDE = "If it is right as it is, set input.check to false"


def check_plausible(
    frames: Iterable[Frame],
    label: str,
    axes: str,
    size: float,
    calibration: Calibration | None,
    heights: Mapping[str, float],
) -> None:
    """`size` is the model's, and `heights` are those of its link targets at rest, if it stands on the floor.

    Without a `calibration`, nothing is known of which way the devices face.
    """
    opening = list(islice(frames, _FRAMES))
    stride = max(len(opening) // _SAMPLES, 1)
    samples = [{name: pose for name, pose in frame.poses.items() if pose} for frame in opening[::stride]]
    problem = _time_problem(opening) or _length_problem(samples, [frame.time for frame in opening[::stride]], size)
    problem = problem or _up_problem(samples, axes, heights, size)
    if problem := problem or (_axes_problem(samples, axes, calibration) if calibration else ""):
        raise InputError(f"{label}: {problem}. {_OVERRIDE}")


def _time_problem(frames: list[Frame]) -> str:
    steps = np.diff([frame.time for frame in frames])
    if len(steps) > 3 and (steps < 0).mean() > 0.25:
        return "its rows are not in the order of their times"
    if (steps > 0).sum() > 3 and (step := np.median(steps[steps > 0])) > _SLOWEST:
        return f"its rows are {step:g} seconds apart. If `time` is in milliseconds, set input.time to ms"
    return ""


def _length_problem(samples: list[dict[str, Pose]], times: list[float], size: float) -> str:
    advice = "If it is in centimetres or millimetres, set input.length to cm or mm"
    for is_link, widest, highest in ((False, _WIDEST, _HIGHEST), (True, 10 * size, _HIGHEST * size)):
        groups = [
            [pose.position for name, pose in sample.items() if name.startswith(TARGET_PREFIXES) == is_link]
            for sample in samples
        ]
        spans = [
            np.median([length(one - other) for one, other in combinations(group[:12], 2)])
            for group in groups
            if len(group) > 1
        ]
        if spans and np.median(spans) > widest:
            return f"its poses are {np.median(spans):.0f} m apart. {advice}"
        # Which way is up is not known yet, but someone far away in two directions is still near the floor.
        alone = [np.abs(group[0]) for group in groups if len(group) == 1]
        if not spans and alone and (distance := np.median(np.max(alone, 1))) > highest:
            return f"its pose is {distance:.0f} m from the origin. {advice}"
    speeds = [
        length(pose.position - before[name].position) / (end - start)
        for before, after, start, end in zip(samples, samples[1:], times, times[1:], strict=False)
        for name, pose in after.items()
        if name in before and end > start and not name.startswith(TARGET_PREFIXES)
    ]
    return (
        f"it moves at {np.median(speeds):.0f} m/s. {advice}" if len(speeds) > 9 and np.median(speeds) > _FASTEST else ""
    )


def _up_problem(samples: list[dict[str, Pose]], given: str, heights: Mapping[str, float], size: float) -> str:
    """Link targets show which way is up, but not which way is left."""
    targets = [(sample[name].position, heights[name]) for sample in samples for name in heights.keys() & sample.keys()]
    if not targets:
        return ""
    positions, usual = map(np.array, zip(*targets, strict=True))
    astray = {axes: np.abs(positions @ change[2] - usual).mean() for axes, change in AXES.items()}
    better = [axes for axes in AXES if astray[given] > max(_ASTRAY * size, _CONVINCING_HEIGHTS * astray[axes])]
    return f"its links are not upright in {given} axes. Set axes to {' or '.join(better)}" if better else ""


def _axes_problem(samples: list[dict[str, Pose]], given: str, calibration: Calibration) -> str:
    signs = {}
    for axes in AXES:
        bodies = [
            {
                mount.role: to_ros(sample[name], axes) @ mount.joint
                for name, mount in calibration.mounts.items()
                if name in sample
            }
            for sample in samples
        ]
        if not (rows := [_signs_of_a_person(body, calibration.floor) for body in bodies if "head" in body]):
            return ""
        signs[axes] = np.mean(rows, 0)
    better = [
        axes for axes, each in signs.items() if each[:2].min() > 0.4 and each.sum() > signs[given].sum() + _CONVINCING
    ]
    if not better:
        return ""
    best = max(better, key=lambda axes: float(signs[axes].sum()))
    return f"it does not look like a person in {given} axes. Set axes to {best}"


def _signs_of_a_person(body: dict[str, Pose], floor: float) -> list[float]:
    """Each is up to 1: the head is upright, the left hand is on the left, the head is high, the hands low and ahead."""
    position, rotation = body["head"]
    signs = [rotation[2, 2], 1.0, float(_STANDING[0] < position[2] - floor < _STANDING[1]), 0.0, 0.0]
    left, right = (body.get(ROLES[hand]) for hand in HANDS)
    if left and right:
        reach = (left.position + right.position) / 2 - position
        signs[1] = unit(left.position - right.position) @ rotation[:, 1]
        ahead = (reach * LEVEL) @ unit(np.cross(left.position - right.position, [0, 0, 1]))
        signs[3:] = -unit(reach)[2], float(np.clip(ahead / 0.15, -1, 1))
    return signs
