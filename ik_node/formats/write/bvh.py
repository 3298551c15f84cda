"""Writes a humanoid's motion as BVH: in centimetres, with y up, and a T-pose that faces +z as the rest pose."""

import math
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ik_node.geometry.rotations import FORWARD, LEFT, ORIGIN, UP, Array, Vector
from ik_node.model.avatar.body_map import LAST_PHALANX
from ik_node.model.avatar.character import claim_name
from ik_node.model.avatar.t_pose import FROM_GLTF
from ik_node.model.human.of_model import human_skeleton
from ik_node.model.human.skeleton import HumanSkeleton
from ik_node.model.kinematics import Configuration
from ik_node.trajectory.trajectory import Trajectory

_CENTIMETRES = 100
_POSITIONS, _ROTATIONS = "Xposition Yposition Zposition", "Zrotation Xrotation Yrotation"
_HEAD, _HAND, _FOOT, _TOES = 0.18, 0.1, 0.14, 0.06  # a person's lengths, as shares of the height of the hips
_LONGEST_HEADER = 100_000  # bytes
_LOCKED = 1e-6  # the cosine of a middle angle at which the other two cannot be told apart


def write_bvh(path: Path, motion: Trajectory, rate: float) -> None:
    """The motion must have `rate` frames a second. Only the root has position channels."""
    skeleton = human_skeleton(motion.model, "a .bvh")
    order, kinematics = _depth_first(skeleton, 0), motion.model.kinematics(motion.model.neutral())
    lines = ["HIERARCHY", *_declared(skeleton, 0, set()), "MOTION", f"Frames: {len(motion)}"]
    header, angles = "\n".join([*lines, f"Frame Time: {1 / rate:.10f}"]).encode(), np.zeros((3, len(order)))
    with path.open("wb") as file:
        file.write(header + _checksum(header) + b"\n")
        for q in motion.q:
            position, rotations = skeleton.posed(kinematics.at(Configuration(q)))
            angles = _zxy_angles(FROM_GLTF.T @ rotations[order] @ FROM_GLTF, angles)
            file.write(f"{_text(_CENTIMETRES * position @ FROM_GLTF)} {_text(np.degrees(angles.T))}\n".encode())


def is_our_bvh(path: Path) -> bool:
    """BVH has no comments, so the last digits of its Frame Time are a checksum of all that comes before them."""
    with path.open("rb") as file:
        found = re.match(rb"(?s)(.*?\nFrame Time: \d+\.\d{10})(\d+)\n", file.read(_LONGEST_HEADER))
    return bool(found and found[2] == _checksum(found[1]))


def _checksum(header: bytes) -> bytes:
    return b"%06d" % (zlib.crc32(header) % 10**6)


def _children(skeleton: HumanSkeleton, bone: int) -> list[int]:
    return [index for index, each in enumerate(skeleton.bones) if each.parent == bone]


def _depth_first(skeleton: HumanSkeleton, bone: int) -> list[int]:
    return [bone, *(each for child in _children(skeleton, bone) for each in _depth_first(skeleton, child))]


def _declared(skeleton: HumanSkeleton, bone: int, taken: set[str]) -> Iterator[str]:
    """Readers split a line at spaces and braces, so a name has neither.

    The root's OFFSET is zero, as some add its position channels to that and others put them in its place.
    """
    offset, children = skeleton.offsets()[bone] if bone else ORIGIN, _children(skeleton, bone)
    yield f"{'JOINT' if bone else 'ROOT'} " + claim_name(re.sub(r"[^\w.:-]", "_", skeleton.bones[bone].name), taken)
    body = [_offset(offset), f"CHANNELS 3 {_ROTATIONS}" if bone else f"CHANNELS 6 {_POSITIONS} {_ROTATIONS}"]
    for child in children:
        body += _declared(skeleton, child, taken)
    if not children:
        body += ["End Site", "{", "\t" + _offset(_end(skeleton, bone)), "}"]
    yield from ("{", *("\t" + line for line in body), "}")


def _end(skeleton: HumanSkeleton, bone: int) -> Vector:
    """From the joint of a bone that carries no other to its far end."""
    part, _, _, point = skeleton.bones[bone]
    size, outward = skeleton.bones[0].point[2], LEFT if part.startswith("left") else -LEFT
    ends = {"head": _HEAD * size * UP, "Hand": _HAND * size * outward, "Toes": _TOES * size * FORWARD}
    ends["Foot"] = _FOOT * size * FORWARD - point[2] * UP
    onward: Vector = LAST_PHALANX * skeleton.offsets()[bone]
    return next((end for name, end in ends.items() if part.endswith(name)), onward)


def _offset(metres: Vector) -> str:
    return f"OFFSET {_text(_CENTIMETRES * metres @ FROM_GLTF)}"


def _text(values: Array) -> str:
    return " ".join(f"{value:.4f}" for value in (values.ravel().round(4) + 0.0).tolist())  # + 0.0 turns -0 into 0


def _zxy_angles(rotations: Array, last: Array) -> Array:
    """(3, bones): the radians z, x and y of R = Rz Rx Ry that are nearest to the last frame's.

    Other programs interpolate these curves, so they must not jump by half a turn or a whole one.
    """

    def nearest(angles: Array, previous: Array, period: float) -> Array:
        return np.asarray(angles - period * np.round((angles - previous) / period))

    sine, cosine = -rotations[:, 0, 1], rotations[:, 1, 1]
    z = np.where(np.hypot(sine, cosine) < _LOCKED, last[0], nearest(np.arctan2(sine, cosine), last[0], math.pi))
    sine, cosine = np.sin(z)[:, None], np.cos(z)[:, None]
    first, second = cosine * rotations[:, 0] + sine * rotations[:, 1], cosine * rotations[:, 1] - sine * rotations[:, 0]
    x, y = np.arctan2(rotations[:, 2, 1], second[:, 1]), np.arctan2(first[:, 2], first[:, 0])
    return np.array([z, nearest(x, last[1], math.tau), nearest(y, last[2], math.tau)])
