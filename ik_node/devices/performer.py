"""The built-in performer: a headset and two controllers going through a short routine, over and over."""

from collections.abc import Iterator

import numpy as np
from scipy.interpolate import PchipInterpolator

from ik_node.chains.two_bone import upper_bone
from ik_node.formats.read.recording import Recording
from ik_node.frame import Frame
from ik_node.geometry import rotations
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import LEFT, UP, Array, cross, from_roll_pitch_yaw, from_x_and_z, unit
from ik_node.model.proportions import TYPICAL
from ik_node.model.roles import OUTWARD, SIDES
from ik_node.operator.tracking.calibration import STANDARD_DEVICES

RATE = 60

# A hand's place from its shoulder, in arm lengths along the chest's axes: forward, outward, up; and the forearm's roll.
_OUT, _DOWN, _READY = (0, 0.995, 0, 0), (0.15, 0.15, -0.93, 0), (0.55, 0.05, -0.45, 0.5)
_WAVE_IN, _WAVE_OUT = (0.35, 0.3, 0.42, 0.9), (0.3, 0.62, 0.33, 0.9)
_FAR, _HIGH, _LOW, _CARRY = (0.9, 0.1, 0.3, 0.8), (0.25, 0.2, 0.93, 0.3), (0.9, -0.1, -0.15, 0), (0.6, 0, -0.35, 0)

# Seconds; the hips' x, y, drop and heading; the trunk's lean and twist; the gaze's pitch and yaw; the hands.
# No two in a row are alike, or its trackers could be taken for frozen ones.
_ROUTINE = (
    (0.0, (0, 0, 0, 0), (0, 0), (0, 0), _OUT, _OUT),
    (1.2, (0.001, 0, 0, 0), (0, 0), (0, 0), _OUT, _OUT),
    (2.4, (0, 0, 0.01, 0), (0, 0), (0, 0), _READY, _READY),
    (3.8, (-0.09, 0, 0.03, 0.1), (0.25, 0.35), (-0.2, 0.2), _READY, _FAR),
    (5.5, (-0.2, 0, 0.4, 0), (0.7, 0), (-0.1, 0), _LOW, _LOW),
    (5.9, (-0.201, 0, 0.4, 0), (0.7, 0), (-0.1, 0), _LOW, _LOW),
    (7.4, (0, 0, 0.01, 0), (0, 0), (0.1, 0), _CARRY, _CARRY),
    (9.4, (0.8, -0.25, 0.02, -0.4), (0, 0), (0, -0.2), _CARRY, _CARRY),
    (10.9, (1.1, -0.4, 0, -0.5), (-0.05, 0), (-0.45, 0), _HIGH, _HIGH),
    (12.4, (1.05, -0.38, 0.01, -0.45), (0, 0), (0, 0.2), _DOWN, _DOWN),
    (15.4, (0.1, -0.04, 0.01, -0.1), (0, 0), (0, 0), _DOWN, _DOWN),
    (16.6, (0, 0, 0, 0), (0, 0), (0, 0), _DOWN, _DOWN),
    (17.6, (0, 0.02, 0, 0), (0, -0.1), (0, -0.1), _DOWN, _WAVE_IN),
    (18.1, (0, 0.021, 0, 0), (0, -0.1), (0, -0.1), _DOWN, _WAVE_OUT),
    (18.6, (0, 0.022, 0, 0), (0, -0.1), (0, -0.1), _DOWN, _WAVE_IN),
    (19.1, (0, 0.023, 0, 0), (0, -0.1), (0, -0.1), _DOWN, _WAVE_OUT),
    (20.4, (0, 0, 0.01, 0), (0, 0), (0, 0), _READY, _READY),
    (21.8, (-0.03, 0, 0.04, -0.15), (0.3, -0.45), (-0.2, -0.2), _FAR, _READY),
    (23.2, (0, 0, 0.01, 0), (0, 0), (0, 0), _DOWN, _DOWN),
    (24.5, (0, 0, 0, 0), (0, 0), (0, 0), _OUT, _OUT),
)


class Performer(Recording):
    """A synthetic recording that reaches, squats, walks and waves, at 60 Hz. It needs no hardware or file."""

    names = tuple(STANDARD_DEVICES)
    duration = _ROUTINE[-1][0]

    def __init__(self) -> None:
        self._curve = PchipInterpolator([key[0] for key in _ROUTINE], [np.concatenate(key[1:]) for key in _ROUTINE])

    def __len__(self) -> int:
        return round(self.duration * RATE)

    def __iter__(self) -> Iterator[Frame]:
        return (self.frame(index / RATE) for index in range(len(self)))

    def frame(self, time: float) -> Frame:
        """The three devices' poses at this second, in metres and ROS axes. The routine repeats after `duration`."""
        values = self._curve(time % self.duration)
        x, y, drop, facing, lean, twist, pitch, yaw = values[:8]
        trunk = Pose(np.array([x, y, TYPICAL.hip_height - drop]), from_roll_pitch_yaw(0, lean, facing + twist))
        chest = trunk @ Pose(UP * TYPICAL.trunk)
        joints = {"head": chest @ Pose(UP * TYPICAL.neck, from_roll_pitch_yaw(0, pitch, yaw))}
        for side, outward, hand in zip(SIDES, OUTWARD, values[8:].reshape(2, 4), strict=True):
            joints[f"{side}_hand"] = chest @ _hand(hand, outward)
        return Frame(time, {role: pose @ STANDARD_DEVICES[role] for role, pose in joints.items()})


def _hand(key: Array, outward: float) -> Pose:
    """In line with the forearm, with the elbow hanging down and back."""
    reach = key[:3] * [1, outward, 1] * TYPICAL.arm
    elbow_side = np.array([-1.0, 0.25 * outward, -1.5 * min(1, 3 * abs(key[0]) + 3 * max(key[2], 0))])
    hinge, _, bone = upper_bone(reach, cross(elbow_side, reach), TYPICAL.upper_arm, TYPICAL.forearm).T
    forearm = unit(reach - bone * TYPICAL.upper_arm)
    level = from_x_and_z(cross(hinge, forearm).tolist(), (-outward * hinge).tolist())
    return Pose(reach + LEFT * outward * TYPICAL.shoulder, level @ rotations.from_rotation_vector(LEFT * key[3]))
