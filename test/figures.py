"""A small skinned figure, written as glTF in the ways that riggers and exporters write one."""

import io
import json
import struct

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

RING = 8  # vertices
TO_GLTF = np.array([[0.0, 1, 0], [0, 0, 1], [1, 0, 0]])
VRM_NAMES = {"Arm": "UpperArm", "ForeArm": "LowerArm", "UpLeg": "UpperLeg", "Leg": "LowerLeg", "ToeBase": "Toes"}


def skeleton(twist_bones, toes=False):
    """By name: the parent, the joint in a T-pose facing +x, and the radius of the skin that leads to it."""
    bones = {
        "Hips": (None, (0, 0, 0.97), 0),
        "Spine": ("Hips", (0, 0, 1.05), 0.1),
        "Chest": ("Spine", (0, 0, 1.2), 0.1),
        "Neck": ("Chest", (0, 0, 1.47), 0.1),
        "Head": ("Neck", (0, 0, 1.57), 0.04),
        "HeadTop": ("Head", (0, 0, 1.75), 0.08),
        "Hair": ("Head", (-0.1, 0, 1.6), 0.01),
    }
    for side, s in (("Left", 1), ("Right", -1)):
        limbs = {
            "Shoulder": ("Chest", (0, 0.03, 1.42), 0),
            "Arm": ("Shoulder", (0, 0.18, 1.42), 0.04),
            "ForeArm": ("Arm", (0, 0.47, 1.42), 0.04),
            "Hand": ("ForeArm", (0, 0.73, 1.42), 0.03),
            "UpLeg": ("Hips", (0, 0.09, 0.92), 0),
            "Leg": ("UpLeg", (0, 0.09, 0.53), 0.06),
            "Foot": ("Leg", (0, 0.09, 0.08), 0.04),
            "ToeBase": ("Foot", (0.14, 0.09, 0.03), 0.032),
        }
        if toes:
            limbs["ToeEnd"] = ("ToeBase", (0.22, 0.09, 0.03), 0.032)
        if twist_bones:
            limbs |= {"ArmTwist": ("Arm", (0, 0.325, 1.42), 0), "ForeArmTwist": ("ForeArm", (0, 0.6, 1.42), 0)}
        for finger, start, step in (
            ("Thumb", (0.02, 0.75), (0.018, 0.024)),
            ("Index", (0.025, 0.82), (0, 0.028)),
            ("Middle", (0, 0.82), (0, 0.03)),
        ):
            for n in range(4):
                limbs[f"{finger}{n + 1}"] = (
                    f"{finger}{n}" if n else "Hand",
                    (*np.add(start, np.multiply(step, n)), 1.42),
                    0.008,
                )
        for name, (parent, (x, y, z), radius) in limbs.items():
            bones[side + name] = (side + parent if parent in limbs else parent, (x, s * y, z), radius)
    return bones


def tubes(bones):
    """Three rings around each bone. The last is shared with the next bone, half and half."""
    names, vertices, joints, weights, faces = list(bones), [], [], [], []
    for name, (parent, end, radius) in bones.items():
        for share in (0, 0.5, 1) if radius else ():
            start = np.array(bones[parent][1])
            around = np.linalg.svd([end - start])[2][1:]
            for k in range(RING):
                here, turn = len(vertices), 2 * np.pi * k / RING
                vertices.append(start + share * (end - start) + radius * np.dot([np.cos(turn), np.sin(turn)], around))
                joints.append([names.index(parent), names.index(name) * (share == 1), 0, 0])
                weights.append([0.5, 0.5, 0, 0] if share == 1 else [1, 0, 0, 0])
                beside = here - k + (k + 1) % RING
                faces += [[here, beside, here - RING], [beside, beside - RING, here - RING]] * (share > 0)
    return np.array(vertices), np.array(joints), np.array(weights), np.array(faces)


def figure(droop=0.0, rolled=False, unit=1.0, rename=str, vrm=None, twist_bones=False, toes=False):
    """(JSON, bytes). `droop` makes an A-pose. The armature is scaled by `unit`, and turned if `rolled`."""
    bones = skeleton(twist_bones, toes)
    names, (vertices, joints, weights, faces) = list(bones), tubes(bones)
    space = np.diag([-1.0, 1, -1]) @ TO_GLTF if vrm == 0 else TO_GLTF

    def posed(points):
        points = np.array(points, float)
        for s in (1, -1):
            shoulder, arm = np.array([0, 0.18 * s, 1.42]), (s * points[:, 1] > 0.181) & (points[:, 2] > 1.2)
            points[arm] = Rotation.from_rotvec([-s * droop, 0, 0]).apply(points[arm] - shoulder) + shoulder
        return points @ space.T

    turns = Rotation.random(len(names) + 1, random_state=1) if rolled else Rotation.identity(len(names) + 1)
    world = np.tile(np.eye(4), (len(names) + 1, 1, 1))
    world[:, :3, :3], world[:-1, :3, 3] = unit * turns.as_matrix(), posed([bone[1] for bone in bones.values()])
    parents = [names.index(bone[0]) if bone[0] else len(names) for bone in bones.values()]
    nodes = []
    for name, local in zip(names, np.linalg.solve(world[parents], world[:-1]), strict=True):
        rotation = Rotation.from_matrix(local[:3, :3]).as_quat().tolist()
        nodes.append(
            {"translation": local[:3, 3].tolist(), "rotation": rotation} | ({"name": rename(name)} if rename else {})
        )
    nodes += [{"name": "Armature", "matrix": world[-1].T.ravel().tolist()}, {"mesh": 0, "skin": 0}]
    for child, parent in enumerate(parents):
        nodes[parent].setdefault("children", []).append(child)

    binary, views, accessors = bytearray(), [], []

    def view(content):
        views.append({"buffer": 0, "byteOffset": len(binary), "byteLength": len(content)})
        binary.extend(content + bytes(-len(content) % 4))
        return len(views) - 1

    def accessor(values, kind, dtype="<f4"):
        values = np.asarray(values, dtype)
        entry = {"bufferView": view(values.tobytes()), "count": len(values), "type": kind}
        bounds = {"min": values.min(0).tolist(), "max": values.max(0).tolist()} if kind == "VEC3" else {}
        accessors.append(entry | bounds | {"componentType": 5126 if dtype == "<f4" else 5123})
        return len(accessors) - 1

    Image.fromarray(np.array([[[200, 30, 30]], [[30, 30, 200]]], np.uint8)).save(image := io.BytesIO(), "png")
    primitive = {
        "attributes": {
            "POSITION": accessor(posed(vertices), "VEC3"),
            "TEXCOORD_0": accessor(np.column_stack([vertices[:, 0] + 0.5, 0.99 - vertices[:, 2] / 1.9]), "VEC2"),
            "JOINTS_0": accessor(joints, "VEC4", "<u2"),
            "WEIGHTS_0": accessor(weights, "VEC4"),
        },
        "indices": accessor(faces.ravel(), "SCALAR", "<u2"),
        "targets": [{"POSITION": accessor((vertices[:, 2:] > 1.74) * [0, 0.1, 0], "VEC3")}],
        "material": 0,
    }
    binds = np.linalg.inv(world[:-1])
    binds[:, 3] = 0, 0, 0, 1
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [len(names), len(names) + 1]}],
        "nodes": nodes,
        "meshes": [{"primitives": [primitive], "extras": {"targetNames": ["hat"]}}],
        "skins": [{"joints": list(range(len(names))), "inverseBindMatrices": accessor(binds.swapaxes(1, 2), "MAT4")}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"bufferView": view(image.getvalue()), "mimeType": "image/png"}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(binary)}],
    }
    return document | ({} if vrm is None else vrm_extension(names, vrm)), bytes(binary)


def vrm_extension(names, version):
    mapped = {name.lower(): names.index(name) for name in ("Hips", "Spine", "Chest", "Neck", "Head")}
    for side in ("Left", "Right"):
        parts = {name: VRM_NAMES.get(name, name) for name in ("Shoulder", "Hand", "Foot", *VRM_NAMES)}
        for finger in ("Thumb", "Index", "Middle"):
            bones = ("Metacarpal", "Proximal") if version and finger == "Thumb" else ("Proximal", "Intermediate")
            parts |= {f"{finger}{n + 1}": finger + bone for n, bone in enumerate((*bones, "Distal"))}
        mapped |= {side.lower() + role: names.index(side + name) for name, role in parts.items()}
    bones = (
        {role: {"node": node} for role, node in mapped.items()}
        if version
        else [{"bone": role, "node": node} for role, node in mapped.items()]
    )
    key = "VRMC_vrm" if version else "VRM"
    return {
        "extensionsUsed": [key],
        "extensions": {key: {"meta": {"licenseName": "CC0"}, "humanoid": {"humanBones": bones}}},
    }


def write_glb(path, document, binary):
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    header = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(binary), len(text), b"JSON")
    path.write_bytes(header + text + struct.pack("<I4s", len(binary), b"BIN\0") + binary)
    return path


def write_puppet(path):
    """A VRM with no skin, whose one mesh hangs on its hips."""
    document, binary = figure(vrm=1)
    del document["skins"], document["nodes"][-1]["skin"]
    document["nodes"][-1]["translation"] = [0, -0.97, 0]
    document["nodes"][0]["children"].append(document["scenes"][0]["nodes"].pop())
    return write_glb(path, document, binary)


def write_figure(path, **kind):
    return write_glb(path, *figure(**kind))
