"""Against a stand-in for the runtime, with the numbers of openvr.h. It shows our side only."""

import sys
from types import SimpleNamespace

import pytest

from ik_node import IkError
from ik_node.devices.live import open_source
from ik_node.devices.source import SourceSettings
from ik_node.operator import gamepad

NUMBERS = {
    "VRApplication_Background": 3,
    "TrackingUniverseStanding": 1,
    "TrackingResult_Running_OK": 200,
    "VREvent_Quit": 700,
    "TrackedDeviceClass_HMD": 1,
    "TrackedDeviceClass_Controller": 2,
    "TrackedDeviceClass_GenericTracker": 3,
    "TrackedControllerRole_LeftHand": 1,
    "TrackedControllerRole_RightHand": 2,
    "Prop_SerialNumber_String": 1002,
    "Prop_ControllerType_String": 7000,
    "k_EButton_ApplicationMenu": 1,
    "k_EButton_Grip": 2,
    "k_EButton_A": 7,
    "k_EButton_Axis0": 32,
}
# The class, the hand, the type and the tracking result.
DEVICES = [
    (1, 0, "vive", 200),
    (4, 0, "base_station", 200),
    (2, 2, "oculus_touch", 200),
    (2, 1, "oculus_touch", 201),
    (3, 0, "vive_tracker_waist", 200),
    (3, 0, "vive_tracker_left_ankle", 200),
    (3, 0, "vive_tracker_camera", 200),
]


@pytest.fixture
def source(monkeypatch):
    def pose(index, result):
        matrix = SimpleNamespace(m=[[1, 0, 0, 0], [0, 1, 0, 1.5], [0, 0, 1, -index]])
        return SimpleNamespace(bPoseIsValid=True, eTrackingResult=result, mDeviceToAbsoluteTracking=matrix)

    axes = [SimpleNamespace(x=0.5, y=0.25), SimpleNamespace(x=1.0, y=0.0)]
    system = SimpleNamespace(
        pollNextEvent=lambda event: False,
        getDeviceToAbsoluteTrackingPose=lambda *_: [pose(index, device[3]) for index, device in enumerate(DEVICES)],
        getTrackedDeviceClass=lambda index: DEVICES[index][0],
        getControllerRoleForTrackedDeviceIndex=lambda index: DEVICES[index][1],
        getStringTrackedDeviceProperty=lambda index, key: {1002: f"LHR-{index}", 7000: DEVICES[index][2]}[key],
        getControllerState=lambda index: (True, SimpleNamespace(rAxis=axes, ulButtonPressed=0b100)),
    )
    quitting = SimpleNamespace(eventType=700)
    module = SimpleNamespace(**NUMBERS, init=lambda kind: system, VREvent_t=lambda: quitting, __spec__=object())
    monkeypatch.setitem(sys.modules, "openvr", module)
    return open_source(SourceSettings("steamvr")), system


def test_devices_get_their_roles_and_a_guessed_pose_is_left_out(source):
    poses, pad, *_ = source[0].read(1)
    assert {name: pose.position.tolist() for name, pose in poses.items()} == {
        name: [index, 0, 1.5]
        for name, index in {"head": 0, "right_hand": 2, "pelvis": 4, "left_foot": 5, "LHR-6": 6}.items()
    }
    assert pad.axes == (0, 0, -0.5, 0.25, 0, -1) and pad.is_down(gamepad.GRIPS[1]) and sum(pad.buttons) == 1
    assert pad.lost == ("left",)


def test_it_says_when_steamvr_quits(source):
    source[1].pollNextEvent = lambda event: True
    with pytest.raises(IkError, match="quit"):
        source[0].read(1)


GRIP_OR_A, UPPER, STICK = 1 << 2, 1 << 1, 1 << 32


@pytest.mark.parametrize(
    ("left", "right", "push", "expected"),
    [
        (0, GRIP_OR_A, 0, [gamepad.GRIPS[1]]),  # one press alone engages nothing
        (0, GRIP_OR_A | UPPER, 0, [gamepad.A, gamepad.GRIPS[1]]),
        (UPPER, GRIP_OR_A, 0, [gamepad.B, gamepad.GRIPS[1]]),
        (UPPER, 0, 0, [gamepad.Y]),
        (GRIP_OR_A, GRIP_OR_A | UPPER, 0, [gamepad.X, *gamepad.GRIPS]),
        (STICK, 0, 0, [gamepad.STICK_CLICKS[0]]),
        (STICK, 0, 0.75, []),  # it only drives
    ],
)
def test_a_valve_index_reaches_every_default_control(source, left, right, push, expected):
    source, system = source
    poses, axes = system.getDeviceToAbsoluteTrackingPose(), [SimpleNamespace(x=0.0, y=push), SimpleNamespace(x=0.0)]
    poses[3].eTrackingResult = 200
    system.getDeviceToAbsoluteTrackingPose = lambda *_: poses
    system.getStringTrackedDeviceProperty = lambda index, key: {1002: f"LHR-{index}", 7000: "knuckles"}[key]
    system.getControllerState = lambda i: (True, SimpleNamespace(rAxis=axes, ulButtonPressed={2: right, 3: left}[i]))
    assert [index for index, is_down in enumerate(source.read(1).gamepad.buttons) if is_down] == expected


def test_trackers_on_the_wrists_send_no_gamepad_that_would_override_pedals(source):
    kinds = ["vive", "vive_tracker_left_wrist", "vive_tracker_right_wrist"] + ["vive_tracker_camera"] * 4
    source[1].getTrackedDeviceClass = lambda index: 3 if index else 1
    source[1].getStringTrackedDeviceProperty = lambda index, key: {1002: f"LHR-{index}", 7000: kinds[index]}[key]
    poses, pad, *_ = source[0].read(1)
    assert "right_hand" in poses and pad is None
