"""The bundled robot under the joint names of Unitree's."""

import re

from ik_node import Model
from test.urdfs import without

COMMON = {"forearm_roll": "wrist_roll", "wrist_roll": "wrist_yaw"}


def digit(side, joints, at, way, ranges, axes):
    """A chain of 4 cm links from the hand."""
    text, parent = "", f"{side}_hand"
    for joint, (lower, upper), axis in zip(joints, ranges, axes, strict=True):
        text += f"""<link name="{joint}"/><joint name="{joint}_joint" type="revolute"><parent link="{parent}"/>
            <child link="{joint}"/><origin xyz="{at}"/><axis xyz="{axis}"/>
            <limit lower="{lower}" upper="{upper}" effort="1" velocity="6"/></joint>"""
        parent, at = joint, way
    return f"""{text}<link name="{parent}_tip"/><joint name="{parent}_end" type="fixed"><parent link="{parent}"/>
        <child link="{parent}_tip"/><origin xyz="{way}"/></joint>"""


def fingers(hands, side, s):
    curl, down = f"{-s} 0 0", "0 0 -0.04"
    if hands == "dex3":
        thumb = [f"{side}_hand_thumb_{n}" for n in range(3)]
        text = digit(
            side, thumb, "0 0 -0.04", f"0 {-0.03 * s} 0", [(-1, 1), (0, 1), (0, 1.7)], ["0 0 1", *[f"{s} 0 0"] * 2]
        )
        for finger, x in (("index", 0.02), ("middle", -0.02)):
            text += digit(
                side, [f"{side}_hand_{finger}_{n}" for n in range(2)], f"{x} 0 -0.1", down, [(0, 1.5)] * 2, [curl] * 2
            )
        return text
    thumb = [f"{side[0].upper()}_thumb_proximal_{axis}" for axis in ("yaw", "pitch")]
    text = digit(side, thumb, "0.02 0 -0.04", "0.04 0 -0.02", [(-0.1, 1.3), (-0.1, 0.6)], [f"0 0 {-s}", "0 1 0"])
    for finger, x in (("index", 0.03), ("middle", 0.01), ("ring", -0.01), ("pinky", -0.03)):
        text += digit(side, [f"{side[0].upper()}_{finger}_proximal"], f"{x} 0 -0.1", "0 0 -0.07", [(0, 1.7)], [curl])
    return text


def unitree_urdf(kind="G1", hands=None):
    robot = Model.load("robot")
    text = without(robot, robot.tree.joints[robot.anatomy.neck_joints[0]].child)
    for name in robot.joint_names:
        side, _, part = name.partition("_")
        new = f"{side}_{COMMON.get(part, part)}"
        new = new if kind == "G1" or side != "waist" else {"yaw": "torso"}.get(part, f"spare_{part}")
        text = text.replace(f'<joint name="{name}"', f'<joint name="{new}_joint"')
    return (
        text.replace("</robot>", fingers(hands, "left", 1) + fingers(hands, "right", -1) + "</robot>")
        if hands
        else text
    )


def with_fingertips(urdf):
    """With shapes, by which a simulated hand can hold something."""
    ball = '<collision><geometry><sphere radius="0.01"/></geometry></collision>'
    return re.sub(r'(<link name="\w+_hand_\w+_tip")/>', rf"\1>{ball}</link>", urdf)


def bitwise_crc(words):
    crc = 0xFFFFFFFF
    for word in words:
        crc ^= word
        for _ in range(32):
            crc = (crc << 1 ^ (0x04C11DB7 if crc >> 31 else 0)) & 0xFFFFFFFF
    return crc
