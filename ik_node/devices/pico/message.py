"""The app's `Tracking` message. Its poses are in OpenXR's axes, from where the head was when the app started."""

import json
import re
from typing import Any, NamedTuple

from ik_node.devices.headset import Controller, bare_hand, gamepad_of
from ik_node.devices.source import MOST_DEVICES
from ik_node.geometry.axes import to_ros
from ik_node.geometry.pose import Pose
from ik_node.model.roles import SIDES
from ik_node.operator.gamepad import Gamepad
from ik_node.operator.tracking.calibration import STANDARD_DEVICES

_CONTROLS = ("axisX", "axisY", "trigger", "grip", "axisClick", "primaryButton", "secondaryButton")
_BY_CONTROLLERS, _BY_HANDS = 1, 2  # values of `Input`; the app keeps sending what is not in use
_WRIST, _TIPS = 1, (5, 10, 15, 20, 25)  # of a hand's 26 joints
# Of the body's 24, which are SMPL's. Each has the world's axes in a T-pose.
_PELVIS, _UPPER_SPINE, _HEAD = 0, 9, 15
_HIPS, _KNEES, _ANKLES, _TOES = (1, 2), (4, 5), (7, 8), (10, 11)
_SHOULDERS, _ELBOWS, _WRISTS = (16, 17), (18, 19), (20, 21)
_SERIAL = re.compile(r"[\w-]{1,100}")


class Tracking(NamedTuple):
    """Poses are in ROS axes, and those of absent devices are left out."""

    roles: dict[str, Pose]
    trackers: dict[str, Pose]  # by serial
    gamepad: Gamepad | None


def parse(content: bytes) -> Tracking | None:
    """None for a call of another function. Raises a ValueError for anything that the app would not send."""
    try:
        call = json.loads(content)
        if call.get("functionName") != "Tracking":
            return None
        return _tracking(json.loads(call["value"]) if isinstance(call["value"], str) else call["value"])
    except (AttributeError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise ValueError(error) from None


def _tracking(state: dict[str, Any]) -> Tracking:
    if state.get("appState", {}).get("focus") is False:  # a menu is open, and takes the buttons
        return Tracking({}, {}, None)
    poses: dict[str, Pose | None] = {**_body(state.get("Body", {}).get("joints", ()))}
    if "Head" in state:
        poses["head"] = _pose(state["Head"].get("pose")) if state["Head"].get("status") != 0 else None
    controllers: list[Controller | None] = [None] * len(SIDES)
    for index, side in enumerate(SIDES) if state.keys() & {"Controller", "Hand"} else ():
        hand, controls = state.get("Hand", {}).get(f"{side}Hand", {}), state.get("Controller", {}).get(side, {})
        poses[f"{side}_hand"] = None  # the body's is then only a guess
        joints = hand.get("HandJointLocations", ()) if hand.get("isActive") else ()
        if len(joints) > _TIPS[-1] and state.get("Input") != _BY_CONTROLLERS:
            wrist, *tips = (_pose(joints[joint]["p"]) for joint in (_WRIST, *_TIPS))
            poses |= bare_hand(side, wrist, tips)
        elif state.get("Input") != _BY_HANDS and (grip := _pose(controls.get("pose"))) and grip.position.any():
            poses[f"{side}_hand"] = grip
            controllers[index] = Controller(*(float(controls.get(key, 0)) for key in _CONTROLS))
    seen = {name: pose for name, pose in poses.items() if pose}
    return Tracking(seen, _trackers(state.get("Motion", {})), gamepad_of(controllers))


def _body(entries: list[dict[str, Any]]) -> dict[str, Pose]:
    """As devices at the joint centres, or empty while any joint is absent."""
    joints = [_pose(entry["p"]) for entry in entries[: _WRISTS[1] + 1]]
    if len(found := list(filter(None, joints))) <= _WRISTS[1]:
        return {}
    toes = (found[ankle].inverse().apply(found[toe].position) for ankle, toe in zip(_ANKLES, _TOES, strict=True))
    if sum(toe[0] for toe in toes) < 0:  # it is mirrored: pico-bridge's app leaves the body alone in Unity's axes
        found = list(filter(None, (_pose(entry["p"], "unity") for entry in entries[: len(found)])))

    def between(pair: tuple[int, int], bone: int) -> Pose:
        return Pose((found[pair[0]].position + found[pair[1]].position) / 2, found[bone].rotation)

    poses = {"head": found[_HEAD], "pelvis": between(_HIPS, _PELVIS), "chest": between(_SHOULDERS, _UPPER_SPINE)}
    for index, side in enumerate(SIDES):
        poses[f"{side}_elbow"] = Pose(found[_ELBOWS[index]].position, found[_SHOULDERS[index]].rotation)
        poses[f"{side}_knee"] = Pose(found[_KNEES[index]].position, found[_HIPS[index]].rotation)
        poses[f"{side}_hand"] = found[_WRISTS[index]]
        poses[f"{side}_foot"] = found[_ANKLES[index]]
    return {role: pose @ STANDARD_DEVICES.get(role, Pose()) for role, pose in poses.items()}


def _trackers(motion: dict[str, Any]) -> dict[str, Pose]:
    """The app keeps the entries of trackers that have gone, after the first `len`."""
    entries = motion.get("joints", ())[: motion.get("len")][:MOST_DEVICES]
    poses = {entry.get("sn", f"tracker{index}"): _pose(entry["p"]) for index, entry in enumerate(entries)}
    return {serial: pose for serial, pose in poses.items() if pose and _SERIAL.fullmatch(serial)}


def _pose(text: str | None, axes: str = "openxr") -> Pose | None:
    values = list(map(float, text.split(","))) if text else []
    if not any(values):
        return None
    if len(values) != 7:
        raise ValueError(f"a pose has {len(values)} numbers, not 7. Set the headset to a language with decimal points")
    pose = Pose.from_values(values)
    return pose and to_ros(pose, axes)
