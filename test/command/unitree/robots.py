"""The bundled robot under the joint names of Unitree's."""

from ik_node import Model
from test.urdfs import without

COMMON = {"forearm_roll": "wrist_roll", "wrist_roll": "wrist_yaw"}


def unitree_urdf(kind="G1"):
    robot = Model.load("robot")
    text = without(robot, robot.tree.joints[robot.anatomy.neck_joints[0]].child)
    for name in robot.joint_names:
        side, _, part = name.partition("_")
        new = f"{side}_{COMMON.get(part, part)}"
        new = new if kind == "G1" or side != "waist" else {"yaw": "torso"}.get(part, f"spare_{part}")
        text = text.replace(f'<joint name="{name}"', f'<joint name="{new}_joint"')
    return text


def bitwise_crc(words):
    crc = 0xFFFFFFFF
    for word in words:
        crc ^= word
        for _ in range(32):
            crc = (crc << 1 ^ (0x04C11DB7 if crc >> 31 else 0)) & 0xFFFFFFFF
    return crc
