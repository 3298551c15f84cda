"""Packets as XRoboToolkit's app sends them, put together from the protocol's description."""

import json
import struct

import numpy as np

from ik_node import Pose
from ik_node.operator.tracking.calibration import STANDARD_DEVICES
from test.actor import Actor
from test.skeletons import bones

ABSENT = "0,0,0,0,0,0,0"
ORIGIN = 1.64  # metres above the floor, where the app started
SMPL = "Hips *UpLeg Spine *Leg Spine *Foot Chest *FootTip Neck *Shoulder Head *Arm *ForeArm *Hand *HandTip"


def text(pose, mirror=1):
    x, y, z, qx, qy, qz, qw = pose.values()
    return ",".join(map(str, (-y, z - ORIGIN, -x * mirror, -qy, qz, -qx * mirror, qw * mirror)))


def packet(content, command=0x6D):
    return struct.pack("<BBI", 0x3F, command, len(content)) + content + struct.pack("<qB", 1_700_000_000_000, 0xA5)


def tracking(state):
    return packet(json.dumps({"functionName": "Tracking", "value": json.dumps(state)}).encode())


def headset(angles, left=(), right=()):
    """`left` and `right` have the controls that are not at rest."""
    devices = Actor().devices(angles, STANDARD_DEVICES)
    rest = dict.fromkeys(("axisX", "axisY", "grip", "trigger"), 0.0)
    rest |= dict.fromkeys(("axisClick", "primaryButton", "secondaryButton", "menuButton"), False)
    controllers = {
        side: rest | {"pose": text(devices[f"{side}_hand"])} | dict(given)
        for side, given in (("left", left), ("right", right))
    }
    head = {"pose": text(devices["head"]), "status": 3}
    return {"appState": {"focus": True}, "Head": head, "Controller": controllers, "Input": 1}


def body(angles, mirror=1, lift=0.0):
    skeleton, sides = bones(angles), ("Left", "Right")
    names = [word.replace("*", side) for word in SMPL.split() for side in (sides if "*" in word else [""])]
    poses = (Pose(np.array([0, 0, lift])) @ skeleton[name][1] for name in names)
    return {"Body": {"joints": [{"p": text(pose, mirror), "t": 0} for pose in poses]}}
