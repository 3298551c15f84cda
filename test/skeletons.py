"""An animator's skeleton that moves as the actor does, and BVH files of it as different programs write them."""

import re

import numpy as np
from scipy.spatial.transform import Rotation

from ik_node import Pose
from test.actor import Actor

Y_UP = np.array([[0.0, 1, 0], [0, 0, 1], [1, 0, 0]])


def bones(angles, fingers=False):
    """By name: the parent, and the pose in the world. Every bone is unturned in a T-pose."""
    at = Actor().poses(angles)

    def on(role, *offset):
        return at[role] @ Pose(np.array(offset, float))

    found = {
        "Hips": (None, on("pelvis", 0, 0, 0.05)),
        "Spine": ("Hips", Pose(on("pelvis", 0, 0, 0.1).position, at["chest"].rotation)),
        "Chest": ("Spine", on("chest", 0, 0, -0.1)),
        "Neck": ("Chest", on("chest", 0, 0, 0.052)),
        "Head": ("Neck", at["head"]),
        "HeadTip": ("Head", on("head", 0, 0, 0.18)),
    }
    for side, s in (("Left", 1), ("Right", -1)):
        elbow, hand, knee, foot = (f"{side.lower()}_{part}" for part in ("elbow", "hand", "knee", "foot"))
        forearm, shin = _aimed(at[elbow], at[hand], [0, s, 0]), _aimed(at[knee], at[foot], [0, 0, -1])
        arm = [("Shoulder", on("chest", 0, 0.03 * s, 0)), ("Arm", on(elbow, 0, -0.291 * s, 0)), ("ForeArm", forearm)]
        arm += [("Hand", at[hand]), ("HandTip", on(hand, 0, 0.1 * s, 0))]
        leg = [
            ("UpLeg", on(knee, 0, 0, 0.395)),
            ("Leg", shin),
            ("Foot", at[foot]),
            ("FootTip", on(foot, 0.13, 0, -0.08)),
        ]
        for parent, limb in (("Chest", arm), ("Hips", leg)):
            for name, pose in limb:
                found[side + name], parent = (parent, pose), side + name
        for finger, x in (
            (("Thumb", 0.08), ("Index", 0.02), ("Middle", 0), ("Ring", -0.015), ("Pinky", -0.03)) if fingers else ()
        ):
            parent = f"{side}Hand"
            for place, name in enumerate(side + finger + end for end in ("1", "2", "3", "Tip")):
                found[name], parent = (parent, on(hand, x, (0.08 + 0.03 * place) * s, 0)), name
    return found


def _aimed(middle, end, along):
    way = (end.position - middle.position) @ middle.rotation
    return Pose(middle.position, middle.rotation @ Rotation.align_vectors([way], [along])[0].as_matrix())


def write_bvh(
    path,
    motion,
    unit=100.0,
    axes=Y_UP,
    order="ZXY",
    six=False,
    rename=str,
    rest=None,
    rolled=False,
    fingers=False,
    along_x=False,
):
    """`motion` has the actor's angles for each frame, and `rest` those of the rest pose."""
    zero = bones(rest or {}, fingers)
    # Local axes are the world's in the rest pose; or with `rolled`, any others.
    cube = Rotation.create_group("O").as_matrix()
    own = {
        name: pose.rotation.T @ axes.T @ cube[index * 7 % 24 * rolled] if rolled else pose.rotation.T @ axes.T
        for index, (name, (_, pose)) in enumerate(zero.items())
    }
    if along_x:  # as game engines have it: each bone lies along its own x, so at rest the body is one line
        for name in own:
            way = [0, 0, -1] if "Leg" in name or "Foot" in name else [0, 0, 1]
            way = [0, 1 if "Left" in name else -1, 0] if re.search("Shoulder|Arm|Hand", name) else way
            own[name] = np.column_stack([way, [1, 0, 0], np.cross(way, [1, 0, 0])])

    def local(world, name):
        def placed(name):
            return Pose(unit * axes @ world[name][1].position, axes @ world[name][1].rotation @ own[name])

        return placed(world[name][0]).inverse() @ placed(name) if world[name][0] else placed(name)

    lines, joints = ["HIERARCHY"], []

    def declare(name):
        is_tip, is_root = name.endswith("Tip"), name == "Hips"
        lines.extend(["End Site" if is_tip else f"{'ROOT' if is_root else 'JOINT'} {rename(name)}", "{"])
        lines.append("OFFSET " + " ".join(map(str, local(zero, name).position)))
        if not is_tip:
            channels = [f"{axis}position" for axis in "XYZ" if six or is_root] + [f"{axis}rotation" for axis in order]
            lines.append(f"CHANNELS {len(channels)} {' '.join(channels)}")
            joints.append(name)
        for child in [child for child, (parent, _) in zero.items() if parent == name]:
            declare(child)
        lines.append("}")

    declare("Hips")
    lines += ["MOTION", f"Frames: {len(motion)}", "Frame Time: 0.0333333"]
    for world in (bones(angles, fingers) for angles in motion):
        row = []
        for name in joints:
            position, rotation = local(world, name)
            row += [*position[: 3 * (six or name == "Hips")], *Rotation.from_matrix(rotation).as_euler(order, True)]
        lines.append(" ".join(f"{value:.5f}" for value in row))
    path.write_text("\n".join(lines) + "\n")
    return path
