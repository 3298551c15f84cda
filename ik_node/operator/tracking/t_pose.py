"""Measures the operator, and how each device is strapped on, from a T-pose with the palms down."""

import math
from collections import deque
from collections.abc import Mapping

import numpy as np
from scipy.optimize import linear_sum_assignment

from ik_node.errors import CalibrationError
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import (
    UP,
    Rotation,
    Vector,
    angle_between,
    from_heading,
    heading,
    length,
    nearest_rotation,
    wrap_angle,
)
from ik_node.model.proportions import TYPICAL, Proportions
from ik_node.model.roles import OUTWARD, ROLES, SIDES
from ik_node.operator.tracking.calibration import AT_JOINT, LEG_ROLES, STANDARD_DEVICES, Calibration, Mount, Setup

STILLNESS = 0.25  # seconds
_STILL_METRES, _STILL_RADIANS = 0.02, 0.1
_HEADSET_TILT = 0.6  # radians; a head device further than this from level and forward is strapped on some other way
_LINED_UP = 0.4  # radians
_HEIGHTS = (0.85, 2.1)  # metres, of the skull's base
# These are in heights of the operator's head.
_SPANS = (0.72, 1.2)  # from wrist to wrist
_HAND_DROOP, _HANDS_OFF_CENTRE, _FARTHEST_MOUNT, _HIGHEST_FOOT_MOUNT = 0.13, 0.17, 0.2, 0.1


class TPoseCalibrator:
    """Watches frames until they hold a still T-pose. `problem` says why they do not yet."""

    def __init__(self, shape: Proportions, setup: Setup | None = None) -> None:
        self._shape, self._setup = shape, setup or Setup()
        self._window: deque[tuple[float, Mapping[str, Pose]]] = deque()
        self.problem = "no tracker was seen"

    def update(self, time: float, devices: Mapping[str, Pose]) -> Calibration | None:
        """Gives the calibration once a T-pose has been held still for long enough. `time` is in seconds."""
        if not devices:
            return None
        if self._window and time < self._window[-1][0]:
            self._window.clear()
        self._window.append((time, devices))
        while len(self._window) > 1 and self._window[1][0] <= time - STILLNESS:
            self._window.popleft()
        try:
            if time - self._window[0][0] < STILLNESS - 1e-6:
                raise CalibrationError(f"the pose must be held for {STILLNESS} s")
            return calibrate(self._setup.as_usual_devices(self._still_poses()), self._shape, self._setup.seated)
        except CalibrationError as error:
            self.problem = str(error)
            return None

    def _still_poses(self) -> dict[str, Pose]:
        means = {}
        for name in dict.fromkeys(name for _, devices in self._window for name in devices):
            poses = [devices[name] for _, devices in self._window if name in devices]
            positions, rotations = (np.array(part) for part in zip(*poses, strict=True))
            mean = means[name] = Pose(positions.mean(0), nearest_rotation(rotations.mean(0)))
            turned = max(angle_between(mean.rotation, rotation) for rotation in rotations[[0, -1]])
            if np.linalg.norm(positions - mean.position, axis=1).max() > _STILL_METRES or turned > _STILL_RADIANS:
                raise CalibrationError(f"{name} is moving: hold still")
        return means


def calibrate(devices: Mapping[str, Pose], shape: Proportions, seated: bool = False) -> Calibration:
    """From one T-pose. A device whose name is no role gets the role of where it is. `seated` leaves out the legs."""
    names = {name: name for name in devices if name in ROLES}
    names |= _head_and_hands(devices, names)
    head, left, right = (devices[names[role]] for role in STANDARD_DEVICES)
    line = left.position - right.position
    facing = from_heading(math.atan2(-line[0], line[1]))
    is_headset = angle_between(head.rotation, facing) < _HEADSET_TILT
    if (
        head.rotation[2, 2] > 0.9
        and abs(wrap_angle(heading(head.rotation) - heading(facing))) > math.pi - _HEADSET_TILT
    ):
        raise CalibrationError("the left hand is on the right: swap the controllers")
    worn = STANDARD_DEVICES | _skeletons_joints(devices, names["head"], facing)
    skull_base = head.position - (head.rotation @ worn["head"].position if is_headset else 0.1 * UP)
    wrists = [
        hand.position - facing @ worn[f"{side}_hand"].position for side, hand in zip(SIDES, (left, right), strict=True)
    ]
    span = length(wrists[0] - wrists[1])
    floor = _floor(float(skull_base[2]), span, shape, seated)
    operator = shape.with_head_height(float(skull_base[2]) - floor)
    ground = Pose(np.array([*skull_base[:2], floor]), facing)
    _check_arms([ground.inverse().apply(wrist) for wrist in wrists], operator)
    operator = operator.with_wrist_span(span)

    joints = {role: ground.apply(point) for role, point in _joint_centres(operator).items()}
    joints |= {"head": skull_base, "left_hand": wrists[0], "right_hand": wrists[1]}
    if seated:  # the thighs are level
        joints |= {role: joints[role] + operator.thigh * (facing[:, 0] + UP) for role in LEG_ROLES}
    names |= _other_roles(devices, names, joints)
    names = {role: name for role, name in names.items() if not (seated and role in LEG_ROLES)}
    mounts = {name: _mount(role, name, devices[name], joints[role], facing, operator) for role, name in names.items()}
    if is_headset:
        mounts[names["head"]] = Mount("head", worn["head"].inverse())
    return Calibration(operator, mounts, floor)


def _head_and_hands(devices: Mapping[str, Pose], names: Mapping[str, str]) -> dict[str, str]:
    """The head is the highest device, and the hands are the furthest from it to either side."""
    found, spare = dict(names), [name for name in devices if name not in names.values()]
    for role in STANDARD_DEVICES:
        if role in found:
            continue
        if not spare:
            raise CalibrationError(f"a T-pose needs the head and both hands, and {role} is not tracked")
        if role == "head":
            found[role] = max(spare, key=lambda name: float(devices[name].position[2]))
        else:
            head, outward = devices[found["head"]], OUTWARD[role == "right_hand"]
            leftward = from_heading(heading(head.rotation))[:, 1]
            found[role] = spare[int(np.argmax([outward * leftward @ devices[name].position for name in spare]))]
        spare.remove(found[role])
    return found


def _skeletons_joints(devices: Mapping[str, Pose], head: str, facing: Rotation) -> dict[str, Pose]:
    """Which of the head and hands are given at their joint centres, and are no headset or controller.

    A motion capture suit or SlimeVR sends a skeleton. In a T-pose all of its frames line up, as hardware never does.
    """
    others = [pose for name, pose in devices.items() if name != head]
    if len(others) < 3 or any(angle_between(pose.rotation, facing) > _LINED_UP for pose in others):
        return {}
    ahead = (devices[head].position - np.mean([pose.position for pose in others], 0)) @ facing[:, 0]
    has_headset = ahead > STANDARD_DEVICES["head"].position[0] / 2
    return {role: AT_JOINT for role in STANDARD_DEVICES if not (role == "head" and has_headset)}


def _floor(head_height: float, span: float, shape: Proportions, seated: bool) -> float:
    """Zero, unless the operator sits, or no one could stand that tall on it. Then the arms tell the operator's size."""
    if _HEIGHTS[0] < head_height < _HEIGHTS[1] and not seated:
        return 0.0
    size = span * shape.head_height / (2 * (shape.shoulder + shape.arm))
    if size < 0.7 * TYPICAL.head_height:
        advice = "stretch both arms out to the sides" if seated else "stand up, arms out"
        raise CalibrationError(f"the head is {head_height:.2f} m high and the hands {span:.2f} m apart: {advice}")
    return head_height - size


def _check_arms(wrists: list[Vector], operator: Proportions) -> None:
    size = operator.head_height
    for side, wrist in zip(SIDES, wrists, strict=True):
        rise = wrist[2] - (size - operator.neck)
        if abs(rise) > _HAND_DROOP * size:
            where = f"{100 * abs(rise):.0f} cm {'above' if rise > 0 else 'below'} the shoulder"
            raise CalibrationError(f"the {side} hand is {where}: hold both arms level")
    span = length(wrists[0] - wrists[1])
    if span < _SPANS[0] * size:
        raise CalibrationError(f"the hands are only {span:.2f} m apart: stretch both arms out to the sides")
    if span > _SPANS[1] * size:
        advice = "stand up straight, or set seated to true"
        raise CalibrationError(f"the head is only {size:.2f} m high, for arms of {span:.2f} m: {advice}")
    if length((wrists[0] + wrists[1])[:2] / 2) > _HANDS_OFF_CENTRE * size:
        raise CalibrationError("the hands are not in line with the head: stand upright, arms straight out to the sides")


def _joint_centres(operator: Proportions) -> dict[str, Vector]:
    shoulders = operator.hip_height + operator.trunk
    points = {"pelvis": (0, 0, operator.hip_height), "chest": (0, 0, shoulders - 0.25 * operator.trunk)}
    centres = {role: np.array(point) for role, point in points.items()}
    for side, outward in zip(SIDES, OUTWARD, strict=True):
        centres[f"{side}_elbow"] = np.array([0, outward * (operator.shoulder + operator.upper_arm), shoulders])
        centres[f"{side}_knee"] = np.array([0, outward * operator.hip, operator.ankle + operator.shin])
        centres[f"{side}_foot"] = np.array([0, outward * operator.hip, operator.ankle])
    return centres


def _other_roles(devices: Mapping[str, Pose], names: Mapping[str, str], joints: Mapping[str, Vector]) -> dict[str, str]:
    spare, roles = [name for name in devices if name not in names.values()], [r for r in ROLES if r not in names]
    if len(spare) > len(roles):
        raise CalibrationError(f"there are {len(devices)} devices, and only {len(ROLES)} roles")
    distances = [[length(devices[name].position - joints[role]) for role in roles] for name in spare]
    rows, columns = linear_sum_assignment(np.square(np.reshape(distances, (len(spare), len(roles)))))
    return {roles[column]: spare[row] for row, column in zip(rows, columns, strict=True)}


def _mount(role: str, name: str, device: Pose, joint: Vector, facing: Rotation, operator: Proportions) -> Mount:
    offset = (device.position - joint) @ facing
    if length(offset) > _FARTHEST_MOUNT * operator.head_height:
        raise CalibrationError(
            f"{name} is {100 * length(offset):.0f} cm from where the {role.replace('_', ' ')} should be"
        )
    is_foot = role.endswith("foot")
    if is_foot:  # people stand as wide as they like
        joint = joint + facing[:, 1] * offset[1]
    on_shin = is_foot and offset[2] + operator.ankle > _HIGHEST_FOOT_MOUNT * operator.head_height
    return Mount(role, device.inverse() @ Pose(joint, facing), bool(on_shin))
