"""A captured motion as a performer who wears every tracker: upright, of a typical size, and on the floor."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ik_node.errors import InputError
from ik_node.formats.read.amass import AmassFile
from ik_node.formats.read.bvh import BvhFile
from ik_node.formats.read.capture_file import CaptureFile
from ik_node.formats.read.fingertips import find_fingertips
from ik_node.formats.read.floor import find_floor
from ik_node.formats.read.gltf_capture import ANIMATIONS, GltfFile
from ik_node.formats.read.positions import TENSORS, PositionsFile, holds_positions
from ik_node.formats.read.recording import InputSettings, Recording
from ik_node.formats.read.up_axis import UP_AXES, UpFinder
from ik_node.frame import Frame
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, from_x_and_z, unit
from ik_node.model.bone_axes import Poses, t_pose_frames
from ik_node.model.proportions import TYPICAL, Proportions
from ik_node.model.roles import ROLES, SIDES
from ik_node.model.skeleton import Humanoid, Skeleton
from ik_node.operator.tracking.calibration import AT_JOINT, Calibration, Mount

_log = logging.getLogger(__name__)

CAPTURES = (".bvh", ".npz", ".npy", *TENSORS, *ANIMATIONS)
_SURVEYED = 100  # frames at least, spread over the file
_FLOOR_STEP = 0.05  # seconds between the frames that the floor is found from
_MOST_FLOOR_STEPS = 5000  # so that a file of any length takes the same memory
_JUMP = 0.2  # metres by which the first frame must be further from the second than that is from the third
_HAND_LENGTHS = (0.15, 0.23)  # metres from a person's wrist to their furthest fingertip; a cartoon's is made so


class Capture(Recording):
    """Frames with all eleven roles at their joint centres, in metres and ROS axes, scaled to a typical leg.

    They have the fingertips too, if the file does. `to_world` places whatever else was captured with the person.
    """

    calibration: Calibration

    def __init__(self, path: str | Path, settings: InputSettings | None = None) -> None:
        self.path = path = Path(path)
        settings = settings or InputSettings()
        self._file = file = _open(path, settings)
        rest = file.rest()
        motion = file.poses(np.vstack(list(file.chunks(max(file.frame_count // _SURVEYED, 1)))))
        skeleton, body = self._humanoid(rest, motion)
        self._body = body
        self._tips = find_fingertips(skeleton, body, rest, motion)
        self.names = (*ROLES, *self._tips)
        ends = body.head, *(limb[2] for limb in body.arms + body.legs), *(tip.bone for tip in self._tips.values())
        self._needed = {bone for end in ends for bone in skeleton.ancestry(end)}
        own = self._measured(motion)
        axis = settings.up
        if axis == "auto":
            axis = self._up_axis(UpFinder(skeleton, body, motion, own.leg), rest)
        up = UP_AXES[axis]
        self._frames = t_pose_frames(skeleton, body, rest, motion, up)
        self._frames |= {name: (tip.bone, tip.frame) for name, tip in self._tips.items()}
        # A y-up file faces +z. A z-up file keeps its axes.
        self.rotation = from_x_and_z([1, 0, 0] if up[2] else [0, 0, 1], up.tolist()).T
        self.scale = TYPICAL.leg / own.leg  # metres for each unit of the file
        self.scene_scale = self.scale * file.travel_scale  # the same for what was captured with the person
        self._hand_scale = self._scale_of_hands(skeleton)
        stride = max(round(_FLOOR_STEP / file.frame_time), file.frame_count // _MOST_FLOOR_STEPS, 1)
        joints = [self._points(file.poses(rows, self._needed))[:, : len(ROLES)] for rows in file.chunks(stride)]
        self._floor = find_floor(np.vstack(joints) @ self.rotation.T * self.scale, stride * file.frame_time)
        person = replace(own.with_head_height(own.head_height * self.scale), ankle=TYPICAL.ankle)
        self.calibration = Calibration(person, {role: Mount(role, AT_JOINT) for role in ROLES}, trusted=True)

    def __len__(self) -> int:
        return max(self._file.frame_count, 0)

    def __iter__(self) -> Iterator[Frame]:
        count = 0
        for rows in self._file.chunks():
            motion = self._file.poses(rows, self._needed)
            points = self.to_world(self._points(motion))
            frames = map(self._frames.__getitem__, self.names)
            rotations = np.stack([self.rotation @ motion.rotations[:, bone] @ frame for bone, frame in frames], 1)
            if not count and len(rows) > 2 and _opens_with_t_pose(points):
                points[0], rotations[0] = points[1], rotations[1]
            for parts in zip(points, rotations, strict=True):
                yield Frame(
                    round(count * self._file.frame_time, 9), dict(zip(self.names, map(Pose, *parts), strict=True))
                )
                count += 1

    def to_world(self, points: Array) -> Array:
        """Points (..., 3) in the file's units and axes, as the frames have them: turned, scaled, and on the floor."""
        placed: Array = points @ self.rotation.T * self.scale
        placed[..., 2] -= self._floor.under(placed)
        return placed

    def _humanoid(self, rest: Poses, motion: Poses) -> tuple[Skeleton, Humanoid]:
        """Bones that were fitted to a video change length from frame to frame, so no one frame is trusted."""
        names, parents = self._file.names, self._file.parents
        for points in (_with_usual_lengths(parents, motion), rest.positions[0]):
            skeleton = Skeleton(names, parents, points)
            if body := self._file.body or skeleton.humanoid():
                return skeleton, body
        raise InputError(f"{self.path} holds no humanoid: two arms, two legs and a head were not found")

    def _up_axis(self, finder: UpFinder, rest: Poses) -> str:
        axis, doubt = finder.of_smpl() if isinstance(self._file, AmassFile | PositionsFile) else finder.of_bvh(rest)
        if doubt:
            _log.warning("%s: %s is taken as up, %s", self.path, axis, doubt)
        return axis

    def _points(self, motion: Poses) -> Array:
        """(frames, names, 3), in the file's units and axes."""
        body = self._body
        points = {"pelvis": motion.middle(body.legs), "chest": motion.middle(body.arms)}
        points["head"] = motion.positions[:, body.head]
        for name, (wrist, bone, offset) in self._tips.items():
            from_wrist = motion.vector(wrist, bone) + motion.rotations[:, bone] @ offset
            points[name] = motion.positions[:, wrist] + self._hand_scale * from_wrist
        for side, arm, leg in zip(SIDES, body.arms, body.legs, strict=True):
            for part, bone in zip(("elbow", "hand", "knee", "foot"), arm[1:] + leg[1:], strict=True):
                points[f"{side}_{part}"] = motion.positions[:, bone]
        return np.stack([points[name] for name in self.names], 1)

    def _scale_of_hands(self, skeleton: Skeleton) -> float:
        """The factor that gives the hands a person's size, as pinches and grips are judged in metres."""
        lengths = []
        for wrist, bone, offset in self._tips.values():
            joints = skeleton.points[skeleton.ancestry(bone)[len(skeleton.ancestry(wrist)) - 1 :]]
            lengths.append(np.linalg.norm([*np.diff(joints, axis=0), offset], axis=1).sum())
        longest = self.scale * max(lengths, default=0.0)
        return float(np.clip(longest, *_HAND_LENGTHS) / longest) if longest else 1.0

    def _measured(self, motion: Poses) -> Proportions:
        """In the file's units. It says nothing of the ankle's height."""
        body = self._body

        def size(*vectors: Array) -> float:
            """At about its longest, as a spine bends."""
            return max(float(np.quantile(np.linalg.norm(vectors, axis=-1).mean(0), 0.8)), 1e-6)

        thigh, shin = (size(*(motion.vector(*leg[i : i + 2]) for leg in body.legs)) for i in (0, 1))
        upper_arm, forearm = (size(*(motion.vector(*arm[i : i + 2]) for arm in body.arms)) for i in (0, 1))
        hip, shoulder = (size(motion.vector(left[0], right[0])) / 2 for left, right in (body.legs, body.arms))
        chest = motion.middle(body.arms)
        trunk, neck = size(chest - motion.middle(body.legs)), size(motion.positions[:, body.head] - chest)
        return Proportions(0.0, shin, thigh, trunk, neck, hip, shoulder, upper_arm, forearm)


def _open(path: Path, settings: InputSettings) -> CaptureFile:
    if (suffix := path.suffix.lower()) == ".bvh":
        return BvhFile(path, settings.rate)
    if suffix in ANIMATIONS:
        return GltfFile(path, settings)
    is_smpl = suffix == ".npz" and not holds_positions(path)
    return AmassFile(path, settings) if is_smpl else PositionsFile(path, settings)


def _with_usual_lengths(parents: list[int], motion: Poses) -> Array:
    """The joints in the middle frame, with each bone at its median length."""
    middle = len(motion.positions) // 2
    points: Array = motion.positions[middle].copy()
    for bone, parent in enumerate(parents):
        if parent >= 0:
            vectors = motion.vector(parent, bone)
            points[bone] = points[parent] + unit(vectors[middle]) * np.median(np.linalg.norm(vectors, axis=1))
    return points


def _opens_with_t_pose(points: Array) -> bool:
    """Whether the first frame is far from the second. Converters put a T-pose before the motion."""
    first, second = np.linalg.norm(np.diff(points[:3], axis=0), axis=-1).max(1)
    return bool(first > _JUMP + 2 * second)
