"""Motions of the bundled robot, from geometry. Its thighs and shins are 0.33 m long, and its ankles 0.06 m high."""

import numpy as np

from ik_node import Configuration, Pose, rest_configuration
from ik_node.formats.write.samples import Sample

BONE, ANKLE = 0.33, 0.06


def posed(robot, pelvis, ankles, **joints):
    """Upright, with level feet. The pelvis is at (x, y, z), and each sole's ankle at (x, height above the floor)."""
    positions = dict(zip(robot.joint_names, rest_configuration(robot).positions, strict=True))
    for side, (x, height) in zip(("left", "right"), ankles, strict=True):
        ahead, down = x - pelvis[0], pelvis[2] - ANKLE - height
        bend, swing = np.arccos(np.hypot(ahead, down) / (2 * BONE)), np.arctan2(ahead, down)
        positions |= {f"{side}_hip_pitch": -swing - bend, f"{side}_knee": 2 * bend, f"{side}_ankle_pitch": swing - bend}
    return Configuration.of(Pose(np.array(pelvis, float)), np.array(list((positions | joints).values())))


def sampled(pose_at, seconds, rate=50):
    return [Sample(float(time), pose_at(time)) for time in np.arange(round(seconds * rate) + 1) / rate]


def jump(robot, bench=0.0, **joints):
    """It takes off at 0.6 s, falls at 7 m/s2 as a scaled capture does, and lands at 0.9 s, `bench` metres higher."""

    def pose_at(time):
        flown = np.clip(time - 0.6, 0, 0.3)
        height = bench * flown / 0.3 + 3.5 * flown * (0.3 - flown)
        away = np.clip(max(0.6 - time, time - 0.9), 0, 0.3)
        crouch = (1.05 + bench / 0.3 * (1 if time < 0.6 else -1)) * away * (1 - away / 0.3) ** 2
        return posed(robot, (0, 0, 0.63 + height - crouch), [(0, height)] * 2, **joints)

    return sampled(pose_at, 1.8)


def walk(robot, seconds=3.0, lift=0.05):
    """At 0.4 m/s, with a step every 0.5 s. Its weight is never over one foot, so it is never in static balance."""

    def ankle(time):
        strides, phase = divmod(time, 1.0)
        swung = np.clip((phase - 0.55) / 0.4, 0, 1)
        return 0.4 * (strides + swung**2 * (3 - 2 * swung)) + 0.1, lift * np.sin(np.pi * swung)

    def pose_at(time):
        (x, height), left = ankle(time + 0.5), ankle(time)
        return posed(robot, (0.4 * time, 0, 0.66), [left, (x - 0.2, height)])

    return sampled(pose_at, seconds)
